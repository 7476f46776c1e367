package analysis_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// view is what a scenario can ask about a subject. The key "says" holds its texts.
type view map[string]any

func (r *runner) check(verb string, args []string) {
	r.checks++
	if len(r.line.options) == 0 {
		r.fail("nothing to check")
	}
	switch verb {
	case "within":
		r.run(args[0], func() bool { return r.mismatch(args[1:]) == "" })
		args = args[1:]
	case "throughout":
		r.run(args[0], func() bool { return r.mismatch(args[1:]) != "" })
		args = args[1:]
	}
	if problem := r.mismatch(args); problem != "" {
		r.fail("at %s: %s", r.now.Format(time.TimeOnly), problem)
	}
}

func (r *runner) mismatch(subject []string) string {
	v := r.view(subject)
	for _, o := range r.line.options {
		key, want := o[0], o[1]
		got, exists := v[strings.Replace(key, "omits", "says", 1)]
		if !exists {
			r.fail("%v has no %q", subject, key)
		}
		if text := fmt.Sprint(got); !r.matches(key, text, want) {
			return fmt.Sprintf("%s is %q, want %q\n%v", key, text, want, v)
		}
	}
	return ""
}

func (r *runner) matches(key, got, want string) bool {
	if low, high, isRange := strings.Cut(want, ".."); isRange {
		n := strings.TrimLeft(got, "<>~")
		return got != "unknown" && r.number(low) <= r.number(n) && r.number(n) <= r.number(high)
	}
	if key == "says" || key == "omits" {
		return strings.Contains(got, want) == (key == "says")
	}
	return slices.Contains(strings.Split(want, "|"), got)
}

func (r *runner) view(subject []string) view {
	switch subject[0] {
	case "findings":
		return r.viewFindings()
	case "events":
		return r.viewEvents(insight.EventKind(subject[1]))
	case "traffic":
		return r.viewTraffic(subject[1])
	}
	g := r.latest.Group(subject[0])
	if g == nil {
		r.fail("no group %q", subject[0])
	}
	if len(subject) == 1 {
		return viewGroup(g)
	}
	for _, p := range g.AllPartitions() {
		if p.Label() == subject[1] {
			return view{
				"lag": show(p.Lag.Figure()), "owner": p.Owner, "says": p.Lag.Basis,
				"unsubscribed": p.Unsubscribed, "beyond-end": p.BeyondEnd,
			}
		}
	}
	for _, m := range g.Members {
		if m.Host == subject[1] {
			return view{
				"library": m.Library, "zone": show(m.Zone), "flapping": m.Flapping, "gone": m.Gone,
				"records-per-poll": show(m.RecordsPerPoll), "says": m.Poll.Limit.Basis, "metrics": m.Metrics,
			}
		}
	}
	r.fail("no partition or member %q", subject[1])
	return nil
}

var boundNames = [...]string{cluster.Exact: "none", cluster.AtMost: "at-most", cluster.AtLeast: "at-least", cluster.Estimate: "estimate"}

func viewGroup(g *insight.Group) view {
	v := view{
		"verdict": g.Verdict, "severity": g.Severity, "alarm": g.Severity.NeedsAttention(), "says": allText(g.Diagnosis),
		"host": g.Host, "partition": g.Partition.Value.Label(), "offset": g.Offset.Value, "type": g.Type,
		"lag": show(g.Records), "expired": show(g.Expired), "markers": g.Markers, "behind": show(g.Behind),
		"produce-rate": show(g.ProduceRate), "consume-rate": show(g.ConsumeRate),
		"catch-up": show(g.CatchUp), "until-loss": show(g.UntilLoss), "remote": show(g.Remote),
		"members": g.MemberCount.Value, "spare": g.SpareConsumers.Value, "hotspot": g.Hotspot.Value.Partition.Label(),
		"gap": show(g.Poll.Current), "worst-gap": show(g.Poll.Worst), "gap-evidence": g.Poll.Current.Evidence,
		"gap-is-bound": g.Poll.Current.Bound == cluster.AtMost,
		"poll-limit":   show(g.Poll.Limit), "heartbeat": show(g.Heartbeat.Current), "resolution": g.Resolution, "departure": "none",
		"lag-bound": boundNames[g.Records.Bound], "lag-evidence": g.Records.Evidence, "worst-heartbeat": show(g.Heartbeat.Worst),
	}
	var symptoms []string
	for _, s := range g.Symptoms {
		symptoms = append(symptoms, string(s.Verdict))
	}
	v["symptoms"] = strings.Join(symptoms, ",")
	v["stop"] = "none"
	if len(g.Departures) > 0 {
		if stop := g.Departures[0].Stop; stop != nil {
			v["stop"] = stop.Reason
		}
		v["departure"], v["departure-basis"] = g.Departures[0].Cause, g.Departures[0].Basis
	}
	return v
}

func (r *runner) viewFindings() view {
	v := view{"open": len(r.latest.Findings), "ended": len(r.ended), "cause": "", "groups": 0, "severity": "", "says": ""}
	ids := map[string]bool{}
	for _, f := range slices.Concat(r.latest.Findings, r.ended) {
		ids[f.ID] = true
	}
	v["ever"] = len(ids)
	if len(r.latest.Findings) > 0 {
		f := r.latest.Findings[0]
		v["cause"], v["groups"], v["severity"], v["says"] = f.Cause, len(f.Groups), f.Severity, allText(f.Diagnosis)
		v["lag-bound"] = boundNames[f.Lag.Bound]
	}
	return v
}

func (r *runner) viewEvents(kind insight.EventKind) view {
	var says []string
	for _, id := range slices.Sorted(maps.Keys(r.events)) {
		if e := r.events[id]; e.Kind == kind {
			says = append(says, e.Summary)
			for _, d := range cmp.Or(e.Rebalance, &insight.Rebalance{}).Left {
				says[len(says)-1] += " " + d.Basis
			}
		}
	}
	return view{"count": len(says), "says": says}
}

// viewTraffic gives a group's bytes in records, and its cross-zone part in percent.
func (r *runner) viewTraffic(group string) view {
	var sum insight.Volume
	evidence := cluster.Measured
	for _, t := range r.traffic {
		if t.Group == group {
			sum.Add(t.Volume)
			evidence = min(evidence, t.Evidence)
		}
	}
	percent := func(n int64) int64 { return (200*n/max(sum.Bytes, 1) + 1) / 2 }
	return view{
		"records": sum.Bytes / simRecordBytes, "unsized": sum.Unsized, "evidence": evidence,
		"cross": percent(sum.CrossZone), "low": percent(sum.CrossZoneLow), "high": percent(sum.CrossZoneHigh),
	}
}

func allText(d insight.Diagnosis) string {
	texts := []string{d.Summary}
	for _, f := range d.Facts {
		texts = append(texts, f.Text)
	}
	for _, a := range d.Advice {
		texts = append(texts, a.Text, a.Command)
		for _, s := range a.Settings {
			texts = append(texts, s.Name+"="+s.Value)
		}
	}
	return strings.Join(texts, " ")
}

// show writes durations in seconds, and a bound as < or >.
func show[T any](f cluster.Figure[T]) string {
	if !f.Known() {
		return "unknown"
	}
	bound := [...]string{cluster.Exact: "", cluster.AtMost: "<", cluster.AtLeast: ">", cluster.Estimate: "~"}[f.Bound]
	if d, ok := any(f.Value).(time.Duration); ok {
		return fmt.Sprint(bound, d.Round(time.Second).Seconds())
	}
	return fmt.Sprintf("%s%v", bound, f.Value)
}
