package attribution

import (
	"slices"
	"strings"
)

// Unattributed is the team of everything that no pattern matches.
const Unattributed = "unattributed"

// Attributed reports whether name is a real team's.
func Attributed(name string) bool { return name != "" && name != Unattributed }

// Team is a name with the patterns of what it owns. In a pattern, * stands for
// any run of characters and everything else for itself.
type Team struct {
	Name                    string
	Groups, Topics, Clients []string
	Pods                    []string // as NAMESPACE/POD
}

// Teams lists teams. Where several match, the first wins.
type Teams []Team

// Client is what a team's patterns can match of a consumer or producer.
type Client struct {
	ID  string
	Pod string // as NAMESPACE/POD, or empty
}

// OfGroup returns the team that matches a group's name or, failing that, one of
// its members.
func (ts Teams) OfGroup(name string, members ...Client) string {
	if owner := ts.first(func(t *Team) bool { return MatchesAny(t.Groups, name) }); owner != Unattributed {
		return owner
	}
	return ts.OfClient(members...)
}

// OfTopic returns a topic's team.
func (ts Teams) OfTopic(name string) string {
	return ts.first(func(t *Team) bool { return MatchesAny(t.Topics, name) })
}

// OfClient returns the team that matches the id or pod of any of the clients.
func (ts Teams) OfClient(clients ...Client) string {
	return ts.first(func(t *Team) bool {
		return slices.ContainsFunc(clients, func(c Client) bool {
			return MatchesAny(t.Clients, c.ID) || c.Pod != "" && MatchesAny(t.Pods, c.Pod)
		})
	})
}

func (ts Teams) first(owns func(*Team) bool) string {
	for i := range ts {
		if owns(&ts[i]) {
			return ts[i].Name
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
		literal, pattern, wild = strings.Cut(pattern, "*")
		if !wild {
			return strings.HasSuffix(name, literal)
		}
		_, name, ok = strings.Cut(name, literal)
		if !ok {
			return false
		}
	}
}
