package alert

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// The subjects of the LostSight and StoreFailing alerts.
const clusterSubject, storeSubject = "cluster", "store"

func aboutRackpulse(subject string) bool { return subject == clusterSubject || subject == storeSubject }

func subjectOf(cause insight.Cause, title string) string {
	return string(cause) + "/" + url.PathEscape(title)
}

// groupOf returns the group that a subject is about, if it is about one.
func groupOf(subject string) (name string, ok bool) {
	escaped, ok := strings.CutPrefix(subject, subjectOf(insight.GroupCause, ""))
	name, err := url.PathUnescape(escaped)
	return name, ok && err == nil
}

// condition is a subject's problem in one collection, with what it takes to fire an alert.
type condition struct {
	Content
	wait time.Duration // how long it must last
	// grace, if set, replaces wait: the alert fires once the backlog has aged by this much.
	grace  time.Duration
	behind cluster.Figure[time.Duration]
	aged   time.Duration // how much the backlog had already aged when the problem was found

	// held, if set, says why the subject's alert can neither fire nor resolve for now. No new
	// alert opens either.
	held string
	// continued is set if it is held because its alert's trouble continues in other findings.
	continued bool
	// inTrouble is set if it is held although the subject needs attention.
	inTrouble bool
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
		return "The brokers answer, but no consumer group can be described."
	}
	return ""
}

// ownConditions returns Rackpulse's own problems with a cluster. unreadable is from whyGroupsUnreadable.
func (p *Policy) ownConditions(c *insight.Cluster, unreadable string, now time.Time) map[string]*condition {
	found := map[string]*condition{}
	if c.Stale(now) || unreadable != "" {
		found[clusterSubject] = &condition{Content: lostSightContent(c, unreadable, now), wait: p.LostSightAfter}
	}
	if c.StoreFailure != "" {
		found[storeSubject] = &condition{Content: storeFailingContent(c, now), wait: p.Wait}
	}
	return found
}

// conditions returns the problem of each subject that is neither known to be healthy nor muted.
func (p *Policy) conditions(c *insight.Cluster) map[string]*condition {
	found := map[string]*condition{}
	for i := range c.Findings {
		f := &c.Findings[i]
		switch subject := subjectOf(f.Cause, f.Title); {
		case p.mutes(c.Name, f.Cause, f.Groups):
		case f.Cause == insight.GroupCause:
			found[subject] = p.groupCondition(c, f)
		default:
			found[subject] = p.causeCondition(c, f)
		}
	}
	for i := range c.Groups {
		g := &c.Groups[i]
		subject, cond := subjectOf(insight.GroupCause, g.Name), withoutOwnFinding(g)
		if cond != nil && found[subject] == nil && !p.rule(c.Name, g.Name).Mute {
			found[subject] = cond
		}
	}
	return found
}

func (p *Policy) mutes(cluster string, cause insight.Cause, groups []string) bool {
	return cause != insight.BrokerDown && !slices.ContainsFunc(groups, func(g string) bool { return !p.rule(cluster, g).Mute })
}

const noRecoverySeen = "No recovery has been seen yet. "

// withoutOwnFinding returns the condition that keeps a group's alert open after the group's own
// finding has ended. It returns nil for a healthy group.
func withoutOwnFinding(g *insight.Group) *condition {
	switch {
	case g.FindingID != "":
		return &condition{held: "The group's trouble now has a cause that it shares with other groups. This alert stays open until the group recovers.", inTrouble: g.Severity.NeedsAttention()}
	case g.Verdict == insight.Unknown && g.Severity == insight.None, g.Visibility == insight.Recovering && g.Severity == insight.Notice:
		return &condition{held: shortSentence(noRecoverySeen + g.Summary)}
	}
	return nil
}

func (p *Policy) causeCondition(c *insight.Cluster, f *insight.Finding) *condition {
	cond := &condition{Content: findingContent(c, f)}
	switch {
	case f.CauseGone:
		cond.held, cond.inTrouble = cond.Summary, true
	case f.Latest.Severity == insight.Critical:
	case f.Cause == insight.BrokerDown && f.Severity < insight.Critical: // a rolling restart looks the same
		cond.wait = p.Grace
	default:
		cond.wait = p.Wait
	}
	return cond
}

// groupCondition takes its content from a group's finding. Only the latest collection decides
// when it fires.
func (p *Policy) groupCondition(c *insight.Cluster, f *insight.Finding) *condition {
	rule, latest := p.rule(c.Name, f.Title), f.Latest
	cond := &condition{Content: findingContent(c, f), behind: f.Behind}
	mayBeADeploy := latest.Severity <= latest.Verdict.Traits().ResemblesDeployUpTo && !podFailed(f)
	if latest.Severity < insight.Critical {
		cond.wait = *cmp.Or(rule.Wait, &p.Wait)
	}
	if nodeMayHaveFailed(c, f) {
		cond.wait = max(cond.wait, thresholds.NodeReportDelay)
	}
	switch {
	case f.OverLimit && mayBeADeploy:
		cond.wait = *cmp.Or(rule.Wait, &p.Wait)
	case f.OverLimit:
	case !latest.Severity.NeedsAttention():
		cond.held, cond.inTrouble = shortSentence(noRecoverySeen+latest.Summary), true
	case rule.MaxBehind > 0 && latest.Verdict == insight.FallingBehind && latest.Severity == insight.Warning:
		cond.held, cond.inTrouble = "The group is within its max_behind limit, but is still falling behind.", true
	case mayBeADeploy:
		cond.grace = *cmp.Or(rule.Grace, &p.Grace)
		if latest.Verdict == insight.NoMembers {
			cond.aged = min(f.Behind.Value, c.At.Sub(latest.Since))
		}
	}
	return cond
}

// podFailed reports whether Kubernetes says that a finding's present trouble is not a deploy.
func podFailed(f *insight.Finding) bool {
	return f.Stop != nil && !f.Stop.Reason.Planned() && f.Latest.Verdict == f.Verdict
}

// nodeMayHaveFailed reports whether a finding and another are about pods that fell silent
// together on one node. Kubernetes notices a lost node after Kafka does, and one alert
// about the node is worth the wait.
func nodeMayHaveFailed(c *insight.Cluster, f *insight.Finding) bool {
	silent := func(f *insight.Finding) bool {
		return f.Verdict == insight.HeartbeatLost && f.Stop == nil && f.Node != ""
	}
	return silent(f) && slices.ContainsFunc(c.Findings, func(other insight.Finding) bool {
		return silent(&other) && other.Node == f.Node && other.Pod != f.Pod && other.Since.Sub(f.Since).Abs() <= thresholds.NodeReportDelay
	})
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
			return "This looks like a deploy, so nobody has been notified. The alert fires if the group falls another " +
				human.Duration(cond.grace-t.Aged) + " behind."
		}
		return ""
	}
	t.Lasted += span
	if t.Lasted < cond.wait {
		return "Nobody has been notified yet. The alert fires once the trouble has lasted " + human.Duration(cond.wait) + "."
	}
	return ""
}
