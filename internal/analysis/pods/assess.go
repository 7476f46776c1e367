package pods

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Report says what is wrong with a group's workloads. Each condition may be nil.
type Report struct {
	BadRollout *Condition
	CrashLoop  *Condition
	// Absence says why the group has no members.
	Absence *Condition
}

// Condition is a state of a workload, in words.
type Condition struct {
	Text   string // a sentence without its full stop
	Since  time.Time
	Advice []insight.Advice
	// Exit is the latest of a crash loop, or nil.
	Exit *Stop
	// Suspended is set for a CronJob that someone has suspended.
	Suspended bool
	// Starting is set if it says only that there are pods, which may yet join.
	Starting bool
}

// assessment is a workload's live pods, beside the group's members.
type assessment struct {
	*workload
	now     time.Time
	pods    []*cluster.Pod
	members []Member
	joined  map[string]bool // by UID, the pods with a member that runs
}

func (w *workload) assess(members []Member, c *Clusters) {
	a := assessment{workload: w, now: c.Now, members: members, joined: make(map[string]bool, len(members))}
	for i := range members {
		a.joined[members[i].UID] = a.joined[members[i].UID] || !members[i].Stopped
	}
	for _, p := range c.pods(w.Workload) {
		if live(p) {
			a.pods = append(a.pods, p)
			a.followLoop(p)
		}
	}

	w.Report = Report{CrashLoop: a.crashLoop(a.pods), BadRollout: a.badRollout()}
	if len(members) == 0 {
		w.Report.Absence = a.absence()
	}
	if len(a.pods) > 0 {
		joined := count(a.pods, a.hasJoined)
		w.HadMembers, w.EveryPodJoined = joined > 0, joined == len(a.pods)
	}
}

func (a *assessment) hasJoined(p *cluster.Pod) bool { return a.joined[p.UID] }

func (a *assessment) loops(p *cluster.Pod) bool {
	return a.Pods[p.UID] != nil && !a.Pods[p.UID].Looping.IsZero()
}

// followLoop keeps a crash loop going while the container runs between two back-offs.
func (a *assessment) followLoop(p *cluster.Pod) {
	switch state := a.Pods[p.UID]; {
	case state == nil:
	case p.CrashLooping && (hasOneContainer(p) || !a.hasJoined(p)): // beside a running member, it is a sidecar
		state.Looping, state.LoopSeen = cmp.Or(state.Looping, a.now), a.now
	case a.now.Sub(state.LoopSeen) > thresholds.CrashLoopOver:
		state.Looping = time.Time{}
	}
}

// crashLoop describes those of the pods that are in one.
func (a *assessment) crashLoop(pods []*cluster.Pod) *Condition {
	looping := slices.DeleteFunc(slices.Clone(pods), func(p *cluster.Pod) bool { return !a.loops(p) })
	if len(looping) == 0 {
		return nil
	}
	last := slices.MaxFunc(looping, func(p, q *cluster.Pod) int { return p.LastExit.Value.At.Compare(q.LastExit.Value.At) })
	first := slices.MinFunc(looping, func(p, q *cluster.Pod) int { return a.Pods[p.UID].Looping.Compare(a.Pods[q.UID].Looping) })
	c := &Condition{
		Text:  fmt.Sprintf("%s is crash-looping in %d of %s", a.Workload, len(looping), human.Count(len(pods), "pod")),
		Since: a.Pods[first.UID].Looping, Exit: a.Pods[last.UID].lastExit(),
		Advice: []insight.Advice{a.describePod(last.Name, "See why the pod does not start.")},
	}
	if c.Exit != nil {
		c.Advice = c.Exit.inspect()
	}
	return c
}

func (a *assessment) unschedulable(pods []*cluster.Pod) *Condition {
	waits := func(p *cluster.Pod) bool { return p.Node == "" && a.now.Sub(p.Started) >= thresholds.SchedulingWait }
	i := slices.IndexFunc(pods, waits)
	if i < 0 {
		return nil
	}
	return &Condition{
		Text:   fmt.Sprintf("%s has %s that cannot be scheduled on any node", a.Workload, human.Count(count(pods, waits), "pod")),
		Advice: []insight.Advice{a.describePod(pods[i].Name, "The pod's events say why it cannot be scheduled.")},
	}
}

