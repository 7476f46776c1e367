package findings

import (
	"fmt"
	"maps"
	"slices"

	"github.com/rackpulse/rackpulse/internal/analysis/pods"
	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// failedNodes makes one finding of the groups that lost pods to one Kubernetes node. A single
// group keeps its own finding, which names the node.
func (cy *cycle) failedNodes(troubled *unexplained) []insight.Finding {
	stops := map[string]*insight.PodStop{} // by group
	hurt := map[string]int{}               // by title
	for _, g := range *troubled {
		if stop := cy.nodeStop(g); stop != nil {
			stops[g.Name] = stop
			hurt[nodeTitle(stop)]++
		}
	}

	var found []insight.Finding
	for _, title := range slices.Sorted(maps.Keys(hurt)) {
		if _, open := cy.previous[subject{insight.NodeFailure, title}]; !open && hurt[title] < thresholds.NodeGroups {
			continue
		}
		groups := troubled.take(func(g *insight.Group) bool { return stops[g.Name] != nil && nodeTitle(stops[g.Name]) == title })
		found = append(found, nodeFailure(title, groups, stops))
	}
	return found
}

func nodeTitle(stop *insight.PodStop) string {
	if stop.Context == "" {
		return "Node " + stop.Node
	}
	return "Node " + stop.Node + " in " + stop.Context
}

// nodeStop returns the stop by which a node explains a group's trouble, or nil.
func (cy *cycle) nodeStop(g *insight.Group) *insight.PodStop {
	stop := g.Stop
	if stop == nil {
		i := slices.IndexFunc(g.Departures, func(d insight.Departure) bool {
			return d.Stop.BlamesNode() && g.Since.Sub(d.At).Abs() <= thresholds.RelatedOnsets
		})
		if i < 0 {
			return nil
		}
		stop = g.Departures[i].Stop
	}
	f := cy.holders[g.Name]
	troubleCameFirst := f != nil && f.Cause != insight.NodeFailure && stop.At.Sub(f.Opened) > thresholds.NodeReportDelay
	if !stop.BlamesNode() || troubleCameFirst || !g.Verdict.Traits().ClearsAfterOutage || g.Verdict == insight.BadRollout {
		return nil
	}
	return stop
}

func nodeFailure(title string, groups []string, stops map[string]*insight.PodStop) insight.Finding {
	first := stops[slices.MinFunc(groups, func(a, b string) int { return stops[a].At.Compare(stops[b].At) })]
	what, next := "was lost", "Kubernetes replaces the node's pods after five minutes by default, but a StatefulSet's pods only once the node is back or deleted. "+
		"If the node is gone for good, delete it, so that its pods start elsewhere now."
	if first.Reason == insight.NodeEviction {
		what, next = "began to evict pods", "If the node is short of memory or disk, give its pods resource requests that match what they use."
	}
	d := insight.Diagnosis{
		Severity: insight.Warning, Since: first.At, Node: first.Node,
		Stop:    &insight.PodStop{Reason: first.Reason, At: first.At, Context: first.Context, Node: first.Node},
		Summary: fmt.Sprintf("%s %s at %s, and %s affected.", title, what, human.Clock(first.At), countIs(len(groups), "group")),
		Advice:  []insight.Advice{pods.DescribeNode(first.Context, first.Node), {Text: next}},
	}
	for _, group := range groups[:min(len(groups), thresholds.NodeGroupsListed)] {
		lost := "a member"
		if stop := stops[group]; stop.Pod != "" {
			lost = stop.Pod + " in " + stop.Namespace
		}
		d.Facts = append(d.Facts, insight.Fact{Text: fmt.Sprintf("Group %s lost %s, which ran there.", group, lost), Evidence: cluster.Measured})
	}
	return insight.Finding{Cause: insight.NodeFailure, Title: title, Diagnosis: d, Groups: groups}
}
