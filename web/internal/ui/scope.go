// Package ui holds the frame around every page, the components that pages are built
// from, and the style sheet, script and icon that they load.
package ui

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/link"
	"github.com/rackpulse/rackpulse/web/internal/query"
)

// Scope is the cluster, team, time range and URL of one request.
type Scope struct {
	// View holds the whole cluster, and the team that the URL names, if any.
	query.View
	// Cluster is that team's part of the cluster. It is nil on a page that is not about one cluster.
	Cluster *insight.Cluster
	// Prefix is the public URL's path. URL and every link that a Scope returns begin with it.
	Prefix string
	URL    *url.URL
	Now    time.Time // in the user's time zone
	Window query.Window
	// ChosenZone is the name of that zone, or empty if the user has chosen none.
	ChosenZone string
	// Mistake is a bad field of the form that was sent, or nil. The page is shown as it was before.
	Mistake *query.Mistake
	// HistoryFailure is the error from reading history for this page, if any.
	HistoryFailure string
	// Marks returns the acknowledgements and silences of a cluster.
	Marks func(cluster string) *alert.Marks
}

// Zone is the user's time zone.
func (s *Scope) Zone() *time.Location { return s.Now.Location() }

// Stale reports whether the page shows figures that are too old to trust.
func (s *Scope) Stale() bool { return s.Cluster != nil && s.Cluster.Stale(s.Now) }

// Link adds the prefix to a route's path. An empty path, meaning no link, stays empty.
func (s *Scope) Link(path string) string {
	if path == "" {
		return ""
	}
	return s.Prefix + path
}

// ClusterLink links to any cluster's overview.
func (s *Scope) ClusterLink(name string) string { return s.ZonedLink(link.Cluster(name)) }

// ClusterName is empty on a page that is not about one cluster.
func (s *Scope) ClusterName() string {
	if s.Cluster == nil {
		return ""
	}
	return s.Cluster.Name
}

// OfCluster returns the scope for links into any cluster. It keeps the team if that cluster has it.
func (s *Scope) OfCluster(c *insight.Cluster) *Scope {
	other := *s
	other.Whole, other.Cluster = c, c
	if c.Name != s.ClusterName() {
		other.Team, _ = query.ChooseTeam(c, s.Team)
	}
	return &other
}

// HomeLink links to the start page, which leads to the overview if there is one cluster.
func (s *Scope) HomeLink() string { return s.ScopedLink("/") }

// SectionLink links to a section, keeping the chosen team, time range and zone. Triage
// keeps its own range, because one that was chosen for a chart would hide findings there.
func (s *Scope) SectionLink(section Section) string {
	path := link.Cluster(s.Cluster.Name) + section.Path
	if section == Triage {
		return s.RangelessLink(path)
	}
	return s.ScopedLink(path)
}

// GroupLink links to a group. It is empty if the group no longer exists.
func (s *Scope) GroupLink(name string) string {
	if s.Whole.Group(name) == nil {
		return ""
	}
	return s.ScopedLink(link.Group(s.Cluster.Name, name))
}

// StoredGroupLink links to a group that history names. Its page shows its past if it no longer exists.
func (s *Scope) StoredGroupLink(name string) string {
	return s.ScopedLink(link.Group(s.Cluster.Name, name))
}

// TopicLink links to a topic. It is empty if the topic no longer exists.
func (s *Scope) TopicLink(name string) string {
	if s.Whole.Topic(name) == nil {
		return ""
	}
	return s.ScopedLink(link.Topic(s.Cluster.Name, name))
}

// ServiceLink links to a service.
func (s *Scope) ServiceLink(service attribution.Service) string {
	return s.ScopedLink(link.Service(s.Cluster.Name, service.String()))
}

// FilterLink links to the list of groups, filtered by one parameter.
func (s *Scope) FilterLink(name, value string) string {
	return s.ScopedLink(link.Cluster(s.Cluster.Name) + Groups.Path + "?" + url.Values{name: {value}}.Encode())
}

// FindingLink links to a finding, which has a time range of its own.
func (s *Scope) FindingLink(id string) string {
	return s.RangelessLink(link.Finding(s.Cluster.Name, id))
}

// EvidenceLink links to a finding, with the charts of one of its groups.
func (s *Scope) EvidenceLink(f *insight.Finding, group string) string {
	if len(f.Groups) < 2 || !slices.Contains(f.Groups, group) {
		return s.FindingLink(f.ID)
	}
	return withQuery(s.FindingLink(f.ID), "group="+url.QueryEscape(group))
}

// TeamLink links to a team's dashboard.
func (s *Scope) TeamLink(name string) string {
	return withQuery(s.ZonedLink(link.Team(s.Cluster.Name, name)), s.Window.Chosen)
}

// Around returns a scope whose links show the hour around t, or its own range if that holds t.
func (s *Scope) Around(t time.Time) *Scope {
	if !t.Before(s.Window.From) && !t.After(s.Window.To) {
		return s
	}
	other := *s
	other.Window = query.Between(t.Add(-time.Hour/2), t.Add(time.Hour/2))
	return &other
}

// PresetLink links to this page over another range.
func (s *Scope) PresetLink(name string) string {
	return query.With(s.URL, "range", name, "from", "", "to", "")
}

// ScopedLink is Link with the chosen team, time range and zone in the query.
func (s *Scope) ScopedLink(path string) string {
	return withQuery(s.Link(path), s.ScopeQuery())
}

// RangelessLink is ScopedLink without the time range.
func (s *Scope) RangelessLink(path string) string {
	return withQuery(s.Link(path), joinQueries(param("team", s.Team), s.zoneQuery()))
}

// ZonedLink is Link with the chosen time zone in the query.
func (s *Scope) ZonedLink(path string) string { return withQuery(s.Link(path), s.zoneQuery()) }

// ScopeQuery is the encoded query that selects the chosen team, time range and zone.
func (s *Scope) ScopeQuery() string {
	return joinQueries(param("team", s.Team), s.Window.Chosen, s.zoneQuery())
}

func (s *Scope) zoneQuery() string { return param(query.ZoneParam, s.ChosenZone) }

func param(name, value string) string {
	if value == "" {
		return ""
	}
	return name + "=" + url.QueryEscape(value)
}

func joinQueries(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "&")
}

func withQuery(path, encoded string) string {
	if encoded == "" || path == "" {
		return path
	}
	page, _, _ := strings.Cut(path, "#")
	separator := "?"
	if strings.Contains(page, "?") {
		separator = "&"
	}
	return page + separator + encoded + path[len(page):]
}
