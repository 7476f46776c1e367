package api

import (
	"context"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/link"
)

type batchingResponse struct {
	age
	paging
	Topics []batching `json:"topics"`
}

type batching struct {
	Topic string `json:"topic"`
	URL   string `json:"url"`

	RecordsPerBatch           *float64 `json:"records_per_batch"`
	RecordsPerBatchEvidence   evidence `json:"records_per_batch_evidence"`
	BytesPerBatch             *float64 `json:"bytes_per_batch"`
	BytesPerBatchEvidence     evidence `json:"bytes_per_batch_evidence"`
	Codec                     *string  `json:"codec"`
	CodecEvidence             evidence `json:"codec_evidence"`
	SingleRecordShare         *float64 `json:"single_record_share"`
	SingleRecordShareEvidence evidence `json:"single_record_share_evidence"`
	HeaderShare               *float64 `json:"header_share"`
	HeaderShareEvidence       evidence `json:"header_share_evidence"`
	BatchesPerSecond          *float64 `json:"batches_per_second"`
	BatchesEvidence           evidence `json:"batches_evidence"`

	SampledBatches int        `json:"sampled_batches"`
	SampledAt      *time.Time `json:"sampled_at"`
	Advice         []advice   `json:"advice"`
}

func (api) batching(_ context.Context, r request) (batchingResponse, error) {
	c := r.cluster
	topics := slices.DeleteFunc(slices.Clone(c.Topics), func(t insight.Topic) bool { return t.Internal })
	return batchingResponse{
		age:    r.age(),
		paging: r.paging(len(topics)),
		Topics: each(window(r, topics), func(t *insight.Topic) batching { return newBatching(c.Name, t) }),
	}, nil
}

func newBatching(cluster string, t *insight.Topic) batching {
	b := &t.Batching
	return batching{
		Topic:                     t.Name,
		URL:                       link.Topic(cluster, t.Name),
		RecordsPerBatch:           nullable(b.RecordsPerBatch.Get()),
		RecordsPerBatchEvidence:   evidenceOf(b.RecordsPerBatch),
		BytesPerBatch:             nullable(b.BytesPerBatch.Get()),
		BytesPerBatchEvidence:     evidenceOf(b.BytesPerBatch),
		Codec:                     nullable(b.Codec.Get()),
		CodecEvidence:             evidenceOf(b.Codec),
		SingleRecordShare:         nullable(b.SingleRecordShare.Get()),
		SingleRecordShareEvidence: evidenceOf(b.SingleRecordShare),
		HeaderShare:               nullable(b.HeaderShare.Get()),
		HeaderShareEvidence:       evidenceOf(b.HeaderShare),
		BatchesPerSecond:          nullable(b.BatchesPerSecond.Get()),
		BatchesEvidence:           evidenceOf(b.BatchesPerSecond),
		SampledBatches:            b.Sampled,
		SampledAt:                 instant(b.SampledAt),
		Advice:                    each(b.Advice, newAdvice),
	}
}
