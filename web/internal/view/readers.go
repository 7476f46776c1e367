package view

func (g *Group) membersNote() string {
	if g.FromMetrics.Members && !g.MemberCount.Known {
		return "This group's clients are known only from their own metrics, and no metrics are arriving now."
	}
	if g.FromMetrics.Members {
		return "These clients assign their own partitions, and are known from their metrics. They have no heartbeats and no poll limit."
	}
	return "The worst poll gap and heartbeat age of the last few minutes, beside the limit at which a member is evicted."
}
