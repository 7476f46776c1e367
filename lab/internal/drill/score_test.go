package drill

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/lab/internal/clients"
	"github.com/rackpulse/rackpulse/lab/internal/product"
)

const victimHostAddr = "127.100.0.7"

func at(second int) time.Time { return time.Unix(1_000_000+int64(second), 0) }

func injectionOf(fault Fault) injection {
	return injection{
		Cell: Cell{fault, clients.JavaClassic}, group: "g", injected: at(0), inPlace: at(0),
		host: victimHostAddr, topic: "t", offset: 40, healthyGroups: []string{"healthy-group"},
	}
}

func groupWith(verdict, severity string, trouble product.Trouble) product.Group {
	var g product.Group
	g.Verdict, g.Severity, g.Trouble = verdict, severity, trouble
	return g
}

func pollAt(second int, g product.Group, findings ...product.Finding) poll {
	return poll{at: at(second), groups: map[string]product.Group{"g": g}, findings: findings}
}

var (
	healthy = groupWith("healthy", "none", product.Trouble{})
	crashed = groupWith("heartbeat-lost", "warning", product.Trouble{Host: victimHostAddr})
)

func stalledAt(partition product.Maybe[int32], offset product.Maybe[int64]) product.Group {
	return groupWith("stalled", "critical", product.Trouble{Topic: "t", Partition: partition, Offset: offset})
}

func TestGrades(t *testing.T) {
	faulty, offset := product.Known[int32](faultyPartition), product.Known[int64]
	down := product.Finding{ID: "1", Cause: brokerDown, Broker: product.Known[int32](lostBroker)}
	otherDown := product.Finding{ID: "2", Cause: brokerDown, Broker: product.Known[int32](1)}
	separate := product.Finding{ID: "3", Cause: "stalled", Groups: []string{"healthy-group"}}
	unrelated := product.Finding{ID: "4", Cause: "stalled", Groups: []string{"another client's"}}
	uncovered := groupWith("stalled", "critical", product.Trouble{})
	covered := uncovered
	covered.FindingID = down.ID

	for _, test := range []struct {
		name         string
		fault        Fault
		polls        []poll
		grade, given string
	}{
		{"on the deadline", Kill, []poll{pollAt(20, healthy), pollAt(25, crashed)}, "right", "heartbeat-lost"},
		{"gone by the deadline", Kill, []poll{pollAt(15, crashed), pollAt(20, healthy)}, "right", "heartbeat-lost"},
		{"after the deadline", Kill, []poll{pollAt(21, healthy), pollAt(26, crashed)}, "LATE", "healthy"},
		{"before the fault", Kill, []poll{pollAt(-1, crashed), pollAt(4, healthy)}, "WRONG", "healthy"},
		{"never polled", Kill, nil, "WRONG", absent},
		{"another host", Kill, []poll{pollAt(15, groupWith("heartbeat-lost", "warning", product.Trouble{Host: "x"}))}, "WRONG", flawed},

		{"the poison record", Poison, []poll{pollAt(40, stalledAt(faulty, offset(40)))}, "right", "stalled"},
		{"just before it", Poison, []poll{pollAt(40, stalledAt(faulty, offset(38)))}, "right", "stalled"},
		{"long before it", Poison, []poll{pollAt(40, stalledAt(faulty, offset(37)))}, "WRONG", flawed},
		{"past it", Poison, []poll{pollAt(40, stalledAt(faulty, offset(41)))}, "WRONG", flawed},
		{"no offset", Poison, []poll{pollAt(40, stalledAt(faulty, product.Maybe[int64]{}))}, "WRONG", flawed},
		{"a pause needs no offset", Paused, []poll{pollAt(40, stalledAt(faulty, product.Maybe[int64]{}))}, "right", "stalled"},
		{"another partition", Paused, []poll{pollAt(40, stalledAt(product.Known[int32](0), offset(40)))}, "WRONG", flawed},

		{"one finding covers the group", BrokerLoss, []poll{pollAt(5, healthy, down, unrelated), pollAt(40, covered, down)}, "right", brokerDown},
		{"no finding", BrokerLoss, []poll{pollAt(5, healthy)}, "WRONG", "healthy"},
		{"another broker", BrokerLoss, []poll{pollAt(5, healthy, otherDown)}, "WRONG", flawed},
		{"two brokers", BrokerLoss, []poll{pollAt(5, healthy, down, otherDown)}, "WRONG", flawed},
		{"a later separate finding", BrokerLoss, []poll{pollAt(5, healthy, down), pollAt(40, healthy, down, separate)}, "WRONG", flawed},
		{"trouble that is not covered", BrokerLoss, []poll{pollAt(5, uncovered, down)}, "WRONG", flawed},
	} {
		t.Run(test.name, func(t *testing.T) {
			if o := injectionOf(test.fault).score(test.polls); o.grade() != test.grade || o.matrixColumn() != test.given {
				t.Errorf("%s under %s, want %s under %s: %+v", o.grade(), o.matrixColumn(), test.grade, test.given, o)
			}
		})
	}
}

