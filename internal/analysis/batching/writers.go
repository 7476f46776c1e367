package batching

import (
	"strings"

	"github.com/rackpulse/rackpulse/internal/analysis/whatif"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// topicProblems holds the topics' problems, by the topic's name as client metrics write it.
type topicProblems map[string][]*topicProblem

type topicProblem struct {
	insight.BatchProblem
	topic *insight.Topic
	// batches sums up those that show the problem. It is nil until a client needs it.
	batches *summary
	ofAll   bool // no other batches were sampled
}

// metricName returns a topic's name as client metrics write it.
func metricName(topic string) string { return strings.ReplaceAll(topic, ".", "_") }

func problemsByTopic(topics []insight.Topic) topicProblems {
	byTopic := topicProblems{}
	for i := range topics {
		for _, p := range topics[i].Batching.Problems {
			name := metricName(topics[i].Name)
			byTopic[name] = append(byTopic[name], &topicProblem{BatchProblem: p, topic: &topics[i]})
		}
	}
	return byTopic
}

// appendOf adds to a client's own problems those of its topics that are the client's, one for
// each cause. It leaves out any that the client's own metrics have already explained.
func (tp topicProblems) appendOf(problems []insight.BatchProblem, client *cluster.Client) []insight.BatchProblem {
	synchronous := hasCause(problems, insight.SynchronousSend)
	for _, name := range client.Topics {
		for _, p := range tp[name] {
			if hasCause(problems, p.Cause) || synchronous && p.Cause == insight.NoLinger {
				continue
			}
			if reason, ok := p.belongsTo(client); ok {
				own := p.BatchProblem
				own.Facts = append([]insight.Fact{inferred("This is from the batches of %s. %s", p.topic.Name, reason)}, own.Facts...)
				problems = append(problems, own)
			}
		}
	}
	return problems
}

// belongsTo reports whether a problem is a client's, and why. A batch does not name its client,
// so the client's metrics must match, or else every producer of the topic must have the problem.
func (p *topicProblem) belongsTo(client *cluster.Client) (reason string, ok bool) {
	if p.batches == nil {
		sample := p.topic.Batching.Sample
		shown := func(id int64) bool { return shownBy(&p.BatchProblem, id) }
		p.batches = summarize(whatif.Where(sample, shown))
		p.ofAll = len(sample.Runs) > 0 && len(whatif.Where(sample, func(id int64) bool { return !shown(id) }).Runs) == 0
	}
	if p.Cause == insight.NoCompression && p.topic.Batching.Sample.BrokerCodec {
		return "", false // the topic's setting is the cause
	}
	// A client's metrics are averages over all its topics.
	if matches, known := p.matches(client).Get(); known && len(client.Topics) == 1 {
		return "This client's own metrics match them.", matches
	}
	return "This client writes to that topic, and every sampled producer has the problem.", p.ofAll
}

func (p *topicProblem) matches(client *cluster.Client) cluster.Maybe[bool] {
	const factor, uncompressedRatio = 2, 0.99
	similar := func(own, sampled float64) cluster.Maybe[bool] {
		return cluster.Some(own <= factor*sampled && sampled <= factor*own)
	}
	switch batches := p.batches.weighted(); {
	case p.Cause == insight.NoCompression:
		return cluster.Maybe[bool]{Value: client.CompressionRatio.Value >= uncompressedRatio, Known: client.CompressionRatio.Known}
	case batches.Batches == 0:
	case client.RecordsPerBatch.Known:
		return similar(client.RecordsPerBatch.Value, batches.Records/batches.Batches)
	case client.BatchBytesAvg.Known && !p.topic.Batching.Sample.BrokerCodec:
		return similar(client.BatchBytesAvg.Value, batches.Bytes/batches.Batches)
	}
	return cluster.Maybe[bool]{}
}
