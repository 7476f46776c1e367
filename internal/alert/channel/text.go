// Package channel turns notices into each service's messages. Every exported type is a
// dispatch.Sender, and its BaseURL is Rackpulse's public address.
package channel

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/link"
)

// headline says in one line what has happened: "Critical: billing, stalled (prod)".
func headline(n *alert.Notice) string {
	title := human.Short(n.Title, 80)
	switch {
	case n.Test:
		return fmt.Sprintf("Test message from Rackpulse (%s)", n.Cluster)
	case n.State == alert.Resolved:
		return fmt.Sprintf("Resolved: %s (%s)", title, n.Cluster)
	}
	severity := n.Severity.String()
	return fmt.Sprintf("%s: %s, %s (%s)", strings.ToUpper(severity[:1])+severity[1:], title, n.KindInWords(), n.Cluster)
}

// title is the headline of a whole message: "300 alerts firing, 2 of them critical (prod)".
func title(notices []alert.Notice) string {
	if len(notices) == 1 {
		return headline(&notices[0])
	}
	var firing, critical, escalated, inAll int
	inCluster := map[string]int{}
	for i := range notices {
		n := &notices[i]
		inCluster[n.Cluster] = n.FiringInCluster
		if n.State != alert.Resolved {
			firing++
		}
		if n.Urgency() > alert.Routine {
			critical++
		}
		if n.Escalated {
			escalated++
		}
	}
	for _, count := range inCluster {
		inAll += count
	}

	var parts []string
	switch {
	case firing == 0:
	case escalated == firing:
		parts = append(parts, human.Count(firing, "alert")+" now critical")
	case inAll > firing:
		parts = append(parts, human.Count(firing, "new alert")+" firing")
	default:
		parts = append(parts, human.Count(firing, "alert")+" firing")
	}
	if critical > 0 && critical < firing {
		parts = append(parts, human.Int(int64(critical))+" of them critical")
	}
	if resolved := len(notices) - firing; resolved > 0 {
		parts = append(parts, human.Count(resolved, "alert")+" resolved")
	}
	if inAll > firing {
		parts = append(parts, human.Int(int64(inAll))+" firing in total")
	}
	text := fmt.Sprintf("%s (%s)", strings.Join(parts, ", "), human.Short(strings.Join(slices.Sorted(maps.Keys(inCluster)), ", "), 100))
	if critical == firing && escalated < firing {
		return "Critical: " + text
	}
	return text
}

// diagnosis returns a notice's summary and, once its trouble is over, what that was and how long it lasted.
func diagnosis(n *alert.Notice) string {
	if n.Ended.IsZero() {
		return n.Summary
	}
	lasted := human.Duration(max(n.Ended.Sub(n.Since), 0).Round(time.Second))
	if n.FindingID == "" {
		return fmt.Sprintf("%s The trouble lasted %s.", n.Summary, lasted)
	}
	return fmt.Sprintf("%s The trouble (%s) lasted %s.", n.Summary, n.KindInWords(), lasted)
}

// details says when the problem began, and which teams and how many groups it affects.
func details(n *alert.Notice) string {
	text := "Began " + n.Since.UTC().Format("2 Jan 15:04:05 UTC") + "."
	if len(n.Teams) > 0 && !slices.Equal(n.Teams, []string{attribution.Unattributed}) {
		text += " Team: " + human.Short(strings.Join(n.Teams, ", "), 200) + "."
	}
	if n.GroupCount > 1 && n.State != alert.Resolved {
		text += " Affects " + human.Count(n.GroupCount, "group") + "."
	}
	return text
}

const manualLabel = "What this means"

// manualURL links to the manual's section on a notice's verdict or cause. It is empty for a notice
// without a finding.
func manualURL(baseURL string, n *alert.Notice) string {
	if n.FindingID == "" {
		return ""
	}
	return baseURL + link.Explanation(n.Cluster, n.Kind)
}

func facts(n *alert.Notice) []string {
	var lines []string
	for _, f := range n.Facts {
		lines = append(lines, fmt.Sprintf("%s (%s)", f.Text, f.Evidence))
	}
	return lines
}

func bulleted(bullet string, lines []string) (items []string) {
	for _, line := range lines {
		items = append(items, bullet+line)
	}
	return items
}

// worstFirst returns the worst notices up to limit, and the number left out.
func worstFirst(notices []alert.Notice, limit int) (listed []alert.Notice, rest int) {
	listed = slices.Clone(notices)
	rank := func(n *alert.Notice) int {
		if n.State == alert.Resolved {
			return 0
		}
		return 1 + int(n.Urgency())
	}
	slices.SortStableFunc(listed, func(a, b alert.Notice) int { return cmp.Compare(rank(&b), rank(&a)) })
	return listed[:min(limit, len(listed))], max(len(listed)-limit, 0)
}

func andMore(rest int) string { return "And " + human.Int(int64(rest)) + " more" }

// lastPerAlert keeps the last notice of each alert, so that a title does not count a resolved alert
// as firing.
func lastPerAlert(notices []alert.Notice) []alert.Notice {
	last := map[string]int{}
	for i := range notices {
		last[notices[i].AlertID] = i
	}
	var kept []alert.Notice
	for i := range notices {
		if last[notices[i].AlertID] == i {
			kept = append(kept, notices[i])
		}
	}
	return kept
}