// badRollout reports the latest rollout if its pods crash-loop, or never join.
func (a *assessment) badRollout() *Condition {
	r := &a.Rollout
	if !r.Suspect || !a.rollsOut() {
		return nil
	}
	isNew := func(p *cluster.Pod) bool { return revision(p) == a.Template.Revision }
	fresh := slices.DeleteFunc(slices.Clone(a.pods), func(p *cluster.Pod) bool { return !isNew(p) })
	mayBeNew := func(m Member) bool { return m.Pod == "" && m.Since.After(r.At) }
	r.Joined = r.Joined || slices.ContainsFunc(fresh, a.hasJoined) || slices.ContainsFunc(a.members, mayBeNew)
	if len(fresh) == 0 {
		return nil
	}

	// If the old pods fail too, the fault lies elsewhere.
	looping := count(fresh, a.loops)
	onlyNewLoop := float64(looping) >= thresholds.BadRolloutShare*float64(len(fresh)) && looping == count(a.pods, a.loops)
	r.Looped = r.Looped || onlyNewLoop && a.now.Sub(r.At) <= thresholds.BadRolloutWindow
	waited := a.now.Sub(slices.MinFunc(fresh, func(p, q *cluster.Pod) int { return p.Started.Compare(q.Started) }).Started)
	neverJoined := len(a.members) == 0 && waited >= thresholds.JoinWait ||
		r.EveryPodJoined && slices.ContainsFunc(a.pods, a.hasJoined) && waited >= thresholds.JoinWaitBesideOld

	var c *Condition
	var why string
	switch unscheduled := a.unschedulable(fresh); {
	case r.Looped && onlyNewLoop:
		c, why = a.crashLoop(fresh), fmt.Sprintf("it is crash-looping in %d of %d new pods", looping, len(fresh))
		if len(fresh) == 1 {
			why = "its only new pod is crash-looping"
		}
	case r.Joined || !neverJoined:
		return nil
	case unscheduled != nil:
		c, why = unscheduled, "its new pods cannot be scheduled on any node"
	default:
		c, why = a.notJoining(fresh), "no new pod has joined the group in "+roughly(waited)
	}
	c.Text = fmt.Sprintf("The rollout of %s to %s at %s is bad: %s", r.subject(), a.Workload, human.Clock(r.At), why)
	c.Since, c.Advice = r.At, slices.Concat([]insight.Advice{a.undo(r.FollowsBad)}, c.Advice)
	return c
}

func (a *assessment) notJoining(pods []*cluster.Pod) *Condition {
	text := fmt.Sprintf("%s has %s, but none has joined", a.Workload, human.Count(len(pods), "pod"))
	// This is the last that a finding about a workload at zero says, so it must keep the cause.
	if s := &a.Scaling; s.From == 0 && s.To > 0 && a.LastMember.Before(s.At) {
		text = fmt.Sprintf("%s was at zero replicas until %s, and no pod has joined since", a.Workload, human.Clock(s.At))
	}
	return &Condition{
		Text:     text,
		Starting: true,
		Advice: []insight.Advice{
			a.describePod(pods[0].Name, "See whether the pod has started. Its events will show if an image cannot be pulled or a secret is missing."),
			{Text: "If it runs, its log says why it does not join.", Command: a.kubectl("logs", "pod/"+pods[0].Name)},
		},
	}
}

// absence says why the workload gives an empty group no member, or is nil if that is normal for it.
func (a *assessment) absence() *Condition {
	switch spec := &a.Spec; {
	case !spec.Deleted.IsZero():
		text := a.String() + " was deleted"
		if spec.Deleted.After(a.Resumed) { // or else it may have gone at any time in a gap
			text += " at " + human.Clock(spec.Deleted)
		}
		return &Condition{
			Text:   text,
			Advice: []insight.Advice{{Text: "Deploy it again. If it is retired, delete the group with kafka-consumer-groups.sh --delete."}},
		}
	case spec.Suspended:
		return &Condition{Text: a.String() + " is suspended", Suspended: true, Advice: []insight.Advice{{
			Text: "Resume it when it should run again.", Command: a.kubectl("patch", a.resource(), "-p", `{"spec":{"suspend":false}}`),
		}}}
	case spec.Replicas == cluster.Some(0):
		return &Condition{Text: a.String() + " is scaled to zero", Advice: []insight.Advice{{
			Text: "Scale it up if it should be reading.", Command: a.kubectl("scale", a.resource(), fmt.Sprint("--replicas=", max(a.Scaling.From, 1))),
		}}}
	case len(a.pods) == 0:
		return nil
	}
	return cmp.Or(a.Report.CrashLoop, a.unschedulable(a.pods), a.notJoining(a.pods))
}
