// Package fleet sums up each cluster, to say which of them needs someone.
package fleet

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/answer"
	"github.com/rackpulse/rackpulse/web/internal/owner"
	"github.com/rackpulse/rackpulse/web/internal/spell"
	"github.com/rackpulse/rackpulse/web/internal/tone"
)

// Standing sums up one cluster. Its answer is the worst that any page would give.
type Standing struct {
	Cluster *insight.Cluster
	answer.Answer
	// Counts are unknown while the cluster's figures are stale.
	Counts cluster.Maybe[Counts]
}

// Counts are the size of a cluster and of its trouble.
type Counts struct {
	Groups, TroubledGroups int
	Brokers, DownBrokers   int
	Findings               int
}

// NeedsAttention reports whether someone should look.
func (s *Standing) NeedsAttention() bool { return s.Tone >= tone.Warning }

// Of sums up a cluster.
func Of(c *insight.Cluster, now time.Time) Standing {
	s := Standing{Cluster: c}
	switch {
	case c.Outage != nil:
		s.Answer = answer.Answer{Tone: tone.Critical, Text: "Cannot be seen since " + spell.Moment(c.Outage.Since, now), Detail: c.Outage.Cause}
	case c.At.IsZero():
		s.Answer = answer.Waiting(c)
	case c.Stale(now):
		s.Answer = answer.Answer{Tone: tone.Critical, Text: "Its figures are stale", Detail: "Rackpulse's log may say what holds up the next collection."}
	default:
		s.Answer, s.Counts = worst(c), cluster.Some(count(c))
	}
	return s
}

// worst leads with the gravest trouble, causes before symptoms, and lists the rest.
func worst(c *insight.Cluster) answer.Answer {
	groups := answer.Groups(c)
	all := []answer.Answer{answer.Brokers(c), answer.Topics(c), groups}
	if len(c.Findings) > 0 && tone.OfSeverity(c.Findings[0].Severity) > groups.Tone {
		all = append(all, answer.Triage(c))
	}
	if c.StoreFailure != "" {
		all = append(all, answer.Answer{Tone: tone.Warning, Text: "History is not being saved", Detail: c.StoreFailure})
	}
	troubles := slices.DeleteFunc(all, func(a answer.Answer) bool { return a.Tone < tone.Warning })
	if len(troubles) == 0 {
		return groups
	}
	slices.SortStableFunc(troubles, func(a, b answer.Answer) int { return cmp.Compare(b.Tone, a.Tone) })
	lead := troubles[0]
	if len(troubles) > 1 {
		var rest []string
		for _, a := range troubles[1:] {
			rest = append(rest, a.Text+".")
		}
		lead.Detail = strings.Join(rest, " ")
	}
	return lead
}

func count(c *insight.Cluster) Counts {
	whole := owner.StandingOf("", c)
	counts := Counts{Groups: whole.Groups, TroubledGroups: whole.Troubled, Brokers: len(c.Brokers), Findings: whole.Open}
	for i := range c.Brokers {
		if c.Brokers[i].Down() {
			counts.DownBrokers++
		}
	}
	return counts
}

// Standings sums up the clusters, worst first. Among equals, one that is out of
// sight leads, since anything may be wrong there.
func Standings(clusters []*insight.Cluster, now time.Time) []Standing {
	all := make([]Standing, len(clusters))
	for i, c := range clusters {
		all[i] = Of(c, now)
	}
	seen := func(s Standing) int {
		if s.Counts.Known {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(all, func(a, b Standing) int {
		x, y := a.Counts.Value, b.Counts.Value
		return cmp.Or(cmp.Compare(b.Tone, a.Tone), seen(a)-seen(b), y.DownBrokers-x.DownBrokers, y.TroubledGroups-x.TroubledGroups)
	})
	return all
}

// Answer says how many clusters need attention, and where to begin. The standings
// are worst first.
func Answer(all []Standing) answer.Answer {
	var troubled, unknown int
	for i := range all {
		if all[i].NeedsAttention() {
			troubled++
		} else if all[i].Tone == tone.Unknown {
			unknown++
		}
	}
	switch {
	case len(all) == 0:
		return answer.Answer{Tone: tone.Unknown, Text: "No cluster is configured", Detail: "Start Rackpulse with --brokers, --config or --demo."}
	case troubled > 0:
		return answer.Answer{Tone: all[0].Tone, Text: spell.Part(troubled, len(all), "cluster", "needs", "need") + " attention", Detail: "Begin with " + all[0].Cluster.Name + "."}
	case unknown > 0:
		return answer.Answer{Tone: tone.Unknown, Text: "No trouble is known", Detail: spell.Part(unknown, len(all), "cluster", "is", "are") + " not fully known."}
	}
	return answer.Answer{Tone: tone.Good, Text: "No cluster needs attention", Detail: "Rackpulse sees " + human.Count(len(all), "cluster") + "."}
}

// Finding is an open finding, with its cluster.
type Finding struct {
	Cluster string
	*insight.Finding
}

// Findings returns those of the clusters that are in sight: worst first, then newest.
func Findings(all []Standing) (open []Finding) {
	for _, s := range all {
		for i := range s.Counts.Value.Findings {
			open = append(open, Finding{s.Cluster.Name, &s.Cluster.Findings[i]})
		}
	}
	slices.SortStableFunc(open, func(a, b Finding) int { return cmp.Or(cmp.Compare(b.Severity, a.Severity), b.Since.Compare(a.Since)) })
	return open
}
