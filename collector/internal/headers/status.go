package headers

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
)

// maxNamedTopics is the most denied topics that a status names.
const maxNamedTopics = 3

var statusOff = cluster.SourceStatus{
	Source: cluster.SourceBatchHeaders,
	State:  cluster.SourceOff,
	Detail: "Batch headers are not sampled, so batching and the age of unread records are unknown.",
	Remedy: "Set sampling.enabled to true.",
}

func (p *pass) status() cluster.SourceStatus {
	var batches int
	for _, run := range p.snap.Batches {
		batches += len(run.Batches)
	}
	var denied []string
	var readable bool
	for name, t := range p.topics {
		if t.denied {
			denied = append(denied, name)
		} else if t.sampled {
			readable = true
		}
	}

	status := cluster.SourceStatus{Source: cluster.SourceBatchHeaders, State: cluster.SourceOK}
	status.Detail = fmt.Sprintf("Sampled %s, reading %s.", human.Count(batches, "batch header"), human.Bytes(float64(p.brokers.Bytes)))
	if p.budget.left < 0 && p.brokers.Bytes == 0 {
		status.Detail = "Sampling is paused for now, because an earlier read went over the sampling budget."
	}
	if p.paused() {
		status.Detail = "Sampling is paused, to stay within Rackpulse's quota."
	}
	if p.brokers.Failures > 0 {
		status.State = cluster.SourcePartial
		status.Detail += fmt.Sprintf(" %s failed, such as %s.", human.Count(p.brokers.Failures, "read"), p.brokers.FirstFailure)
	}
	if len(denied) > 0 {
		status.State = cluster.SourcePartial
		status.Detail += fmt.Sprintf(" Read is denied on %s (%s).", human.Count(len(denied), "topic"), listSome(denied))
		status.Remedy = "Grant the Read ACL on those topics (kafka-acls --add --operation Read --topic NAME). " +
			"That ACL also gives access to their records. Rackpulse looks only at batch headers, unless sampling.compression.enabled is set."
	}
	if status.State == cluster.SourcePartial && !p.answered && !readable {
		status.State = cluster.SourceFailed
	}
	return status
}

func listSome(names []string) string {
	slices.Sort(names)
	if len(names) > maxNamedTopics {
		names = append(names[:maxNamedTopics], "…")
	}
	return strings.Join(names, ", ")
}
