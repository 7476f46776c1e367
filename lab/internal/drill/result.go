package drill

import (
	"fmt"
	"time"
)

// Result is the score of a run.
type Result struct {
	Scorecards    []Scorecard
	NotApplicable map[Cell]string // with the reason
}

// Scorecard holds one watcher's outcomes. All cards of a result list the same cells
// in the same order.
type Scorecard struct {
	Metrics  bool // whether it scraped the Java clients
	Outcomes []Outcome
	Healthy  []HealthyOutcome
	Watched  time.Duration // how long the healthy groups were watched
}

// Name returns "with metrics" or "without metrics".
func (s Scorecard) Name() string { return watcherName(s.Metrics) }

func (s Scorecard) right() int {
	n := 0
	for _, o := range s.Outcomes {
		if o.Right() {
			n++
		}
	}
	return n
}

func (s Scorecard) target() int {
	if s.Metrics {
		return targetWithMetrics
	}
	return targetWithoutMetrics
}

// Missed describes each target that the run fell short of.
func (r Result) Missed() []string {
	var missed []string
	for _, card := range r.Scorecards {
		if right, all := card.right(), len(card.Outcomes); 100*right < card.target()*all {
			missed = append(missed, fmt.Sprintf("%s, %d of %d cells are right, under %d%%", card.Name(), right, all, card.target()))
		}
		for _, outcome := range card.Healthy {
			if len(outcome.Alarms) > 0 {
				missed = append(missed, fmt.Sprintf("%s, %s raised an alarm", card.Name(), outcome.Group))
			} else if outcome.HealthyOrIdle == 0 {
				missed = append(missed, fmt.Sprintf("%s, %s was never healthy or idle", card.Name(), outcome.Group))
			}
		}
	}
	return missed
}
