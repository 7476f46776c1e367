package history

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/insight"
)

// storedVerdicts numbers the verdicts. The numbers are stored, so a new verdict goes last.
var storedVerdicts = []insight.Verdict{
	"", insight.Idle, insight.Healthy, insight.Lagging, insight.OverLimit, insight.FallingBehind, insight.Rebalancing,
	insight.NoMembers, insight.Rewound, insight.Paused, insight.Stalled, insight.SlowPoll, insight.HeartbeatLost,
	insight.BadRollout, insight.LosingData,
}

const severityStep = 100

// EncodeVerdict returns a sample of GroupVerdict. A worse severity gives a greater sample,
// so the Max of a point is the worst verdict that the group had during it.
func EncodeVerdict(v insight.Verdict, severity insight.Severity) int64 {
	return int64(severity)*severityStep + int64(max(slices.Index(storedVerdicts, v), 0))
}

// DecodeVerdict returns the verdict in a sample of GroupVerdict. It is empty for one that
// this version does not know.
func DecodeVerdict(sample float64) insight.Verdict {
	if i := int(sample) % severityStep; i >= 0 && i < len(storedVerdicts) {
		return storedVerdicts[i]
	}
	return ""
}
