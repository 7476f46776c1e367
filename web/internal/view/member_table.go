package view

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/table"
	"github.com/rackpulse/rackpulse/web/internal/ui"
)

// memberTable lists a group's members, the one in trouble first.
func memberTable(s *ui.Scope, g *insight.Group) *table.Table {
	type member = insight.Member
	trouble := func(m *member) float64 { return memberTrouble(g, m) }
	itself := func(m *member) *member { return m }
	return table.Spec[member]{
		ID:   "members",
		Noun: "member",
		Columns: []table.Column[member]{
			memberColumn(itself),
			zoneColumn(itself),
			countColumn("Partitions", func(m *member) int { return m.Partitions }),
			figureColumn("Lag", func(m *member) cluster.Figure[int64] { return m.Lag }, human.Int),
			durationColumn("Gap now", func(m *member) cluster.Figure[time.Duration] { return m.Poll.Current }),
			timerColumn("Worst poll gap", func(m *member) insight.Timer { return m.Poll }),
			timerColumn("Worst heartbeat", func(m *member) insight.Timer { return m.Heartbeat }),
			figureColumn("Per poll", func(m *member) cluster.Figure[float64] { return m.RecordsPerPoll }, human.Number),
			durationColumn("Commit age", func(m *member) cluster.Figure[time.Duration] { return m.LastCommit }),
		},
		SearchText: memberSearchText,
		Order:      func(a, b *member) int { return cmp.Compare(trouble(b), trouble(a)) },
		Foldable:   func(m *member) bool { return trouble(m) < format.WarningShare },
		FoldedAs:   "with no sign of trouble",
	}.Apply(s.URL, g.Members)
}

// memberTrouble ranks a member by the share of a limit that it has used, and by its faults.
func memberTrouble(g *insight.Group, m *insight.Member) float64 {
	poll, _ := m.Poll.Used()
	heartbeat, _ := m.Heartbeat.Used()
	if m.Gone || m.Flapping || m.Name == g.Member {
		return format.CriticalShare + max(poll, heartbeat)
	}
	return max(poll, heartbeat)
}

func memberColumn[T any](member func(*T) *insight.Member) table.Column[T] {
	return table.Column[T]{
		Title: "Member",
		Text:  func(row *T) string { return memberTitle(member(row)) },
		Cell:  func(row *T) templ.Component { return memberCell(member(row)) },
		Value: func(row *T) string { return member(row).Name },
		Appended: []table.Field[T]{
			table.TextField("Pod", func(row *T) string { return member(row).Labels.PodName() }),
			table.TextField("Node", func(row *T) string { return member(row).Labels.Node }),
			table.TextField("Details", func(row *T) string { return memberNote(member(row)) }),
			table.TextField("Flags", func(row *T) string {
				all := memberBadges(member(row))
				if member(row).SharedAddress {
					all = append(all, badge{label: "Shared address"})
				}
				return flags(all)
			}),
		},
	}
}

func memberBadges(m *insight.Member) (all []badge) {
	if m.Gone {
		all = append(all, badge{format.Critical, "Gone"})
	}
	if m.Flapping {
		all = append(all, badge{format.Warning, "Flapping"})
	}
	return all
}

// zoneColumn shows a member's zone, with its node as a note.
func zoneColumn[T any](member func(*T) *insight.Member) table.Column[T] {
	column := wordColumn("Zone", func(row *T) cluster.Figure[string] { return member(row).Zone })
	zone := column.Cell
	column.Cell = func(row *T) templ.Component { return templ.Join(zone(row), nodeNote(member(row).Labels.Node)) }
	return column
}

func memberSearchText(m *insight.Member) []string {
	return []string{m.Name, m.ID, m.ClientID, m.Host, string(m.Library), m.Labels.PodName(), m.Labels.Node, clientTitle(m)}
}

// memberHelp gives a member's id, and says how its pod is known.
func memberHelp(m *insight.Member) string {
	if m.PodBasis == "" {
		return m.ID
	}
	return m.ID + ". Pod " + cmp.Or(m.Labels.PodName(), format.UnknownText) + ": " + m.PodBasis
}

