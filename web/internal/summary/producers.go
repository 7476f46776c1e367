package summary

import (
	"cmp"
	"fmt"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
)

// ClientName is a client's id, which some exporters leave out.
func ClientName(c *cluster.Client) string { return cmp.Or(c.ID, "(no client id)") }

// Producers says whether any producer that reports its own metrics has a problem.
func Producers(c *insight.Cluster) Answer {
	var troubled, silent int
	worst := format.Plain
	for i := range c.Producers {
		p := &c.Producers[i]
		if status := ProblemsStatus(c.ProblemsOf(p)); status != format.Plain {
			troubled, worst = troubled+1, max(worst, status)
		}
		if !p.BufferUsed.Known && !p.BufferWaitRatio.Known {
			silent++
		}
	}
	total := len(c.Producers)
	detail := "Only producers whose metrics are scraped or pushed are listed."
	if silent > 0 {
		detail += fmt.Sprintf(" %s no send buffer metrics.", format.Int(silent)+format.Verb(silent, " reports", " report"))
	}
	switch {
	case total == 0:
		return Answer{format.Unknown, "No producer metrics are collected", "Kafka keeps no list of producers. The Batching page shows what can be learned from their batches."}
	case troubled > 0:
		return Answer{worst, format.Part(troubled, total, "producer", "shows", "show") + " a problem in sending", detail}
	}
	return Answer{format.Plain, human.Count(total, "producer") + format.Verb(total, " reports its", " report their") + " own metrics", detail}
}

// Producer sums up how one producer is sending.
func Producer(c *cluster.Client, problems []insight.BatchProblem) Answer {
	a := Answer{Status: ProblemsStatus(problems), Text: format.Name(ClientName(c)), Detail: "It does not report the size of its batches."}
	if size, known := c.BatchBytesAvg.Get(); known {
		a.Detail = "It sends batches of " + human.Bytes(size) + " on average."
	}
	return a
}

// CauseStatus is Warning for a cause that can block sends or corrupt data, and Notice
// for one that only wastes.
func CauseStatus(cause insight.BatchCause) format.Status {
	if cause == insight.FullBuffer || cause == insight.UnsafeRetries || cause == insight.AtQuota {
		return format.Warning
	}
	return format.Notice
}

// ProblemsStatus is the status of the worst cause, or Plain if there is none.
func ProblemsStatus(problems []insight.BatchProblem) (worst format.Status) {
	for i := range problems {
		worst = max(worst, CauseStatus(problems[i].Cause))
	}
	return worst
}
