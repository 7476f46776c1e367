package headroom_test

import (
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/headroom"
	"github.com/rackpulse/rackpulse/internal/clientlib"
	"github.com/rackpulse/rackpulse/internal/clientlib/advised"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
)

func seconds(n int) cluster.Figure[time.Duration] {
	return cluster.Measure(time.Duration(n)*time.Second, "")
}

// input is a member that reached value of a 20 s limit.
func input(kind insight.TimerKind, library cluster.Library, value int) headroom.Input {
	timer := insight.Timer{Limit: seconds(20)}
	return headroom.Input{
		Kind: kind, Worst: history.TimerCell{Reading: history.NewReading(seconds(value), seconds(20))},
		Group: &insight.Group{Type: cluster.ClassicGroup, Members: []insight.Member{{Name: "a", Library: library, Poll: timer, Heartbeat: timer}}},
	}
}

func TestOnlySettingsThatWereRunAreAdvised(t *testing.T) {
	for _, library := range append([]*clientlib.Library{clientlib.Of("")}, clientlib.All...) {
		for _, kind := range insight.TimerKinds {
			for _, step := range headroom.Advise(input(kind, library.ID, 18)) {
				for _, setting := range step.Settings {
					if library.ID == "" || !advised.WasRun(library.ID, setting) {
						t.Errorf("%q is advised %v", library.ID, setting)
					}
				}
			}
		}
	}
}

func TestAdvice(t *testing.T) {
	const heartbeat, poll = insight.HeartbeatTimer, insight.PollTimer
	with := func(in headroom.Input, change func(*headroom.Input)) headroom.Input { change(&in); return in }
	for name, c := range map[string]struct {
		in             headroom.Input
		says, settings string
	}{
		"room":                     {input(poll, cluster.Java, 9), "", ""},
		"two heartbeats a session": {input(heartbeat, cluster.Java, 11), "", ""},
		"a bound":                  {with(input(poll, cluster.Java, 19), func(in *headroom.Input) { in.Worst.Bound = cluster.AtMost }), "", ""},
		"a long poll":              {input(poll, cluster.Java, 18), "lower max.poll.records", "max.poll.interval.ms=40000"},
		"a hang":                   {input(poll, cluster.Librdkafka, 900), "Do less work between polls", ""},
		"an unknown library":       {input(poll, "", 18), "library is not known", ""},
		"a pause":                  {input(heartbeat, cluster.KafkaJS, 18), "call the heartbeat()", "sessionTimeout=45000heartbeatInterval=3000"},
		"KIP-848": {
			with(input(heartbeat, cluster.Java, 18), func(in *headroom.Input) { in.Group.Type = cluster.ConsumerGroup }), "group's consumer.session.timeout.ms", "",
		},
		"a killed process": {with(input(heartbeat, cluster.Java, 20), func(in *headroom.Input) { in.Killed = true }), "would not help", ""},
		"a limit that was raised": {
			with(input(poll, cluster.Java, 18), func(in *headroom.Input) { in.Group.Members[0].Poll.Limit = seconds(60) }), "now 60 s", "",
		},
	} {
		var says, settings string
		for _, step := range headroom.Advise(c.in) {
			says += step.Text
			for _, s := range step.Settings {
				settings += s.Name + "=" + s.Value
			}
		}
		if !strings.Contains(says, c.says) || (says == "") != (c.says == "") || settings != c.settings {
			t.Errorf("%s: got %q with %q", name, says, settings)
		}
	}
}
