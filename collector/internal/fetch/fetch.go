package fetch

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// lastVersionByName is the newest Fetch that names its topics; later ones need ids.
const lastVersionByName = 12

// topicNameRequest limits a request to the versions that identify topics by name.
type topicNameRequest struct{ *kmsg.FetchRequest }

func (topicNameRequest) MaxVersion() int16 { return lastVersionByName }

// Isolation is a fetch's isolation level.
type Isolation int8

// The isolation levels. Both return the records of aborted transactions.
const (
	ReadUncommitted Isolation = iota // up to the high watermark
	ReadCommitted                    // up to the last stable offset
)

// Fetch makes one round of reads and returns their results in the same order. A
// partition may appear once. Each broker serves its earliest read first, and
// returns at most brokerBytes, or one batch if that is larger.
func (c *Cycle) Fetch(ctx context.Context, reads []Read, brokerBytes int32, isolation Isolation) []Result {
	return c.round(ctx, reads, func(ctx context.Context, broker kmsg.Requestor, results []*Result) error {
		req, names := c.fetchRequest(results, brokerBytes, isolation)
		raw, err := broker.Request(ctx, req)
		if err != nil {
			return err
		}
		resp := raw.(*kmsg.FetchResponse) // kgo decodes into req.ResponseKind()
		fillResults(results, resp, names)
		return kerr.ErrorForCode(resp.ErrorCode)
	})
}

// fetchRequest sets both the name and the id of each topic, because the version is
// chosen only when the request is sent. It also returns the names by id.
func (c *Cycle) fetchRequest(results []*Result, maxBytes int32, isolation Isolation) (kmsg.Request, map[[16]byte]string) {
	req := kmsg.NewPtrFetchRequest()
	req.MaxBytes, req.IsolationLevel = maxBytes, int8(isolation)
	names := map[[16]byte]string{}
	for _, subset := range byTopic(results) {
		topic := kmsg.NewFetchRequestTopic()
		topic.Topic = subset[0].Topic
		if id, ok := parseTopicID(c.snap.Topic(topic.Topic).ID); ok {
			topic.TopicID = id
			names[id] = topic.Topic
		}
		for _, r := range subset {
			p := kmsg.NewFetchRequestTopicPartition()
			p.Partition, p.FetchOffset, p.PartitionMaxBytes = r.Partition, r.Offset, r.MaxBytes
			topic.Partitions = append(topic.Partitions, p)
		}
		req.Topics = append(req.Topics, topic)
	}
	if len(names) < len(req.Topics) {
		return topicNameRequest{req}, nil
	}
	return req, names
}

func parseTopicID(text string) (id [16]byte, ok bool) {
	raw, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || len(raw) != len(id) {
		return id, false
	}
	return [16]byte(raw), [16]byte(raw) != id
}

func fillResults(results []*Result, resp *kmsg.FetchResponse, names map[[16]byte]string) {
	index := byPartition(results)
	for _, topic := range resp.Topics {
		if resp.Version > lastVersionByName {
			topic.Topic = names[topic.TopicID]
		}
		for i := range topic.Partitions {
			p := &topic.Partitions[i]
			r := index[cluster.TopicPartition{Topic: topic.Topic, Partition: p.Partition}]
			if r == nil {
				continue
			}
			r.Records, r.Start, r.End = p.RecordBatches, max(p.LogStartOffset, 0), p.HighWatermark
			r.Aborted, r.Err = p.AbortedTransactions, kerr.ErrorForCode(p.ErrorCode)
			if p.LastStableOffset >= 0 {
				r.LastStable = cluster.Some(p.LastStableOffset)
			}
			if r.Err == nil && p.PreferredReadReplica >= 0 && len(r.Records) == 0 {
				r.Err = fmt.Errorf("the leader's replica selector sends readers to broker %d", p.PreferredReadReplica)
			}
		}
	}
}

// Denied reports whether the principal lacks an ACL for the topic.
func (r *Result) Denied() bool { return errors.Is(r.Err, kerr.TopicAuthorizationFailed) }

// latest is the ListOffsets timestamp that requests the high watermark.
const latest = -1

// Ends runs one round of ListOffsets, which sets each result's End.
func (c *Cycle) Ends(ctx context.Context, partitions []cluster.TopicPartition) []Result {
	reads := make([]Read, len(partitions))
	for i, tp := range partitions {
		reads[i].TopicPartition = tp
	}
	return c.round(ctx, reads, listEnds)
}

func listEnds(ctx context.Context, broker kmsg.Requestor, results []*Result) error {
	req := kmsg.NewPtrListOffsetsRequest()
	for _, subset := range byTopic(results) {
		topic := kmsg.NewListOffsetsRequestTopic()
		topic.Topic = subset[0].Topic
		for _, r := range subset {
			p := kmsg.NewListOffsetsRequestTopicPartition()
			p.Partition, p.Timestamp = r.Partition, latest
			topic.Partitions = append(topic.Partitions, p)
		}
		req.Topics = append(req.Topics, topic)
	}
	resp, err := req.RequestWith(ctx, broker)
	if err != nil {
		return err
	}
	index := byPartition(results)
	for _, topic := range resp.Topics {
		for _, p := range topic.Partitions {
			if r := index[cluster.TopicPartition{Topic: topic.Topic, Partition: p.Partition}]; r != nil {
				r.End, r.Err = p.Offset, kerr.ErrorForCode(p.ErrorCode)
			}
		}
	}
	return nil
}
