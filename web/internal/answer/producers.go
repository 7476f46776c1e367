package answer

import (
	"cmp"
	"fmt"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/spell"
	"github.com/rackpulse/rackpulse/web/internal/tone"
)

// ClientName is a client's id, which some exporters leave out.
func ClientName(c *cluster.Client) string { return cmp.Or(c.ID, "(no client id)") }

// Producers says whether any producer's own metrics show a problem.
func Producers(c *insight.Cluster) Answer {
	var troubled, silent int
	worst := tone.Plain
	for i := range c.Producers {
		p := &c.Producers[i]
		if t := ToneOfProblems(c.ProblemsOf(p)); t != tone.Plain {
			troubled, worst = troubled+1, max(worst, t)
		}
		if !p.BufferUsed.Known && !p.BufferWaitRatio.Known {
			silent++
		}
	}
	total := len(c.Producers)
	detail := "Only producers whose metrics are scraped or pushed are listed."
	if silent > 0 {
		detail += fmt.Sprintf(" %s nothing of a send buffer.", spell.Int(silent)+spell.Verb(silent, " says", " say"))
	}
	switch {
	case total == 0:
		return Answer{tone.Unknown, "No producer's own metrics are read", "Kafka keeps no list of producers. Batching shows what their batches reveal."}
	case troubled > 0:
		return Answer{worst, spell.Part(troubled, total, "producer", "shows", "show") + " a problem in sending", detail}
	}
	return Answer{tone.Plain, human.Count(total, "producer") + spell.Verb(total, " reports its", " report their") + " own metrics", detail}
}

// Producer sums up how one producer is sending.
func Producer(c *cluster.Client, problems []insight.BatchProblem) Answer {
	a := Answer{Tone: ToneOfProblems(problems), Text: spell.Name(ClientName(c)), Detail: "It does not report the size of its batches."}
	if size, known := c.BatchBytesAvg.Get(); known {
		a.Detail = "It sends batches of " + human.Bytes(size) + " on average."
	}
	return a
}

// ToneOfCause tells what can block or corrupt from what only wastes.
func ToneOfCause(cause insight.BatchCause) tone.Tone {
	if cause == insight.FullBuffer || cause == insight.UnsafeRetries {
		return tone.Warning
	}
	return tone.Notice
}

// ToneOfProblems is that of the worst cause, and plain if there is none.
func ToneOfProblems(problems []insight.BatchProblem) (worst tone.Tone) {
	for i := range problems {
		worst = max(worst, ToneOfCause(problems[i].Cause))
	}
	return worst
}
