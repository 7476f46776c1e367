package batching

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/clientlib"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

const (
	// A producer is short of buffer if it uses this share of it, or waits this share of the time.
	fullBufferShare = 0.9
	longWaitShare   = 0.01
	// advisedBufferBytes is four times Java's default.
	advisedBufferBytes = 128 << 20
	// retryWindow is how long after a retry the producer is still reported.
	retryWindow = 15 * time.Minute
)

// Clients tracks the retries of producers that report their own metrics. Gob stores
// it by field name, so never rename an exported field in it.
type Clients map[insight.ProducerKey]retries

type retries struct {
	Total int64
	Rose  time.Time // when Total was last seen to rise
}

// Diagnose returns the problems of c.Producers. c.Topics must already be filled.
func (cs *Clients) Diagnose(c *insight.Cluster) map[insight.ProducerKey][]insight.BatchProblem {
	earlier := *cs
	*cs = make(Clients, len(earlier))
	problems := map[insight.ProducerKey][]insight.BatchProblem{}
	if len(c.Producers) == 0 {
		return problems
	}
	ofTopics := problemsByTopic(c.Topics)
	var nonIdempotent map[string]string
	for i := range c.Producers {
		p := &c.Producers[i]
		key := insight.KeyOf(p)
		if shortOfBuffer(p) {
			problems[key] = append(problems[key], fullBufferProblem(p))
		}
		if sendsSynchronously(p) {
			problems[key] = append(problems[key], synchronousProblem(p))
		}
		if all := ofTopics.appendOf(problems[key], p); len(all) > 0 {
			problems[key] = all
		}
		if !p.Retries.Known {
			continue
		}
		r, seen := earlier[key]
		if seen && p.Retries.Value > r.Total {
			r.Rose = c.At
		}
		r.Total = p.Retries.Value
		(*cs)[key] = r
		if c.At.Sub(r.Rose) > retryWindow {
			continue
		}
		if nonIdempotent == nil {
			nonIdempotent = withoutIdempotence(c.Topics)
		}
		for _, topic := range p.Topics {
			if name := nonIdempotent[topic]; name != "" {
				problems[key] = append(problems[key], unsafeRetriesProblem(p, name))
				break
			}
		}
	}
	for i := range c.Producers {
		own := problems[insight.KeyOf(&c.Producers[i])]
		for j := range own {
			own[j].Snippets = clientlib.OwnSnippet(own[j].Snippets, &c.Producers[i])
		}
	}
	return problems
}

// withoutIdempotence returns the names of the topics in which no recent batch has a
// producer id, keyed as client metrics write them. An id does not identify a client,
// so if any batch has one, it is unknown which client wrote the others.
func withoutIdempotence(topics []insight.Topic) map[string]string {
	names := map[string]string{}
	for i := range topics {
		if s := summarize(topics[i].Batching.Sample); s.counted.Batches > 0 && s.counted.Idempotent == 0 {
			names[metricName(topics[i].Name)] = topics[i].Name
		}
	}
	return names
}

// shortOfBuffer reports whether a producer's sends wait for buffer space, or soon will.
func shortOfBuffer(p *cluster.Client) bool {
	return p.BufferUsed.Value >= fullBufferShare || p.BufferWaitRatio.Value >= longWaitShare
}

func fullBufferProblem(p *cluster.Client) insight.BatchProblem {
	var facts []insight.Fact
	if p.BufferUsed.Known {
		facts = append(facts, measured("Its send buffer is %s full.", human.Percent(p.BufferUsed.Value)))
	}
	if p.BufferWaitRatio.Known {
		facts = append(facts, measured("Sends wait for buffer space %s of the time.", human.Percent(p.BufferWaitRatio.Value)))
	}
	if p.RequestLatencyAvg.Known {
		facts = append(facts, measured("A request takes %s.", human.Duration(p.RequestLatencyAvg.Value)))
	}
	larger := clientlib.ProducerChange{BufferBytes: advisedBufferBytes}
	return insight.BatchProblem{
		Cause: insight.FullBuffer, Summary: "The producer is short of send buffer, so its sends block or fail.", Facts: facts,
		Advice: []insight.Advice{
			{Text: "If requests are slow, look at the brokers first. With acks=all each waits for the slowest in-sync replica, " +
				"and the limit on requests in flight caps how many overlap. Compression also makes room."},
			{Text: "A larger buffer helps with bursts, but not with a producer that is always faster than its brokers. " +
				"Use these values only if they are above the present ones.", Settings: larger.JavaSettings()},
		},
		Snippets: larger.Snippets(),
	}
}

// sendsSynchronously applies Little's law: a producer that waits for each reply has
// one record in flight nearly all the time, and never two.
func sendsSynchronously(p *cluster.Client) bool {
	inFlight := p.RecordsPerSecond.Value * (p.QueueTimeAvg.Value + p.RequestLatencyAvg.Value).Seconds()
	return p.RecordsPerSecond.Value >= busyBatchesPerSecond && p.RecordsPerRequest.Value == 1 && inFlight >= 0.7 && inFlight <= 1.1
}

func synchronousProblem(p *cluster.Client) insight.BatchProblem {
	return insight.BatchProblem{
		Cause: insight.SynchronousSend, Summary: "The producer appears to wait for each record's reply before it sends the next.",
		Facts: []insight.Fact{
			measured("Every request holds one record, which queues for %s and is answered in %s.",
				human.Duration(p.QueueTimeAvg.Value), human.Duration(p.RequestLatencyAvg.Value)),
			inferred("At %s records a second, each request starts as the one before it ends.", human.Number(p.RecordsPerSecond.Value)),
		},
		Advice: []insight.Advice{{Text: sendAsyncAdvice + " Raising the linger will not help while the producer waits for each send."}},
	}
}

func unsafeRetriesProblem(p *cluster.Client, topic string) insight.BatchProblem {
	safe := clientlib.ProducerChange{Idempotent: true}
	return insight.BatchProblem{
		Cause: insight.UnsafeRetries, Summary: "The producer retries without idempotence, which can duplicate or reorder records.",
		Facts: []insight.Fact{
			measured("Its count of retries rose in the last %s, to %s.", human.Duration(retryWindow), human.Int(p.Retries.Value)),
			measured("It writes to %s, where no sampled batch has a producer id.", topic),
			unknown("Its settings for acks, retries and requests in flight cannot be seen."),
		},
		Advice: []insight.Advice{{
			Text: "Turn idempotence on. A request that times out may have been written, so its retry duplicates it; " +
				"and with several in flight, a retry lands after later records. Setting retries to 0 would lose records instead.",
			Settings: safe.JavaSettings(),
		}},
		Snippets: safe.Snippets(),
	}
}