func TestOutcomeRecordsOtherVerdicts(t *testing.T) {
	loop := injectionOf(CrashLoop)
	loop.inPlace = at(30)
	o := loop.score([]poll{
		pollAt(5, groupWith("stalled", "notice", product.Trouble{})),
		pollAt(15, crashed), // before the third kill, so it does not count
		pollAt(25, groupWith("rebalancing", "warning", product.Trouble{})),
		pollAt(45, crashed),
		pollAt(55, groupWith("rebalancing", "critical", product.Trouble{})),
		pollAt(60, groupWith("no-members", "critical", product.Trouble{})),
	})
	if !o.Right() || o.After != 45*time.Second || o.Deadline != 55*time.Second {
		t.Errorf("got %+v, want right after 45 s of 55 s", o)
	}
	if o.AtDeadline != "rebalancing" || !slices.Equal(o.OtherAlarms, []string{"rebalancing"}) {
		t.Errorf("got %+v, want rebalancing at the deadline and as the only other alarm", o)
	}
}

func TestScoreIsFinalAfterTheDeadline(t *testing.T) {
	kill, found := injectionOf(Kill), []poll{pollAt(15, crashed)}
	if kill.isFinal(found, at(20), time.Minute) || !kill.isFinal(found, at(26), time.Minute) {
		t.Error("a found cell must be final at its deadline")
	}
	if kill.isFinal(nil, at(80), time.Minute) || !kill.isFinal(nil, at(86), time.Minute) {
		t.Error("a missed cell must be final after the extra wait")
	}
}

func TestHealthyGroupsCountAlarmsApartFromOtherVerdicts(t *testing.T) {
	outcome := scoreHealthy("g", []poll{
		{at: at(0)},
		pollAt(5, healthy),
		pollAt(10, groupWith("idle", "none", product.Trouble{})),
		pollAt(15, groupWith("rebalancing", "notice", product.Trouble{})),
		pollAt(20, groupWith("healthy", "warning", product.Trouble{})),
	})
	if outcome.HealthyOrIdle != 2 || !maps.Equal(outcome.Alarms, map[string]int{"healthy": 1}) ||
		!maps.Equal(outcome.OtherVerdicts, map[string]int{absent: 1, "rebalancing": 1}) {
		t.Errorf("got %+v", outcome)
	}
}

func TestTargets(t *testing.T) {
	card := func(metrics bool, right int, healthy ...HealthyOutcome) Scorecard {
		outcomes := make([]Outcome, 20)
		for i := range right {
			outcomes[i].Found = true
		}
		return Scorecard{Metrics: metrics, Outcomes: outcomes, Healthy: healthy}
	}
	for name, test := range map[string]struct {
		card   Scorecard
		missed bool
	}{
		"95% with metrics":    {card(true, 19), false},
		"90% with metrics":    {card(true, 18), true},
		"85% without":         {card(false, 17), false},
		"80% without":         {card(false, 16), true},
		"another verdict":     {card(true, 20, HealthyOutcome{HealthyOrIdle: 9, OtherVerdicts: map[string]int{"unknown": 1}}), false},
		"an alarm":            {card(true, 20, HealthyOutcome{HealthyOrIdle: 9, Alarms: map[string]int{"stalled": 1}}), true},
		"a group never shown": {card(true, 20, HealthyOutcome{OtherVerdicts: map[string]int{absent: 9}}), true},
	} {
		result := Result{Scorecards: []Scorecard{test.card}}
		if len(result.Missed()) > 0 != test.missed || strings.Contains(result.Report(), "Target missed") != test.missed {
			t.Errorf("%s: missed %q", name, result.Missed())
		}
	}
}

func TestEveryCellHasAnExpectationAndAnInjector(t *testing.T) {
	for _, fault := range Faults() {
		if faultSpec(fault).inject == nil {
			t.Errorf("%s has no injector", fault)
		}
		for _, kind := range clients.Kinds() {
			if cell := (Cell{fault, kind}); cell.expectation().verdict == "" {
				t.Errorf("%s has no expected verdict", cell)
			}
		}
	}
}
