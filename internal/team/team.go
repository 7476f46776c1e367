// Package team says whose a group, topic or client is.
package team

import (
	"slices"
	"strings"
)

// Unattributed is the team of everything that no pattern matches.
const Unattributed = "unattributed"

// Team is a name with the patterns of what it owns. In a pattern, * stands for
// any run of characters and everything else for itself.
type Team struct {
	Name                    string
	Groups, Topics, Clients []string
}

// Directory lists teams. Where several match, the first wins.
type Directory []Team

// OfGroup returns the team that matches a group's name or, failing that, one of
// its members' client ids.
func (d Directory) OfGroup(name string, clientIDs ...string) string {
	if owner := d.first(func(t *Team) bool { return MatchesAny(t.Groups, name) }); owner != Unattributed {
		return owner
	}
	return d.OfClient(clientIDs...)
}

// OfTopic returns a topic's team.
func (d Directory) OfTopic(name string) string {
	return d.first(func(t *Team) bool { return MatchesAny(t.Topics, name) })
}

// OfClient returns the team that matches any of the client ids.
func (d Directory) OfClient(ids ...string) string {
	return d.first(func(t *Team) bool {
		return slices.ContainsFunc(ids, func(id string) bool { return MatchesAny(t.Clients, id) })
	})
}

func (d Directory) first(owns func(*Team) bool) string {
	for i := range d {
		if owns(&d[i]) {
			return d[i].Name
		}
	}
	return Unattributed
}

// MatchesAny reports whether name fits one of the patterns, in which * stands for
// any run of characters.
func MatchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, name) })
}

// matches is not path.Match, which treats the slashes, brackets and backslashes
// that a group's name may hold as special.
func matches(pattern, name string) bool {
	literal, pattern, wild := strings.Cut(pattern, "*")
	name, ok := strings.CutPrefix(name, literal)
	if !ok || !wild {
		return ok && name == ""
	}
	for {
		if literal, pattern, wild = strings.Cut(pattern, "*"); !wild {
			return strings.HasSuffix(name, literal)
		}
		if _, name, ok = strings.Cut(name, literal); !ok {
			return false
		}
	}
}
