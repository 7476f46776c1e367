package alert

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Policy says which problems alert, when and on which channels.
type Policy struct {
	Timing
	Rules    []Rule // the first that matches a group applies
	Channels []Channel
	Routes   []Route // all that match apply; with none, every channel is used
}

// Timing holds the delays before alerts fire and resolve.
type Timing struct {
	// Wait is how long a warning must last.
	Wait time.Duration
	// Grace is how much further a group may fall behind during what looks like a deploy, and how
	// long a broker may be down while that is only a warning.
	Grace time.Duration
	// ResolveAfter is how long a subject must be free of trouble.
	ResolveAfter time.Duration
	// LostSightAfter is how long a cluster may be unreadable.
	LostSightAfter time.Duration
}

// DefaultTiming's ResolveAfter is long enough that the alert's finding can no longer reopen.
var DefaultTiming = Timing{Wait: time.Minute, Grace: 5 * time.Minute, ResolveAfter: 5 * time.Minute, LostSightAfter: 2 * time.Minute}

// Rule overrides the defaults for some groups.
type Rule struct {
	Groups   []string // patterns
	Clusters []string // empty for all
	Mute     bool
	// MaxBehind, if set, is the backlog age above which any verdict is critical. Below it, a
	// falling-behind warning does not alert.
	MaxBehind   time.Duration
	Severity    insight.Severity // replaces that of the group's findings, unless None
	Wait, Grace *time.Duration
}

// Override returns the part of a group's rule that sets its severity. Analysis applies it, so
// that pages and messages agree.
func (p *Policy) Override(cluster, group string) insight.Override {
	rule := p.rule(cluster, group)
	if rule.Mute {
		return insight.Override{}
	}
	return insight.Override{MaxBehind: rule.MaxBehind, Severity: rule.Severity}
}

func (p *Policy) rule(cluster, group string) Rule {
	for _, r := range p.Rules {
		if matchesFilter(r.Clusters, cluster) && attribution.MatchesAny(r.Groups, group) {
			return r
		}
	}
	return Rule{}
}

// Service is a type of channel.
type Service string

const (
	Slack        Service = "slack"
	PagerDuty    Service = "pagerduty"
	Mail         Service = "mail"
	Webhook      Service = "webhook"
	Alertmanager Service = "alertmanager"
)

// keepsState reports whether the service keeps an alert open with its severity, instead of just
// delivering a message.
func (s Service) keepsState() bool { return s == PagerDuty || s == Alertmanager }

// Channel is a destination for alerts.
type Channel struct {
	Name    string
	Service Service
	// Fingerprint identifies the channel across a rename. It is empty without a routing key.
	Fingerprint string
}

// Route sends some alerts to some channels. An empty list matches all.
type Route struct {
	Teams, Clusters []string
	Severity        insight.Severity // the minimum; zero for the channel's default
	To              []string
}

// MinSeverity returns the lowest severity that the route sends to a channel. By default, PagerDuty gets
// only critical alerts.
func (r *Route) MinSeverity(c Channel) insight.Severity {
	if c.Service == PagerDuty {
		return cmp.Or(r.Severity, insight.Critical)
	}
	return cmp.Or(r.Severity, insight.Warning)
}

// RoutesTo returns the routes that send a cluster's alerts to a channel.
func (p *Policy) RoutesTo(c Channel, cluster string) []Route {
	if len(p.Routes) == 0 {
		return []Route{{}}
	}
	return slices.DeleteFunc(slices.Clone(p.Routes), func(r Route) bool { return !slices.Contains(r.To, c.Name) || !matchesFilter(r.Clusters, cluster) })
}

// channelsFor returns the channels that an alert is routed to. If no route matches an alert that
// belongs to no team, such as a lost broker or cluster, every team's routes apply.
func (p *Policy) channelsFor(content *Content) []Channel {
	matching := func(wanted func(*Route) bool) []Channel {
		return slices.DeleteFunc(slices.Clone(p.Channels), func(c Channel) bool {
			return !slices.ContainsFunc(p.RoutesTo(c, content.Cluster), func(r Route) bool { return content.Severity >= r.MinSeverity(c) && wanted(&r) })
		})
	}
	channels := matching(func(r *Route) bool {
		return len(r.Teams) == 0 || slices.ContainsFunc(content.Teams, func(name string) bool { return matchesFilter(r.Teams, name) })
	})
	if len(channels) == 0 && (len(content.Teams) == 0 || content.Cause == insight.BrokerDown) {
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

// matchesFilter reports whether names is empty or holds name, ignoring case.
func matchesFilter(names []string, name string) bool {
	return len(names) == 0 || slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
}

// Fingerprint identifies a routing key without revealing it. Keys are too random to guess from a
// digest.
func Fingerprint(routingKey string) string { return digest("routing key", routingKey) }

// FollowRename updates the record's channel name if the channel has been renamed.
func (p *Policy) FollowRename(sent *Notified) {
	same := func(c Channel) bool { return c.Fingerprint != "" && c.Fingerprint == sent.Fingerprint }
	if named, _ := p.channel(sent.Channel); same(named) {
		return
	}
	if i := slices.IndexFunc(p.Channels, same); i >= 0 {
		sent.Channel = p.Channels[i].Name
	}
}

// FollowRenames updates the names of renamed channels, so that their open alerts are neither sent
// again nor left unresolved.
func (t *Tracker) FollowRenames(p *Policy) {
	for i := range t.Alerts {
		a := &t.Alerts[i]
		a.Notified = slices.Clone(a.Notified)
		for j := range a.Notified {
			p.FollowRename(&a.Notified[j])
		}
	}
}