// memberNote lists the details that a member's name does not include.
func memberNote(m *insight.Member) string {
	parts := []string{cmp.Or(string(m.Library), "unidentified client")}
	if m.Labels.Namespace != "" {
		parts = append(parts, "in "+m.Labels.Namespace)
	}
	if zone := m.Labels.Zone; zone != "" && zone != m.Zone.Value {
		parts = append(parts, "labelled "+zone)
	}
	if !strings.Contains(clientTitle(m), m.Host) {
		parts = append(parts, m.Host)
	}
	if m.InstanceID != "" {
		parts = append(parts, "static")
	}
	if m.Metrics != "" {
		parts = append(parts, "with metrics")
	}
	return strings.Join(parts, " · ")
}

// partitionTable lists a group's partitions, the furthest behind first.
func partitionTable(s *ui.Scope, g *insight.Group) *table.Table {
	type partition = insight.Partition
	flagged := func(p *partition) bool { return p.Expired > 0 || p.BeyondEnd || p.OpenTransaction }
	pods := currentPods(g)
	owner := func(p *partition) string {
		if g.Kind.Has(cluster.SharedPartitions) && len(g.Members) > 0 && !p.Unsubscribed {
			return cmp.Or(p.Owner, "shared")
		}
		return cmp.Or(p.Owner, "unassigned")
	}
	ownerColumn := textColumn("Owner", func(p *partition) string { return cmp.Or(pods[p.Owner], owner(p)) }, ui.Muted)
	ownerColumn.Value = owner
	ownerColumn = withFields(ownerColumn, table.TextField("Pod", func(p *partition) string { return pods[p.Owner] }))
	rank := func(p *partition) int {
		switch {
		case p.Unsubscribed:
			return 2
		case flagged(p):
			return 0
		}
		return 1
	}
	offsetTitle, noOffset := "Commit", "no commit"
	if g.FromMetrics.Commits {
		offsetTitle, noOffset = "Position", format.UnknownText
	}
	return table.Spec[partition]{
		ID:   "partitions",
		Noun: "partition",
		Columns: []table.Column[partition]{
			{
				Title:    "Partition",
				Text:     func(p *partition) string { return p.Label() },
				Cell:     func(p *partition) templ.Component { return partitionCell(s, p) },
				Appended: []table.Field[partition]{table.TextField("Flags", func(p *partition) string { return flags(partitionBadges(p)) })},
			},
			ownerColumn,
			figureColumn("Lag", func(p *partition) cluster.Figure[int64] { return p.Lag.Figure() }, human.Int),
			durationColumn("Behind", func(p *partition) cluster.Figure[time.Duration] { return p.Behind.Figure() }),
			durationColumn("Waiting", waiting),
			offsetColumn(offsetTitle, noOffset, func(p *partition) cluster.Maybe[int64] { return p.Commit }),
			offsetColumn("End", format.UnknownText, func(p *partition) cluster.Maybe[int64] { return p.End }),
		},
		Order: func(a, b *partition) int {
			return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(sortValue(b.Lag.Figure()), sortValue(a.Lag.Figure())))
		},
		Foldable: func(p *partition) bool { return !flagged(p) && p.Lag.Known() && p.Waiting == 0 },
		FoldedAs: "moving or caught up",
	}.Apply(s.URL, g.AllPartitions())
}

func partitionBadges(p *insight.Partition) (all []badge) {
	add := func(applies bool, status format.Status, label string) {
		if applies {
			all = append(all, badge{status, label})
		}
	}
	add(p.Expired > 0, format.Critical, human.Int(p.Expired)+" expired unread")
	add(p.BeyondEnd, format.Warning, "Commit beyond the end")
	add(p.OpenTransaction, format.Warning, "Open transaction")
	add(p.Remote.Value, format.Notice, "Remote storage")
	add(p.Unsubscribed, format.Plain, "Unsubscribed")
	return all
}

func waiting(p *insight.Partition) cluster.Figure[time.Duration] {
	if !p.Lag.Known() {
		return cluster.Missing[time.Duration](p.Lag.Basis.String())
	}
	return cluster.Infer(p.Waiting, cluster.Exact, "how long the committed offset has not moved while there were records to read")
}

func offsetColumn[T any](title, absent string, offset func(*T) cluster.Maybe[int64]) table.Column[T] {
	column := figureColumn(title, func(row *T) cluster.Figure[int64] { return format.Observed(offset(row), "", "") }, human.Int)
	column.Cell = func(row *T) templ.Component {
		if v, known := offset(row).Get(); known {
			return ui.Text(human.Int(v))
		}
		return ui.Muted(absent)
	}
	return column
}

