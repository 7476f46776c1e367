// Package ui holds the frame around every page and the parts that pages are
// built from.
package ui

import (
	"net/url"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/link"
	"github.com/rackpulse/rackpulse/web/internal/query"
)

// Scope is what one request is about.
type Scope struct {
	Cluster *insight.Cluster // nil on a page that belongs to none
	URL     *url.URL
	Now     time.Time
	Window  query.Window
	// HistoryFailure says why some of the past could not be read for this page.
	HistoryFailure string
}

// Stale reports whether the page shows figures that are too old to trust.
func (s *Scope) Stale() bool { return s.Cluster != nil && s.Cluster.Stale(s.Now) }

// SectionLink links to a section, keeping the chosen time range as all of the
// scope's links do.
func (s *Scope) SectionLink(section Section) string {
	return s.keepWindow(link.Cluster(s.Cluster.Name) + section.Path)
}

// GroupLink links to a group. It is empty if the group no longer exists.
func (s *Scope) GroupLink(name string) string {
	if s.Cluster.Group(name) == nil {
		return ""
	}
	return s.keepWindow(link.Group(s.Cluster.Name, name))
}

// TopicLink links to a topic. It is empty if the topic no longer exists.
func (s *Scope) TopicLink(name string) string {
	if s.Cluster.Topic(name) == nil {
		return ""
	}
	return s.keepWindow(link.Topic(s.Cluster.Name, name))
}

// FilterLink links to the groups with one parameter set.
func (s *Scope) FilterLink(name, value string) string {
	return s.keepWindow(link.Cluster(s.Cluster.Name) + Groups.Path + "?" + url.Values{name: {value}}.Encode())
}

// FindingLink links to a finding, which has a time range of its own.
func (s *Scope) FindingLink(id string) string { return link.Finding(s.Cluster.Name, id) }

// PresetLink links to this page over another range.
func (s *Scope) PresetLink(name string) string {
	return query.With(s.URL, "range", name, "from", "", "to", "")
}

func (s *Scope) keepWindow(path string) string {
	switch {
	case s.Window.Chosen == "":
		return path
	case strings.Contains(path, "?"):
		return path + "&" + s.Window.Chosen
	}
	return path + "?" + s.Window.Chosen
}
