package alert

import (
	"cmp"
	"net/url"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// clusterSubject is the subject of the alert that the cluster cannot be read.
const clusterSubject = "cluster"

func subjectOf(cause insight.Cause, title string) string {
	return string(cause) + "/" + url.PathEscape(title)
}

// condition is a subject's problem in one collection, with what it takes to fire an alert.
type condition struct {
	Content
	wait time.Duration // how long it must last
	// grace, if set, replaces wait: the alert fires once the backlog has aged by this much.
	grace  time.Duration
	behind cluster.Figure[time.Duration]
	aged   time.Duration // how much the backlog had already aged when the problem was found
}

// whyGroupsUnreadable says why no group can be judged although the brokers answer, for example
// after an ACL was revoked. It is empty if a group can be judged or none exists.
func whyGroupsUnreadable(c *insight.Cluster) string {
	for _, s := range c.Sources {
		if (s.Source == cluster.SourceGroups || s.Source == cluster.SourceOffsets) && s.State == cluster.SourceFailed {
			return s.Detail
		}
	}
	consumes := func(g insight.Group) bool { return g.Kind.Has(cluster.Offsets) }
	described := func(g insight.Group) bool { return g.Kind.Has(cluster.Offsets) && g.MemberCount.Known }
	if slices.ContainsFunc(c.Groups, consumes) && !slices.ContainsFunc(c.Groups, described) {
		return "The brokers answer, but describe none of the groups."
	}
	return ""
}

// conditions returns each subject's problem. Healthy subjects are absent. A nil entry means that
// the subject is not known to be healthy or unhealthy.
func (p *Policy) conditions(c *insight.Cluster) map[string]*condition {
	found := map[string]*condition{}
	byGroup := map[string]*insight.Finding{}
	for i := range c.Findings {
		if f := &c.Findings[i]; f.Cause != insight.GroupCause {
			if cond := p.causeCondition(c, f); cond != nil {
				found[subjectOf(f.Cause, f.Title)] = cond
			}
		} else if byGroup[f.Title] == nil { // findings are sorted worst first
			byGroup[f.Title] = f
		}
	}
	for i := range c.Groups {
		g := &c.Groups[i]
		if cond, healthy := p.groupCondition(c, g, byGroup[g.Name]); !healthy {
			found[subjectOf(insight.GroupCause, g.Name)] = cond
		}
	}
	return found
}

func (p *Policy) causeCondition(c *insight.Cluster, f *insight.Finding) *condition {
	if f.Cause != insight.BrokerDown && !slices.ContainsFunc(f.Groups, func(g string) bool { return !p.rule(c.Name, g).Mute }) {
		return nil
	}
	cond := &condition{Content: findingContent(c, f)}
	switch {
	case f.Severity == insight.Critical:
	case f.Cause == insight.BrokerDown: // a rolling restart looks the same
		cond.wait = p.Grace
	default:
		cond.wait = p.Wait
	}
	return cond
}

// groupCondition evaluates a group, whose own finding f may be nil. A nil condition with healthy
// false leaves the group's alert as it is.
func (p *Policy) groupCondition(c *insight.Cluster, g *insight.Group, f *insight.Finding) (cond *condition, healthy bool) {
	rule := p.rule(c.Name, g.Name)
	wait, grace := *cmp.Or(rule.Wait, &p.Wait), *cmp.Or(rule.Grace, &p.Grace)
	switch {
	case rule.Mute || !g.Kind.Has(cluster.Offsets):
		return nil, true
	case rule.MaxBehind > 0 && g.Behind.Value > rule.MaxBehind && expectedToRead(g):
		cond = &condition{Content: overLimitContent(c, g, f, rule.MaxBehind), wait: wait}
		if f != nil && (f.Verdict == insight.LosingData || f.Severity == insight.Critical && !mayBeADeploy(f)) {
			cond.wait = 0 // a limit must not delay what would fire at once without it
		}
	case g.Verdict == insight.Unknown, g.Visibility == insight.Recovering && g.Severity == insight.Notice:
		return nil, false
	case f == nil:
		return nil, g.FindingID == "" // otherwise the group is part of a shared cause's finding
	case rule.MaxBehind > 0 && f.Verdict == insight.FallingBehind && f.Severity == insight.Warning:
		return nil, true
	default:
		cond = &condition{Content: findingContent(c, f)}
		if f.Severity < insight.Critical {
			cond.wait = wait
		}
		if mayBeADeploy(f) {
			cond.grace = grace
		}
		if f.Verdict == insight.NoMembers {
			cond.aged = min(g.Behind.Value, c.At.Sub(f.Since))
		}
	}
	cond.Severity, cond.behind = cmp.Or(rule.Severity, cond.Severity), g.Behind
	return cond, false
}

// expectedToRead is false for a group that was already abandoned when first seen, and for a batch
// job between runs.
func expectedToRead(g *insight.Group) bool {
	switch g.Verdict {
	case insight.Idle:
		return false
	case insight.Healthy, insight.FallingBehind:
		return true
	}
	return g.MemberCount.Value > 0 || g.Severity.NeedsAttention()
}

func mayBeADeploy(f *insight.Finding) bool {
	return f.Severity <= f.Verdict.Traits().ResemblesDeployUpTo
}

// timers measure an alert's progress towards firing and resolving. They add up observed time, so a
// gap in collection or a clock change fires and resolves nothing.
type timers struct {
	Lasted  time.Duration                `json:"lasted_ns"`
	Aged    time.Duration                `json:"aged_ns"` // growth of the backlog's age since its lowest point
	Healthy time.Duration                `json:"calm_ns"`
	Behind  cluster.Maybe[time.Duration] `json:"behind_ns"`
}

// add counts span as time with the problem. It returns why the alert does not fire yet, or "" if it
// does.
func (t *timers) add(cond *condition, span time.Duration) (waiting string) {
	behind, known := cond.behind.Get()
	if known && t.Behind.Known {
		// A backlog cannot age faster than time passes, though its estimate may jump.
		t.Aged = max(t.Aged+min(behind-t.Behind.Value, span), 0)
	}
	t.Behind, t.Healthy = cluster.Maybe[time.Duration]{Value: behind, Known: known}, 0

	if cond.grace > 0 {
		if t.Aged < cond.grace {
			return "This may be a deploy. It fires if the backlog ages by " + human.Duration(cond.grace) + "."
		}
		return ""
	}
	t.Lasted += span
	if t.Lasted < cond.wait {
		return "It fires if it lasts " + human.Duration(cond.wait) + "."
	}
	return ""
}
