package offsetslog

import (
	"fmt"
	"strings"

	"github.com/rackpulse/rackpulse/collector/internal/fetch"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
)

const (
	consequence = "Commit times are only as fine as the collection cycle, and classic members' timeouts are unknown."
	grant       = "the Read ACL on the topic " + topicName + " (kafka-acls --add --operation Read --topic " + topicName + ")."
)

var (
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

// passStats counts what happened in a pass.
type passStats struct {
	bytes, commits     int
	unknown, malformed int // records
	behind, restarted  int // partitions
	answered, denied   bool
	failure            error // the first
}

// succeeded counts a result, and reports whether it can be used.
func (t *passStats) succeeded(r *fetch.Result) bool {
	t.bytes += len(r.Records)
	t.denied = t.denied || r.Denied()
	if r.Err != nil {
		t.fail(r.TopicPartition, r.Err)
	}
	t.answered = t.answered || r.Err == nil
	return r.Err == nil
}

func (t *passStats) fail(tp cluster.TopicPartition, err error) {
	if t.failure == nil {
		t.failure = fmt.Errorf("%s: %w", tp.Label(), err)
	}
}

// classify returns a record's kind, counting those of unknown types.
func (t *passStats) classify(rec record) recordKind {
	kind, known := kindOf(rec.key)
	if !known {
		t.unknown++
	}
	return kind
}

// decoded reports whether err is nil, counting the record as malformed if not.
func (t *passStats) decoded(err error) bool {
	if err != nil {
		t.malformed++
	}
	return err == nil
}

func (p *pass) status() cluster.SourceStatus {
	status := cluster.SourceStatus{Source: cluster.SourceOffsetsTopic, State: cluster.SourceOK}
	status.Detail = fmt.Sprintf("Read %s in %s.", human.Count(p.commits, "commit"), human.Bytes(float64(p.bytes)))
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
	if p.failure != nil {
		status.Detail += " Could not read " + strings.TrimSuffix(p.failure.Error(), ".") + "."
	}
	switch {
	case !p.answered:
		status.State = cluster.SourceFailed
		status.Detail += " " + consequence
	case p.failure != nil || p.malformed+p.behind+p.restarted > 0:
		status.State = cluster.SourcePartial
	}
	return status
}
