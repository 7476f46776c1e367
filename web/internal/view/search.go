package view

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/link"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/table"
	"github.com/rackpulse/rackpulse/web/internal/ui"
)

// searchItem is something that a search can find.
type searchItem struct {
	kind, name, team string
	group            string   // of a consumer
	places           []string // its hosts, pod, node and zone
	link             func() string
	// ended is when a past member left, or a pod ended.
	ended time.Time
	scope *ui.Scope // of its cluster
}

// Searched is a cluster to search, with the past members that the search found in it.
type Searched struct {
	Scope *ui.Scope
	Past  []history.Membership
}

// searchItems lists everything that has a name, in the order of the results.
func searchItems(s *ui.Scope, past []history.Membership) []searchItem {
	c := s.Whole
	var all, consumers, pods []searchItem
	for _, name := range c.TeamNames() {
		all = append(all, searchItem{kind: "Team", name: name, link: func() string { return s.TeamLink(name) }})
	}
	for _, service := range summary.AllServices(query.View{Whole: c}) {
		item := searchItem{kind: "Service", name: service.String(), team: service.Teams[0], link: func() string { return s.ServiceLink(service.Service) }}
		all = append(all, item)
		for i := range service.Pods {
			p := &service.Pods[i]
			places := []string{p.Namespace + "/" + p.Name, podAddress(s, p), p.Node, p.Zone}
			pods = append(pods, searchItem{
				kind: "Pod, " + strings.ToLower(format.Label(p.State)), name: p.Name, team: item.team, places: places, ended: p.Ended,
				link: func() string { return item.link() + "&pods-q=" + url.QueryEscape(p.Name) + "#pods-list" },
			})
		}
	}
	for i := range c.Groups {
		g := &c.Groups[i]
		group := searchItem{kind: "Group", name: g.Name, team: c.TeamOfGroup(g.Name), link: func() string { return s.GroupLink(g.Name) }}
		all = append(all, group)
		kind, members := "Consumer", g.Members
		if len(members) == 0 {
			kind, members = "Consumer, when last seen", g.LastMembers
		}
		for j := range members {
			m := &members[j]
			places := []string{m.Name, m.ClientID, m.Host, m.Labels.PodName(), m.Labels.Node}
			consumers = append(consumers, searchItem{kind: kind, name: cmp.Or(m.Labels.Pod, m.Name), team: group.team, group: g.Name, places: places, link: group.link})
		}
	}
	for i := range c.Topics {
		name := c.Topics[i].Name
		all = append(all, searchItem{kind: "Topic", name: name, team: c.TeamOfTopic(name), link: func() string { return s.TopicLink(name) }})
	}
	all = slices.Concat(all, pods, consumers)
	for i := range c.Producers {
		p := &c.Producers[i]
		all = append(all, clientItem(s, "Producer", p, func() string { return s.ScopedLink(link.Producer(c.Name, p.Source, p.ID)) }))
	}
	for i := range c.Unmatched {
		all = append(all, clientItem(s, "Unmatched client", &c.Unmatched[i], func() string { return s.SectionLink(ui.Sources) }))
	}
	for _, b := range c.Brokers {
		all = append(all, searchItem{kind: "Broker", name: format.Broker(b.ID), places: []string{b.Address, b.Rack}, link: func() string { return s.SectionLink(ui.Brokers) }})
	}
	return append(all, pastItems(s, past)...)
}

// pastItems lists the latest of each member's past memberships. Each leads to the time when it left.
func pastItems(s *ui.Scope, past []history.Membership) (items []searchItem) {
	type identity struct{ group, name, pod string }
	seen := map[identity]bool{}
	for i := range past {
		m := &past[i]
		id := identity{m.Group, m.Name, m.PodName()}
		if seen[id] {
			continue
		}
		seen[id] = true
		items = append(items, searchItem{
			kind: "Past member", ended: m.Ended, name: cmp.Or(m.Pod, m.Name), team: s.Whole.TeamOfGroup(m.Group),
			group: m.Group, places: []string{m.Name, m.Host, m.PodName(), m.Node},
			link: func() string { return s.Around(m.Ended).StoredGroupLink(m.Group) },
		})
	}
	return items
}

func clientItem(s *ui.Scope, kind string, c *cluster.Client, link func() string) searchItem {
	places := append([]string{c.Source, c.Labels.PodName()}, c.Hosts...)
	return searchItem{kind: kind, name: cmp.Or(c.ID, c.Source), team: s.Whole.TeamOfClient(c), places: places, link: link}
}

// SearchTable lists what was found. What still exists comes first, and within that a name
// that is typed in full, a name that holds the search, and the page's own cluster.
func SearchTable(s *ui.Scope, clusters []Searched) *table.Table {
	var items []searchItem
	var hasTeams bool
	for _, c := range clusters {
		found := searchItems(c.Scope, c.Past)
		for i := range found {
			found[i].scope = c.Scope
		}
		items, hasTeams = append(items, found...), hasTeams || c.Scope.HasTeams()
	}

	typed := strings.ToLower(strings.TrimSpace(s.URL.Query().Get("q")))
	rank := func(f *searchItem) (rank int) {
		name := strings.ToLower(f.name)
		for _, worse := range [...]bool{!f.ended.IsZero(), name != typed, !strings.Contains(name, typed), f.scope.Cluster.Name != s.ClusterName()} {
			rank *= 2
			if worse {
				rank++
			}
		}
		return rank
	}
	return table.Spec[searchItem]{
		Noun:       "result",
		Columns:    searchColumns(s, hasTeams, len(clusters) > 1),
		SearchText: func(f *searchItem) []string { return f.places },
		Order:      func(a, b *searchItem) int { return rank(a) - rank(b) },
	}.Apply(s.URL, items)
}

func searchColumns(s *ui.Scope, hasTeams, hasClusters bool) []table.Column[searchItem] {
	columns := []table.Column[searchItem]{
		linkColumn("Name", func(f *searchItem) string { return f.name }, func(f *searchItem) string { return f.link() }),
	}
	if hasClusters {
		columns = append(columns, table.AppendedInCSV(nameColumn("Cluster", func(f *searchItem) string { return f.scope.Cluster.Name }, s.ClusterLink)))
	}
	if hasTeams {
		team := func(f *searchItem) string {
			if !f.scope.HasTeams() {
				return ""
			}
			return f.team
		}
		columns = append(columns, table.Column[searchItem]{Title: "Team", Text: team, Cell: func(f *searchItem) templ.Component { return teamName(f.scope, team(f)) }})
	}
	kind := withNote(unsortedColumn("Kind", func(f *searchItem) string { return f.kind }, ui.Text), func(f *searchItem) string {
		if f.ended.IsZero() {
			return ""
		}
		return "until " + format.Ago(f.ended, s.Now)
	})
	return append(columns,
		withFields(kind, table.TimeField("Until", func(f *searchItem) time.Time { return f.ended })),
		unsortedColumn("Where", (*searchItem).where, ui.Prose))
}

// where lists the item's group and places, except those that its name includes.
func (f *searchItem) where() string {
	var parts []string
	if f.group != "" {
		parts = append(parts, "in "+f.group)
	}
	for _, place := range f.places {
		if !strings.Contains(f.name+strings.Join(parts, " "), place) {
			parts = append(parts, place)
		}
	}
	return strings.Join(parts, " · ")
}
