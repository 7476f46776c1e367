package drill

import (
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/lab/internal/clients"
	"github.com/rackpulse/rackpulse/lab/internal/product"
)

// heldFault is in place at 0 and healed at 200 s.
func heldFault(fault Fault, kind clients.Kind) injection {
	in := injectionOf(fault)
	in.Client, in.partition, in.healed = kind, 1, at(200)
	return in
}

// pollsShowing returns a poll every 10 s from -20 s to 240 s. Each shows the latest of
// the changes, which are keyed by second, and healthy before the first.
func pollsShowing(changes map[int]product.Group) []poll {
	var polls []poll
	shown := healthy
	for second := -20; second <= 240; second += 10 {
		if next, changed := changes[second]; changed {
			shown = next
		}
		polls = append(polls, pollAt(second, shown))
	}
	return polls
}

func TestACauseMustBeNamedInTimeAndStayNamed(t *testing.T) {
	type shows = map[int]product.Group
	survivor := groupWith("heartbeat-lost", "warning", product.Trouble{Host: "127.0.0.1"})
	unknown := groupWith("unknown", "none", product.Trouble{})

	// The deadline is 75 s, so the collections from 70 s to 200 s are due.
	for _, test := range []struct {
		name      string
		shows     shows
		right     bool
		green     int
		wrong     map[string]int
		recovered bool
	}{
		{"in time", shows{70: crashed, 210: healthy}, true, 0, nil, true},
		{"never recovers", shows{70: crashed}, true, 0, nil, false},
		{"wrong only before the deadline", shows{30: crashed, 40: unknown, 50: crashed}, true, 0, nil, false},
		{"one collection late", shows{80: crashed}, false, 0, map[string]int{"healthy": 1}, false},
		{"forgotten", shows{50: crashed, 170: healthy}, false, 4, map[string]int{"healthy": 4}, true},
		{"lost for one collection", shows{50: crashed, 120: unknown, 130: crashed}, false, 0, map[string]int{"unknown": 1}, false},
		{"lost at the last collection", shows{50: crashed, 200: unknown}, false, 0, map[string]int{"unknown": 1}, false},
		{"the other member", shows{50: survivor}, false, 0, map[string]int{flawed: 14}, false},
		{"never noticed", nil, false, 13, map[string]int{"healthy": 14}, true},
	} {
		t.Run(test.name, func(t *testing.T) {
			o := heldFault(Kill, clients.JavaClassic).scoreDefaults(pollsShowing(test.shows), false)
			if o.Right() != test.right || o.Green != test.green || !maps.Equal(o.Wrong, test.wrong) || o.Due != 14 || o.Recovered != test.recovered {
				t.Errorf("right is %t: %+v", o.Right(), o)
			}
		})
	}
	if o := heldFault(Kill, clients.JavaClassic).scoreDefaults(nil, false); o.Right() || !o.Scored() {
		t.Errorf("a group that was never polled must be wrong: %+v", o)
	}
}

func TestWhatAVerdictMustName(t *testing.T) {
	record := func(partition int32, offset int64) product.Group {
		return stalledAt(product.Known(partition), product.Known(offset))
	}
	onVictim := func(verdict string) product.Group {
		return groupWith(verdict, "warning", product.Trouble{Host: victimHostAddr})
	}
	saying := func(summary string) product.Group {
		g := record(1, 40)
		g.Summary = summary
		return g
	}
	for _, test := range []struct {
		name           string
		cell           Cell
		metrics, right bool
		shown          product.Group
	}{
		{"the poison record", Cell{Poison, clients.KafkaJS}, false, true, record(1, 40)},
		{"another partition", Cell{Poison, clients.KafkaJS}, false, false, record(0, 40)},
		{"past the record", Cell{Poison, clients.KafkaJS}, false, false, record(1, 41)},
		{"long before the record", Cell{Poison, clients.KafkaJS}, false, false, record(1, 37)},
		{"committed before it is handled", Cell{Poison, clients.KafkaGo}, false, true, record(1, 41)},
		{"the last commit of Streams", Cell{Poison, clients.Streams}, false, true, record(1, 10)},
		{"a cause with the same trace", Cell{Poison, clients.Streams}, false, true, onVictim("slow-poll")},
		{"that cause, on no member", Cell{Poison, clients.Streams}, false, false, groupWith("slow-poll", "warning", product.Trouble{})},
		{"a cause with another trace", Cell{Poison, clients.KafkaJS}, false, false, onVictim("slow-poll")},
		{"the failed task", Cell{FailedTask, clients.ConnectSink}, true, true, saying("Task 0 is FAILED: lab.FaultInjector$InjectedException")},
		{"no exception", Cell{FailedTask, clients.ConnectSink}, true, false, saying("Task 0 is FAILED")},
		{"no members, with the REST API", Cell{FailedTask, clients.ConnectSink}, true, false, onVictim("no-members")},
		{"no members, without it", Cell{FailedTask, clients.ConnectSink}, false, true, onVictim("no-members")},
		{"a stall that blames the consumer", Cell{OpenTransaction, clients.Librdkafka}, false, false, record(1, 40)},
	} {
		o := heldFault(test.cell.Fault, test.cell.Client).scoreDefaults(pollsShowing(map[int]product.Group{10: test.shown}), test.metrics)
		if o.Right() != test.right {
			t.Errorf("%s: right is %t: %+v", test.name, o.Right(), o)
		}
	}

	polls := pollsShowing(map[int]product.Group{10: record(1, 40)})
	for i := range polls {
		polls[i].findings = []product.Finding{{Cause: "open-transaction", Groups: []string{"g"}}}
	}
	if o := heldFault(OpenTransaction, clients.Librdkafka).scoreDefaults(polls, false); !o.Right() {
		t.Errorf("a stall under the transaction's finding: %+v", o)
	}
}

