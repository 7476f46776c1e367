package view

import (
	"cmp"
	"fmt"
	"net/netip"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/table"
	"github.com/rackpulse/rackpulse/web/internal/ui"
)

// ServiceTable lists the services that summary.AllServices has put in order.
func ServiceTable(s *ui.Scope, services []*summary.Service) *table.Table {
	type service = summary.Service
	return table.Spec[service]{
		Noun: "service",
		Columns: withTeam(s, func(v *service) string { return v.Teams[0] }, []table.Column[service]{
			serviceColumn(s, "Service", func(v *service) attribution.Service { return v.Service }),
			badgeColumn("State", serviceBadge),
			countColumn("Groups", func(v *service) int { return v.Groups }),
			figureColumn("Lag", func(v *service) cluster.Figure[int64] { return v.Lag }, human.Int),
			figureColumn("Pods", (*service).PodCount, format.Int),
			figureColumn("Restarts", (*service).Restarts, format.Int),
			countColumn("Topics", func(v *service) int { return v.Topics }),
		}),
		SearchText: func(v *service) []string {
			words := slices.Clone(v.Teams)
			for i := range v.Part.Groups {
				words = append(words, v.Part.Groups[i].Name)
			}
			for i := range v.Pods {
				words = append(words, v.Pods[i].Name)
			}
			return words
		},
		Foldable: func(v *service) bool { return v.Status() <= format.Good },
		FoldedAs: "with nothing wrong",
	}.ApplyTo(s.URL, slices.Clone(services))
}

func serviceBadge(v *summary.Service) (format.Status, string) {
	if failing := len(v.FailingPods()); failing > 0 && v.Totals.Status() < format.Warning {
		return v.Status(), human.Count(failing, "pod") + " failing"
	}
	return totalsBadge(&v.Totals)
}

// serviceColumn links to each row's service, and has its namespace as a note.
func serviceColumn[T any](s *ui.Scope, title string, serviceOf func(*T) attribution.Service) table.Column[T] {
	return table.Column[T]{
		Title: title,
		Text:  func(row *T) string { return serviceOf(row).String() },
		Cell: func(row *T) templ.Component {
			service := serviceOf(row)
			if !service.Known() {
				return ui.Muted(format.UnknownText)
			}
			return ui.WithNote(ui.Name(service.Name, s.ServiceLink(service)), service.Namespace)
		},
	}
}

// serviceMemberTable lists the members of several groups, the one in trouble first.
func serviceMemberTable(s *ui.Scope, groups []insight.Group) *table.Table {
	type member struct {
		group *insight.Group
		*insight.Member
	}
	var all []member
	for i := range groups {
		for j := range groups[i].Members {
			all = append(all, member{&groups[i], &groups[i].Members[j]})
		}
	}
	trouble := func(m *member) float64 { return memberTrouble(m.group, m.Member) }
	return table.Spec[member]{
		ID:   "members",
		Noun: "member",
		Columns: []table.Column[member]{
			memberColumn(func(m *member) *insight.Member { return m.Member }),
			nameColumn("Group", func(m *member) string { return m.group.Name }, s.GroupLink),
			zoneColumn(func(m *member) *insight.Member { return m.Member }),
			figureColumn("Lag", func(m *member) cluster.Figure[int64] { return m.Lag }, human.Int),
			timerColumn("Worst poll gap", func(m *member) insight.Timer { return m.Poll }),
			timerColumn("Worst heartbeat", func(m *member) insight.Timer { return m.Heartbeat }),
		},
		SearchText: func(m *member) []string { return memberSearchText(m.Member) },
		Order:      func(a, b *member) int { return cmp.Compare(trouble(b), trouble(a)) },
		Foldable:   func(m *member) bool { return trouble(m) < format.WarningShare },
		FoldedAs:   "with no sign of trouble",
	}.Apply(s.URL, all)
}

