package answer

import (
	"cmp"
	"fmt"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/web/internal/spell"
	"github.com/rackpulse/rackpulse/web/internal/tone"
)

// The shares of a send buffer, and of time spent waiting for it, that are trouble.
const (
	fullBuffer  = 0.9
	longWaiting = 0.01
)

// ShortOfBuffer reports whether a producer's sends wait for room, or soon will.
func ShortOfBuffer(c *cluster.Client) bool {
	return c.BufferUsed.Value >= fullBuffer || c.BufferWaitRatio.Value >= longWaiting
}

// ClientName is a client's id, which some exporters leave out.
func ClientName(c *cluster.Client) string { return cmp.Or(c.ID, "(no client id)") }

// Producers says whether any producer is short of buffer.
func Producers(producers []cluster.Client) Answer {
	var short, silent int
	for i := range producers {
		switch c := &producers[i]; {
		case ShortOfBuffer(c):
			short++
		case !c.BufferUsed.Known && !c.BufferWaitRatio.Known:
			silent++
		}
	}
	total := len(producers)
	detail := "Only producers whose metrics are scraped or pushed are listed."
	if silent > 0 {
		detail += fmt.Sprintf(" %s nothing of a send buffer.", spell.Int(silent)+spell.Verb(silent, " says", " say"))
	}
	switch {
	case total == 0:
		return Answer{tone.Unknown, "No producer's own metrics are read", "Kafka keeps no list of producers. Batching shows what their batches reveal."}
	case short > 0:
		return Answer{tone.Warning, spell.Part(short, total, "producer", "is", "are") + " short of send buffer", detail}
	}
	return Answer{tone.Plain, human.Count(total, "producer") + spell.Verb(total, " reports its", " report their") + " own metrics", detail}
}

// Producer sums up how one producer is sending.
func Producer(c *cluster.Client) Answer {
	a := Answer{Text: spell.Name(ClientName(c)), Detail: "It does not report the size of its batches."}
	if size, known := c.BatchBytesAvg.Get(); known {
		a.Detail = "It sends batches of " + human.Bytes(size) + " on average."
	}
	if ShortOfBuffer(c) {
		a.Tone = tone.Warning
		a.Detail = "It is short of send buffer: records are made faster than brokers take them. Check the brokers, then compress, or enlarge " + bufferSetting(c.Library) + ". " + a.Detail
	}
	return a
}

func bufferSetting(library cluster.Library) string {
	settings := map[cluster.Library]string{cluster.Java: "buffer.memory", cluster.Librdkafka: "queue.buffering.max.messages and queue.buffering.max.kbytes"}
	return cmp.Or(settings[library], "the buffer")
}
