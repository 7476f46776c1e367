package alert

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Policy says what alerts, when and to whom.
type Policy struct {
	Timing
	Rules    []Rule // the first that matches a group applies
	Channels []Channel
	Routes   []Route // all that match apply; with none, every channel is used
}

// Timing holds the waits that keep alerts quiet.
type Timing struct {
	// Wait is how long a warning must last.
	Wait time.Duration
	// Grace is how much a backlog must age while a group's members come and go, and
	// how long a broker may be away if no harm comes of it.
	Grace time.Duration
	// ResolveAfter is how long trouble must stay away.
	ResolveAfter time.Duration
	// LostSightAfter is how long a cluster may be unreadable.
	LostSightAfter time.Duration
}

// DefaultTiming resolves an alert only once its finding can no longer reopen.
var DefaultTiming = Timing{Wait: time.Minute, Grace: 5 * time.Minute, ResolveAfter: 5 * time.Minute, LostSightAfter: 2 * time.Minute}

// Rule overrides the defaults for some groups.
type Rule struct {
	Groups   []string // patterns
	Clusters []string // empty for all
	Mute     bool
	// MaxBehind, unless zero, is the age of backlog that is critical whatever the
	// verdict. Below it, falling behind is no warning.
	MaxBehind   time.Duration
	Severity    insight.Severity // replaces that of the group's alerts, unless None
	Wait, Grace *time.Duration
}

func (p *Policy) rule(cluster, group string) Rule {
	for _, r := range p.Rules {
		if admits(r.Clusters, cluster) && attribution.MatchesAny(r.Groups, group) {
			return r
		}
	}
	return Rule{}
}

// Service is a type of channel.
type Service string

// The services.
const (
	Slack        Service = "slack"
	PagerDuty    Service = "pagerduty"
	Mail         Service = "mail"
	Webhook      Service = "webhook"
	Alertmanager Service = "alertmanager"
)

// keepsState reports whether the service holds an alert open, with its severity,
// rather than passing on a message.
func (s Service) keepsState() bool { return s == PagerDuty || s == Alertmanager }

// Channel is somewhere that alerts go.
type Channel struct {
	Name    string
	Service Service
	// Fingerprint, unless empty, stays the same when the channel is renamed.
	Fingerprint string
}

// Route sends some alerts to some channels. An empty list matches all.
type Route struct {
	Teams, Clusters []string
	Severity        insight.Severity // the least; see Least
	To              []string
}

// Least returns the least severity that the route sends to a channel. Unless it
// says otherwise, nobody is woken for a warning.
func (r *Route) Least(c Channel) insight.Severity {
	if c.Service == PagerDuty {
		return cmp.Or(r.Severity, insight.Critical)
	}
	return cmp.Or(r.Severity, insight.Warning)
}

// RoutesTo returns the routes that lead from a cluster to a channel.
func (p *Policy) RoutesTo(c Channel, cluster string) []Route {
	if len(p.Routes) == 0 {
		return []Route{{}}
	}
	return slices.DeleteFunc(slices.Clone(p.Routes), func(r Route) bool { return !slices.Contains(r.To, c.Name) || !admits(r.Clusters, cluster) })
}

// audience returns the channels of a story. Trouble that is no team's own, such as
// the loss of a broker or the cluster, goes to every team if no other route takes it.
func (p *Policy) audience(s *Content) []Channel {
	matching := func(wanted func(*Route) bool) []Channel {
		return slices.DeleteFunc(slices.Clone(p.Channels), func(c Channel) bool {
			return !slices.ContainsFunc(p.RoutesTo(c, s.Cluster), func(r Route) bool { return s.Severity >= r.Least(c) && wanted(&r) })
		})
	}
	channels := matching(func(r *Route) bool {
		return len(r.Teams) == 0 || slices.ContainsFunc(s.Teams, func(name string) bool { return admits(r.Teams, name) })
	})
	if len(channels) == 0 && (len(s.Teams) == 0 || s.Cause == insight.BrokerDown) {
		return matching(func(*Route) bool { return true })
	}
	return channels
}

func (p *Policy) channel(name string) (Channel, bool) {
	i := slices.IndexFunc(p.Channels, func(c Channel) bool { return c.Name == name })
	if i < 0 {
		return Channel{}, false
	}
	return p.Channels[i], true
}

func admits(names []string, name string) bool {
	return len(names) == 0 || slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
}
