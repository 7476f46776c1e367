package view

func (g *Group) membersNote() string {
	if g.FromMetrics.Members && !g.MemberCount.Known {
		return "Its clients are known only from their own metrics, and none arrive now."
	}
	if g.FromMetrics.Members {
		return "Clients that assign themselves, as their own metrics show them. They have no heartbeats and no poll limit."
	}
	return "The worst of the last few minutes, beside the limit at which a member is evicted."
}
