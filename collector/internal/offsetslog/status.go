package offsetslog

import (
	"fmt"

	"github.com/rackpulse/rackpulse/collector/internal/fetch"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
)

const (
	consequence = "Commit times are accurate only to the collection interval, and classic members' timeouts are unknown."
	grant       = "the Read ACL on the topic " + topicName + " (kafka-acls --add --operation Read --topic " + topicName + ")."
)

var (
	// StatusOff is the status when the user has turned this source off.
	StatusOff = cluster.SourceStatus{
		Source: cluster.SourceOffsetsTopic,
		State:  cluster.SourceOff,
		Detail: "The offsets topic is not read, so commit times and classic members' timeouts are unknown.",
		Remedy: "Set offsets_topic.enabled to true.",
	}
	statusAbsent = cluster.SourceStatus{
		Source: cluster.SourceOffsetsTopic,
		State:  cluster.SourceOff,
		Detail: "The cluster does not list " + topicName + ": it is hidden, or no group has needed it yet. " + consequence,
		Remedy: "If it is hidden, grant " + grant,
	}
	statusDenied = cluster.SourceStatus{
		Source: cluster.SourceOffsetsTopic,
		State:  cluster.SourceFailed,
		Detail: "Read is denied on " + topicName + ". " + consequence,
		Remedy: "Grant " + grant,
	}
)

// succeeded reports whether a result can be used, and records it for the status.
func (p *pass) succeeded(r *fetch.Result) bool {
	if r.Err != nil {
		p.denied = p.denied || r.Denied()
		p.brokers.Fail(r.TopicPartition, r.Err)
		return false
	}
	p.answered = true
	return true
}

func (p *pass) status() cluster.SourceStatus {
	status := cluster.SourceStatus{Source: cluster.SourceOffsetsTopic, State: cluster.SourceOK}
	status.Detail = fmt.Sprintf("Read %s in %s.", human.Count(p.commits, "commit"), human.Bytes(float64(p.brokers.Bytes)))
	note := func(count int, noun, sentence string) {
		if count > 0 {
			status.Detail += " " + fmt.Sprintf(sentence, human.Count(count, noun))
		}
	}
	note(len(p.searching()), "partition", "Still searching older records of %s for members' timeouts.")
	note(p.unknown, "record", "Skipped %s of unknown type.")
	note(p.malformed, "record", "Could not decode %s.")
	note(p.behind, "partition", "Reading is behind in %s.")
	note(p.restarted, "partition", "Skipping to the end of %s, which leaves a gap in commit times.")
	if p.brokers.Failures > 0 {
		status.Detail += " Could not read " + p.brokers.FirstFailure + "."
	}
	switch {
	case !p.answered:
		status.State = cluster.SourceFailed
		status.Detail += " " + consequence
	case p.brokers.Failures+p.malformed+p.behind+p.restarted > 0:
		status.State = cluster.SourcePartial
	}
	return status
}
