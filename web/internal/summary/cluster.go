package summary

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
)

// Cluster sums up one cluster. Its Answer is the worst of its pages' answers.
type Cluster struct {
	Cluster *insight.Cluster
	Answer
	// Counts are unknown while the cluster's figures are stale.
	Counts cluster.Maybe[Counts]
}

// Counts are a cluster's totals, and how many of each have a problem.
type Counts struct {
	Groups, TroubledGroups int
	Brokers, DownBrokers   int
	Findings               int
}

// NeedsAttention reports whether the status is a warning or worse.
func (s *Cluster) NeedsAttention() bool { return s.Status >= format.Warning }

// OfCluster sums up a cluster.
func OfCluster(c *insight.Cluster, now time.Time) Cluster {
	s := Cluster{Cluster: c}
	switch {
	case c.Outage != nil:
		s.Answer = Answer{Status: format.Critical, Text: "Unreachable since " + format.ShortTime(c.Outage.Since, now), Detail: outageDetail(c.Outage)}
	case c.At.IsZero():
		s.Answer = NotCollected(c)
	case c.Stale(now):
		s.Answer = Answer{Status: format.Critical, Text: "Its figures are stale", Detail: "Rackpulse's log may say why the next collection is late."}
	default:
		s.Answer, s.Counts = worstAnswer(c), cluster.Some(countsOf(c))
	}
	return s
}

// worstAnswer returns the most severe problem, with the others as its detail. Among
// equals, brokers and topics come before the groups that they affect.
func worstAnswer(c *insight.Cluster) Answer {
	groups := Groups(c)
	all := []Answer{Brokers(c), Topics(c), groups}
	if len(c.Findings) > 0 && format.SeverityStatus(c.Findings[0].Severity) > groups.Status {
		all = append(all, Triage(c))
	}
	if c.StoreFailure != "" {
		all = append(all, Answer{Status: format.Warning, Text: "History is not being saved", Detail: c.StoreFailure})
	}
	troubles := slices.DeleteFunc(all, func(a Answer) bool { return a.Status < format.Warning })
	if len(troubles) == 0 {
		return groups
	}
	slices.SortStableFunc(troubles, func(a, b Answer) int { return cmp.Compare(b.Status, a.Status) })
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

func countsOf(c *insight.Cluster) Counts {
	whole := totalsOf(c)
	counts := Counts{Groups: whole.Groups, TroubledGroups: whole.Troubled, Brokers: len(c.Brokers), Findings: whole.OpenFindings}
	for i := range c.Brokers {
		if c.Brokers[i].Down() {
			counts.DownBrokers++
		}
	}
	return counts
}

// AllClusters sums up the clusters, worst first. Among equals, one with no current
// figures comes first, since anything may be wrong there.
func AllClusters(clusters []*insight.Cluster, now time.Time) []Cluster {
	all := make([]Cluster, len(clusters))
	for i, c := range clusters {
		all[i] = OfCluster(c, now)
	}
	current := func(s Cluster) int {
		if s.Counts.Known {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(all, func(a, b Cluster) int {
		x, y := a.Counts.Value, b.Counts.Value
		return cmp.Or(cmp.Compare(b.Status, a.Status), current(a)-current(b), y.DownBrokers-x.DownBrokers, y.TroubledGroups-x.TroubledGroups)
	})
	return all
}

// Clusters says how many clusters need attention, and names the worst. all comes from AllClusters.
func Clusters(all []Cluster) Answer {
	var troubled, unknown int
	for i := range all {
		if all[i].NeedsAttention() {
			troubled++
		} else if all[i].Status == format.Unknown {
			unknown++
		}
	}
	switch {
	case len(all) == 0:
		return Answer{Status: format.Unknown, Text: "No cluster is configured", Detail: "Start Rackpulse with --brokers, --config or --demo."}
	case troubled > 0:
		return Answer{Status: all[0].Status, Text: format.Part(troubled, len(all), "cluster", "needs", "need") + " attention", Detail: "Begin with " + all[0].Cluster.Name + "."}
	case unknown > 0:
		return Answer{Status: format.Unknown, Text: "No trouble is known", Detail: format.Part(unknown, len(all), "cluster", "is", "are") + " missing some data."}
	}
	return Answer{Status: format.Good, Text: "No cluster needs attention", Detail: "Rackpulse monitors " + human.Count(len(all), "cluster") + "."}
}

// ClusterFinding is an open finding, with its cluster.
type ClusterFinding struct {
	Cluster string
	*insight.Finding
}

// ClusterFindings returns the open findings of the clusters that have current figures:
// worst first, then newest.
func ClusterFindings(all []Cluster) (open []ClusterFinding) {
	for _, s := range all {
		for i := range s.Counts.Value.Findings {
			open = append(open, ClusterFinding{s.Cluster.Name, &s.Cluster.Findings[i]})
		}
	}
	slices.SortStableFunc(open, func(a, b ClusterFinding) int {
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), b.Since.Compare(a.Since))
	})
	return open
}

// NotCollected says why a cluster has no figures yet.
func NotCollected(c *insight.Cluster) Answer {
	if c.Outage != nil {
		return Answer{format.Critical, "Rackpulse cannot reach this cluster", "It keeps trying, and this page fills in by itself once Kafka answers. The notice above names the cause and the next step."}
	}
	return Answer{format.Unknown, "Waiting for the first collection", "This page fills in by itself, usually within seconds."}
}

func outageDetail(o *insight.Outage) string {
	if o.Remedy == "" {
		return o.Cause
	}
	return o.Cause + ". " + o.Remedy
}

// AsOf dates an answer whose figures are stale. It may no longer be true, so it is never green.
func (a Answer) AsOf(at, now time.Time) Answer {
	if a.Status == format.Good {
		a.Status = format.Unknown
	}
	a.Text = "As of " + format.ShortTime(at, now) + ": " + a.Text
	return a
}
