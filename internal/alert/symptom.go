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

// clusterSubject is the subject of the alert that the cluster is out of sight.
const clusterSubject = "cluster"

func subjectOf(cause insight.Cause, title string) string {
	return string(cause) + "/" + url.PathEscape(title)
}

// symptom is a subject's trouble in one collection, with what it takes to fire.
type symptom struct {
	Content
	wait time.Duration // how long it must last
	// grace, unless zero, is how much the backlog must age instead.
	grace  time.Duration
	behind cluster.Figure[time.Duration]
	aged   time.Duration // how much it is known to have aged before it was found
}

// blindness says why no group can be judged although the brokers answer, as after
// an ACL was revoked. It is empty if some can, or there is none.
func blindness(c *insight.Cluster) string {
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

// symptoms returns the trouble of each subject. A nil entry stands for a subject
// that can be called neither troubled nor well.
func (p *Policy) symptoms(c *insight.Cluster) map[string]*symptom {
	found := map[string]*symptom{}
	own := map[string]*insight.Finding{}
	for i := range c.Findings {
		if f := &c.Findings[i]; f.Cause != insight.GroupCause {
			if s := p.ofCause(c, f); s != nil {
				found[subjectOf(f.Cause, f.Title)] = s
			}
		} else if own[f.Title] == nil { // the worst comes first
			own[f.Title] = f
		}
	}
	for i := range c.Groups {
		g := &c.Groups[i]
		if s, well := p.ofGroup(c, g, own[g.Name]); !well {
			found[subjectOf(insight.GroupCause, g.Name)] = s
		}
	}
	return found
}

func (p *Policy) ofCause(c *insight.Cluster, f *insight.Finding) *symptom {
	if f.Cause != insight.BrokerDown && !slices.ContainsFunc(f.Groups, func(g string) bool { return !p.rule(c.Name, g).Mute }) {
		return nil
	}
	s := &symptom{Content: findingStory(c, f)}
	switch {
	case f.Severity == insight.Critical:
	case f.Cause == insight.BrokerDown: // as in any rolling restart
		s.wait = p.Grace
	default:
		s.wait = p.Wait
	}
	return s
}

// ofGroup judges a group, whose own finding f may be nil.
func (p *Policy) ofGroup(c *insight.Cluster, g *insight.Group, f *insight.Finding) (s *symptom, well bool) {
	rule := p.rule(c.Name, g.Name)
	wait, grace := *cmp.Or(rule.Wait, &p.Wait), *cmp.Or(rule.Grace, &p.Grace)
	switch {
	case rule.Mute || !g.Kind.Has(cluster.Offsets):
		return nil, true
	case rule.MaxBehind > 0 && g.Behind.Value > rule.MaxBehind && expectedToRead(g):
		s = &symptom{Content: limitStory(c, g, f, rule.MaxBehind), wait: wait}
		if f != nil && (f.Verdict == insight.LosingData || f.Severity == insight.Critical && !mayBeADeploy(f)) {
			s.wait = 0 // a limit must not delay what would fire at once without it
		}
	case g.Verdict == insight.Unknown, g.Settling:
		return nil, false
	case f == nil:
		return nil, g.FindingID == "" // or else a cause speaks for it
	case rule.MaxBehind > 0 && f.Verdict == insight.FallingBehind && f.Severity == insight.Warning:
		return nil, true
	default:
		s = &symptom{Content: findingStory(c, f)}
		if f.Severity < insight.Critical {
			s.wait = wait
		}
		if mayBeADeploy(f) {
			s.grace = grace
		}
		if f.Verdict == insight.NoMembers {
			s.aged = min(g.Behind.Value, c.At.Sub(f.Since))
		}
	}
	s.Severity, s.behind = cmp.Or(rule.Severity, s.Severity), g.Behind
	return s, false
}

// expectedToRead is false for a group that was abandoned at first sight, and for a
// job between its turns.
func expectedToRead(g *insight.Group) bool {
	switch g.Verdict {
	case insight.Idle:
		return false
	case insight.Healthy, insight.FallingBehind:
		return true
	}
	return g.MemberCount.Value > 0 || g.Severity.NeedsAttention()
}

func mayBeADeploy(f *insight.Finding) bool { return f.Severity <= f.Verdict.Traits().ResemblesDeploy }

// watch is what has been seen of a spell. It sums observed time, so neither a gap in
// collection nor a step of the clock fires or resolves anything.
type watch struct {
	Lasted time.Duration                `json:"lasted_ns"`
	Aged   time.Duration                `json:"aged_ns"` // the backlog's gain over its lowest age
	Calm   time.Duration                `json:"calm_ns"`
	Behind cluster.Maybe[time.Duration] `json:"behind_ns"`
}

// follow adds a span of trouble, and returns what the alert still waits for.
func (w *watch) follow(s *symptom, span time.Duration) (waiting string) {
	behind, known := s.behind.Get()
	if known && w.Behind.Known {
		// A backlog cannot age faster than time passes, though its estimate may jump.
		w.Aged = max(w.Aged+min(behind-w.Behind.Value, span), 0)
	}
	w.Behind, w.Calm = cluster.Maybe[time.Duration]{Value: behind, Known: known}, 0

	if s.grace > 0 {
		if w.Aged < s.grace {
			return "This may be a deploy. It fires if the backlog ages by " + human.Duration(s.grace) + "."
		}
		return ""
	}
	if w.Lasted += span; w.Lasted < s.wait {
		return "It fires if it lasts " + human.Duration(s.wait) + "."
	}
	return ""
}
