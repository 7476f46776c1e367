package history_test

import (
	"testing"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
)

func TestEveryVerdictCanBeStored(t *testing.T) {
	for _, v := range insight.Verdicts {
		if v == insight.Unknown { // it has no sample
			continue
		}
		warning := history.EncodeVerdict(v, insight.Warning)
		if got := history.DecodeVerdict(float64(warning)); got != v {
			t.Errorf("%s is read as %q: add it to storedVerdicts", v, got)
		}
		if warning >= history.EncodeVerdict(insight.Stalled, insight.Critical) || warning <= history.EncodeVerdict(insight.LosingData, insight.Notice) {
			t.Errorf("%s does not sort by its severity", v)
		}
	}
	if got := history.DecodeVerdict(307); got != insight.NoMembers {
		t.Errorf("a stored sample of no-members is now read as %q", got)
	}
}
