package batching

import (
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/clientlib"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

const (
	// The shares of a send buffer, and of time spent waiting for it, that are trouble.
	fullBuffer  = 0.9
	longWaiting = 0.01
	// advisedBufferBytes is four times Java's default.
	advisedBufferBytes = 128 << 20
	// retryMemory is how long a retry counts against a producer.
	retryMemory = 15 * time.Minute
)

// Clients follows the producers that report their own metrics.
type Clients map[insight.ProducerKey]retries

type retries struct {
	Total int64
	Rose  time.Time // when Total was last seen to rise
}

// Diagnose returns the problems of c.Producers, once c.Topics is filled.
func (cs *Clients) Diagnose(c *insight.Cluster) map[insight.ProducerKey][]insight.BatchProblem {
	earlier := *cs
	*cs = make(Clients, len(earlier))
	problems := map[insight.ProducerKey][]insight.BatchProblem{}
	var unguarded map[string]string
	for i := range c.Producers {
		p := &c.Producers[i]
		key := insight.KeyOf(p)
		if ShortOfBuffer(p) {
			problems[key] = append(problems[key], fullBufferProblem(p))
		}
		if waitsForEach(p) {
			problems[key] = append(problems[key], synchronousProblem(p))
		}
		if !p.Retries.Known {
			continue
		}
		r, seen := earlier[key]
		if seen && p.Retries.Value > r.Total {
			r.Rose = c.At
		}
		r.Total = p.Retries.Value
		if (*cs)[key] = r; c.At.Sub(r.Rose) > retryMemory {
			continue
		}
		if unguarded == nil {
			unguarded = withoutIdempotence(c.Topics)
		}
		for _, topic := range p.Topics {
			if name := unguarded[topic]; name != "" {
				problems[key] = append(problems[key], unsafeRetriesProblem(p, name))
				break
			}
		}
	}
	return problems
}

// withoutIdempotence returns the topics in which no recent batch has a producer id,
// by their names as clients spell them. A producer id names no client, so one such
// batch leaves open who wrote the others.
func withoutIdempotence(topics []insight.Topic) map[string]string {
	names := map[string]string{}
	for i := range topics {
		if s := sumOf(topics[i].Batching.Sample); s.plain.Batches > 0 && s.plain.Idempotent == 0 {
			names[strings.ReplaceAll(topics[i].Name, ".", "_")] = topics[i].Name
		}
	}
	return names
}

// ShortOfBuffer reports whether a producer's sends wait for room, or soon will.
func ShortOfBuffer(p *cluster.Client) bool {
	return p.BufferUsed.Value >= fullBuffer || p.BufferWaitRatio.Value >= longWaiting
}

func fullBufferProblem(p *cluster.Client) insight.BatchProblem {
	var facts []insight.Fact
	if p.BufferUsed.Known {
		facts = append(facts, measured("Its send buffer is %s full.", human.Percent(p.BufferUsed.Value)))
	}
	if p.BufferWaitRatio.Known {
		facts = append(facts, measured("Sends wait for room %s of the time.", human.Percent(p.BufferWaitRatio.Value)))
	}
	if p.RequestLatencyAvg.Known {
		facts = append(facts, measured("A request takes %s.", human.Duration(p.RequestLatencyAvg.Value)))
	}
	larger := clientlib.ProducerChange{BufferBytes: advisedBufferBytes}
	return insight.BatchProblem{
		Cause: insight.FullBuffer, Summary: "The producer is short of send buffer, so its sends block or fail.", Facts: facts,
		Advice: []insight.Advice{
			{Text: "If requests are slow, look at the brokers first. With acks=all each waits for the slowest in-sync replica, " +
				"and max.in.flight.requests.per.connection caps how many overlap. Compression also makes room."},
			{Text: "A larger buffer rides out bursts, but not a producer that is always faster than its brokers. " +
				"Use these values only if they are above the present ones.", Settings: larger.JavaSettings()},
		},
		Snippets: larger.Snippets(),
	}
}

// waitsForEach applies Little's law: such a producer has one record under way
// nearly all the time, and never two.
func waitsForEach(p *cluster.Client) bool {
	underWay := p.RecordsPerSecond.Value * (p.QueueTimeAvg.Value + p.RequestLatencyAvg.Value).Seconds()
	return p.RecordsPerSecond.Value >= busyBatchesPerSecond && p.RecordsPerRequest.Value == 1 && underWay >= 0.7 && underWay <= 1.1
}

func synchronousProblem(p *cluster.Client) insight.BatchProblem {
	return insight.BatchProblem{
		Cause: insight.SynchronousSend, Summary: synchronousSummary,
		Facts: []insight.Fact{
			measured("Every request holds one record, which queues for %s and is answered in %s.",
				human.Duration(p.QueueTimeAvg.Value), human.Duration(p.RequestLatencyAvg.Value)),
			inferred("At %s records a second, each starts as the one before ends.", human.Number(p.RecordsPerSecond.Value)),
		},
		Advice: []insight.Advice{{Text: awaitAtTheEnd}},
	}
}

func unsafeRetriesProblem(p *cluster.Client, topic string) insight.BatchProblem {
	safe := clientlib.ProducerChange{Idempotent: true}
	return insight.BatchProblem{
		Cause: insight.UnsafeRetries, Summary: "The producer retries without idempotence, which can duplicate or reorder records.",
		Facts: []insight.Fact{
			measured("Its count of retries rose in the last %s, to %s.", human.Duration(retryMemory), human.Int(p.Retries.Value)),
			measured("It writes to %s, where no sampled batch has a producer id.", topic),
			unseen("Its acks, retries and max.in.flight.requests.per.connection cannot be seen."),
		},
		Advice: []insight.Advice{{
			Text: "Turn idempotence on. A request that outlasts request.timeout.ms may have been written, so its retry duplicates it; " +
				"and with several in flight, a retry lands after later records. Setting retries to 0 would lose records instead.",
			Settings: safe.JavaSettings(),
		}},
		Snippets: safe.Snippets(),
	}
}