// podTable lists pods, the worst first.
func podTable(s *ui.Scope, pods []summary.Pod) *table.Table {
	type pod = summary.Pod
	state := badgeColumn("State", func(p *pod) (format.Status, string) { return p.State.Status(), format.Label(p.State) })
	node := textColumn("Node", func(p *pod) string { return cmp.Or(p.Node, "none") }, nodeName)
	node.Fields = []table.Field[pod]{
		table.TextField("Node", func(p *pod) string { return p.Node }),
		table.TextField("Zone", func(p *pod) string { return p.Zone }),
	}
	note := func(p *pod) string {
		reason, at := stateReason(p)
		if at.IsZero() {
			return reason
		}
		return joinWords(reason, format.Ago(at, s.Now))
	}
	rank := func(p *pod) int { return slices.Index(summary.PodStates, p.State) }
	return table.Spec[pod]{
		ID:   "pods",
		Noun: "pod",
		Columns: []table.Column[pod]{
			withDetail(nameColumn("Pod", func(p *pod) string { return p.Name }, noLink), "Address", func(p *pod) string { return podAddress(s, p) }),
			withFields(withNote(state, note),
				table.TextField("Reason", func(p *pod) string { reason, _ := stateReason(p); return reason }),
				table.TimeField("Stopped", func(p *pod) time.Time { _, at := stateReason(p); return at })),
			countColumn("Restarts", func(p *pod) int { return p.Restarts }),
			countColumn("Members", func(p *pod) int { return p.Members }),
			withNote(node, func(p *pod) string { return cmp.Or(p.Zone, "zone unknown") }),
			{Title: "Image", Text: func(p *pod) string { return strings.Join(p.Images, " ") }, Cell: imageCell},
			agoColumn("Started", s.Now, func(p *pod) time.Time { return p.Started }),
		},
		Order:    func(a, b *pod) int { return cmp.Or(rank(a)-rank(b), b.Restarts-a.Restarts) },
		Foldable: func(p *pod) bool { return p.State.Status() == format.Plain && p.Restarts == 0 },
		FoldedAs: "with no sign of trouble",
	}.Apply(s.URL, pods)
}

// withoutDomain shortens a host name. It leaves an address as it is.
func withoutDomain(name string) string {
	if _, err := netip.ParseAddr(name); err == nil {
		return name
	}
	host, _, _ := strings.Cut(name, ".")
	return host
}

// podAddress gives a pod's first address, and its Kubernetes cluster if there are several.
func podAddress(s *ui.Scope, p *summary.Pod) (text string) {
	if len(p.Addresses) > 0 {
		text = p.Addresses[0].String()
	}
	if len(s.Whole.Kubernetes) > 1 && p.Context != "" {
		text = joinWords(text, "in", p.Context)
	}
	return text
}

// stateReason says why a pod has not started, why Kubernetes stopped it, or why one of its
// containers last ended. at is when it stopped, or zero.
func stateReason(p *summary.Pod) (reason string, at time.Time) {
	if p.State == summary.PodPending || p.State == summary.PodCannotStart {
		return p.Waiting, time.Time{}
	}
	if disruption, known := p.Disruption.Get(); known {
		return disruption.Reason, disruption.At
	}
	if exit, known := p.LastExit.Get(); known {
		return joinWords(exit.Reason, fmt.Sprintf("(exit %d)", exit.Code)), exit.At
	}
	return "", time.Time{}
}

// imageCell shows the first container's image without its registry, and the others as a note.
func imageCell(p *summary.Pod) templ.Component {
	var names []string
	for _, image := range p.Images {
		names = append(names, path.Base(image))
	}
	if len(names) == 0 {
		return ui.Muted(format.UnknownText)
	}
	return ui.WithNote(ui.Name(names[0], ""), strings.Join(names[1:], ", "))
}

// serviceTopicTable lists the topics that a service reads or writes.
func serviceTopicTable(s *ui.Scope, v *Service) *table.Table {
	type topic struct {
		*insight.Topic
		use string
	}
	var all []topic
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(v.Reads, v.Writes)))) {
		t := topic{s.Whole.Topic(name), "Reads and writes"}
		if !slices.Contains(v.Writes, name) {
			t.use = "Reads"
		} else if !slices.Contains(v.Reads, name) {
			t.use = "Writes"
		}
		if t.Topic != nil {
			all = append(all, t)
		}
	}
	return table.Spec[topic]{
		ID:   "topics",
		Noun: "topic",
		Columns: []table.Column[topic]{
			nameColumn("Topic", func(t *topic) string { return t.Name }, s.TopicLink),
			textColumn("Use", func(t *topic) string { return t.use }, ui.Text),
			serviceColumn(s, "Written by", func(t *topic) attribution.Service { return t.Service }),
			figureColumn("Records", func(t *topic) cluster.Figure[float64] { return t.RecordsPerSecond }, format.Rate),
			figureColumn("Bytes", func(t *topic) cluster.Figure[float64] { return t.BytesPerSecond }, format.ByteRate),
			countColumn("Groups", func(t *topic) int { return len(t.Groups) }),
		},
		Order: func(a, b *topic) int { return cmp.Compare(a.use, b.use) },
	}.Apply(s.URL, all)
}