// pastMemberTable lists memberships of a group, in the order given.
func pastMemberTable(s *ui.Scope, members []history.Membership) *table.Table {
	type member = history.Membership
	host := textColumn("Host", func(m *member) string { return m.Host }, ui.Muted)
	host.Fields = []table.Field[member]{
		table.TextField("Host", host.Text),
		table.TextField("Pod", func(m *member) string { return cmp.Or(m.PodName(), format.UnknownText) }),
	}
	workload := textColumn("Workload", func(m *member) string { return cmp.Or(m.Workload, format.UnknownText) }, ui.Muted)
	node := textColumn("Node", func(m *member) string { return cmp.Or(m.Node, format.UnknownText) }, ui.Muted)
	left := agoColumn("Left", s.Now, func(m *member) time.Time { return m.Ended })
	ago := left.Cell
	left.Cell = func(m *member) templ.Component {
		if m.Ended.IsZero() {
			return ui.Muted("still a member")
		}
		return ago(m)
	}
	return table.Spec[member]{
		ID:   "past-members",
		Noun: "past member",
		Columns: []table.Column[member]{
			{
				Title: "Member",
				Text:  func(m *member) string { return cmp.Or(m.Pod, m.Name) },
				Cell: func(m *member) templ.Component {
					if m.Pod == "" {
						return ui.Name(m.Name, "")
					}
					return ui.WithNote(ui.Name(m.Pod, ""), m.Name)
				},
				Value: func(m *member) string { return m.Name },
			},
			host,
			table.AppendedInCSV(withDetail(workload, "Namespace", func(m *member) string { return m.Namespace })),
			table.AppendedInCSV(withDetail(node, "Zone", func(m *member) string { return m.Zone })),
			agoColumn("First seen", s.Now, func(m *member) time.Time { return m.Since }),
			left,
		},
		SearchText: func(m *member) []string { return []string{m.Name, m.MemberID, m.ClientID, m.PodName(), m.Zone} },
		Foldable:   func(*member) bool { return true },
		FoldedAs:   "from earlier",
	}.Apply(s.URL, members)
}

// recentDepartures lists the last hour's departures from a group, newest first.
func recentDepartures(s *ui.Scope, g *insight.Group) *table.Table {
	all := make([]history.GroupDeparture, len(g.Departures))
	for i, d := range g.Departures {
		all[i] = history.GroupDeparture{Group: g.Name, Departure: d}
	}
	return departureTable(s, false, all)
}

func departureTable(s *ui.Scope, withGroup bool, all []history.GroupDeparture) *table.Table {
	type departure = history.GroupDeparture
	member := nameColumn("Member", func(d *departure) string { return cmp.Or(d.Pod, d.Member) }, noLink)
	member.Value = func(d *departure) string { return d.Member }
	member.Appended = []table.Field[departure]{table.TextField("Pod", func(d *departure) string { return d.Pod })}
	cause := table.Column[departure]{
		Title:    "Likely cause",
		Text:     func(d *departure) string { return departureLabel(&d.Departure) },
		Cell:     func(d *departure) templ.Component { return departureCause(&d.Departure) },
		Fields:   []table.Field[departure]{table.TextField("Likely cause", func(d *departure) string { return format.Label(d.Cause) })},
		Appended: []table.Field[departure]{table.TextField("Pod stop", func(d *departure) string { return stopLabel(d.Stop) })},
	}
	basis := textColumn("Inferred from", func(d *departure) string { return departureBasis(&d.Departure, s.Zone()) }, ui.Prose)
	basis.Fields = []table.Field[departure]{table.TextField(basis.Title, basis.Text)}
	if slices.ContainsFunc(all, func(d departure) bool { return d.Stop != nil }) {
		cause.Title, basis.Title = "Cause", "Known from" // on the page only
	}
	columns := []table.Column[departure]{
		member, cause, basis,
		agoColumn("Left", s.Now, func(d *departure) time.Time { return d.At }),
	}
	if withGroup {
		columns = slices.Insert(columns, 0, nameColumn("Group", func(d *departure) string { return d.Group }, s.StoredGroupLink))
	}
	return table.Spec[departure]{
		ID:         "departures",
		Noun:       "departure",
		Columns:    columns,
		SearchText: func(d *departure) []string { return []string{d.Member, d.Host} },
		Order:      func(a, b *departure) int { return b.At.Compare(a.At) },
		Foldable:   func(d *departure) bool { return d.Cause == insight.CleanClose && !failed(&d.Departure) },
		FoldedAs:   "by a clean close",
	}.Apply(s.URL, all)
}