func TestAConnectTaskIsToldByName(t *testing.T) {
	running := healthy
	running.Members = []product.Member{{Name: "task 0", ClientID: "sink-0"}, {Name: "task 1", ClientID: "sink-1"}}
	in := heldFault(Kill, clients.ConnectSink)
	in.clientID = "sink-0"
	for member, right := range map[string]bool{"task 0": true, "sink-0": true, "task 1": false, "": false} {
		lost := groupWith("heartbeat-lost", "warning", product.Trouble{Member: member, Host: victimHostAddr})
		if o := in.scoreDefaults(pollsShowing(map[int]product.Group{-10: running, 50: lost}), false); o.Right() != right {
			t.Errorf("%q: right is %t: %+v", member, o.Right(), o)
		}
	}
}

func TestCellsThatAreNotScoredStillCountGreen(t *testing.T) {
	polls := pollsShowing(nil)
	hung := heldFault(HungHandler, clients.JavaAssigned) // due at 60 s
	if o := hung.scoreDefaults(polls, false); o.Scored() || o.Green != 14 {
		t.Errorf("without metrics: %+v", o)
	}
	if o := hung.scoreDefaults(polls, true); !o.Scored() || o.Right() {
		t.Errorf("with metrics: %+v", o)
	}
	// Its eviction is due at 330 s, and a stall at 65 s.
	if o := heldFault(HungHandler, clients.Librdkafka).scoreDefaults(polls, false); o.Scored() || o.Green != 0 || o.EarlyGreen != 14 {
		t.Errorf("healed before its deadline: %+v", o)
	}
}

func TestDefaultsTargets(t *testing.T) {
	card := func(right int, change func(*DefaultsScorecard)) DefaultsScorecard {
		c := DefaultsScorecard{Outcomes: make([]DefaultsOutcome, 20), Healthy: make([]HealthyOutcome, 1)}
		for i := range c.Outcomes {
			c.Outcomes[i].Healed = time.Minute
		}
		for i := range right {
			c.Outcomes[i].Named = 1
		}
		if change != nil {
			change(&c)
		}
		return c
	}
	alarm := map[string]int{"stalled": 1}
	for name, test := range map[string]struct {
		card   DefaultsScorecard
		missed bool
	}{
		"95%":                     {card(19, nil), false},
		"90%":                     {card(18, nil), true},
		"two cells unseen":        {card(18, func(c *DefaultsScorecard) { c.Outcomes[18].Unseen, c.Outcomes[19].Unseen = true, true }), false},
		"a green":                 {card(19, func(c *DefaultsScorecard) { c.Outcomes[19].Green = 1 }), true},
		"an alarm":                {card(20, func(c *DefaultsScorecard) { c.Healthy[0].Alarms = alarm }), true},
		"an alarm before a fault": {card(20, func(c *DefaultsScorecard) { c.Outcomes[0].Before.Alarms = alarm }), true},
		"a group never green":     {card(20, func(c *DefaultsScorecard) { c.NeverGreen = []string{"g"} }), true},
	} {
		result := DefaultsResult{Scorecards: []DefaultsScorecard{test.card}}
		if len(result.Missed()) > 0 != test.missed || strings.Contains(result.Report(), "Target missed") != test.missed {
			t.Errorf("%s: missed %q", name, result.Missed())
		}
	}
}

func TestEveryDefaultsCellIsDueWellBeforeItIsHealed(t *testing.T) {
	for _, fault := range DefaultsFaults() {
		if spec := defaultsFaultSpec(fault); spec.inject == nil || spec.heal == nil {
			t.Errorf("%s cannot be injected and healed", fault)
		}
		for _, kind := range DefaultsKinds() {
			_, known := libraries[kind]
			e := Cell{fault, kind}.defaultsExpectation(false)
			if !known || e.verdict == "" || e.signal+defaultAllowance+time.Minute > FullTimeline.Hold {
				t.Errorf("%s in %s: %+v", fault, kind, e)
			}
		}
	}
}
