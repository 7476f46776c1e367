package api

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/link"
	"github.com/rackpulse/rackpulse/internal/pricing/savings"
	"github.com/rackpulse/rackpulse/web/internal/query"
)

type batchingResponse struct {
	dataAge
	paging
	Currency string          `json:"currency"`
	Waste    totalWaste      `json:"waste" doc:"The total for all topics that have a problem, not only those on this page"`
	Topics   []topicBatching `json:"topics"`
}

type topicBatchingResponse struct {
	dataAge
	Currency string `json:"currency"`
	topicBatching
	Producers []producerBatching `json:"producers"`
	Clients   []producer         `json:"clients" doc:"The producers whose own metrics name the topic"`
}

type topicBatching struct {
	Topic string `json:"topic"`
	URL   string `json:"url"`
	batches
	RecordsPerBatchMargin *float64 `json:"records_per_batch_margin" doc:"Half the width of the 99% confidence interval; null until there are enough samples"`
	BytesPerBatchMargin   *float64 `json:"bytes_per_batch_margin" doc:"Likewise"`
	Skew                  *float64 `json:"skew" doc:"The busiest partition's record rate over the mean: 1 is even"`
	SkewEvidence          evidence `json:"skew_evidence"`
	BusiestPartition      *int32   `json:"busiest_partition"`
}

type producerBatching struct {
	ProducerID     *int64  `json:"producer_id" doc:"Null for all the producers without idempotence together"`
	URL            string  `json:"url"`
	RecordShare    float64 `json:"record_share"`
	PartitionCount int     `json:"partition_count"`
	batches
}

type batches struct {
	RecordsPerBatch            *float64 `json:"records_per_batch"`
	RecordsPerBatchEvidence    evidence `json:"records_per_batch_evidence"`
	BytesPerBatch              *float64 `json:"bytes_per_batch"`
	BytesPerBatchEvidence      evidence `json:"bytes_per_batch_evidence"`
	Codec                      *string  `json:"codec"`
	CodecEvidence              evidence `json:"codec_evidence"`
	SingleRecordShare          *float64 `json:"single_record_share"`
	SingleRecordShareEvidence  evidence `json:"single_record_share_evidence"`
	HeaderShare                *float64 `json:"header_share"`
	HeaderShareEvidence        evidence `json:"header_share_evidence"`
	BatchesPerSecond           *float64 `json:"batches_per_second"`
	BatchesEvidence            evidence `json:"batches_evidence"`
	IdempotentShare            *float64 `json:"idempotent_share"`
	IdempotentShareEvidence    evidence `json:"idempotent_share_evidence"`
	TransactionalShare         *float64 `json:"transactional_share"`
	TransactionalShareEvidence evidence `json:"transactional_share_evidence"`

	RecordsDistribution []batchBucket `json:"records_distribution"`
	BytesDistribution   []batchBucket `json:"bytes_distribution"`
	Codecs              []codecShare  `json:"codecs"`

	SampledBatches int            `json:"sampled_batches"`
	SampledAt      *time.Time     `json:"sampled_at"`
	Problems       []batchProblem `json:"problems"`
	Suggested      *batchPlan     `json:"suggested"`
	Waste          waste          `json:"waste" doc:"What the suggested settings would save. If none are suggested, what the what-if's default settings would save"`
}

type batchBucket struct {
	From  int64   `json:"from"`
	To    int64   `json:"to" doc:"Included"`
	Share float64 `json:"share" doc:"Of batches"`
}

type codecShare struct {
	Codec string  `json:"codec"`
	Share float64 `json:"share" doc:"Of batches"`
}

type waste struct {
	BytesPerSecond    *float64 `json:"bytes_per_second" doc:"Not counting replication or reads"`
	BytesEvidence     evidence `json:"bytes_evidence"`
	RequestsPerSecond *float64 `json:"requests_per_second"`
	RequestsEvidence  evidence `json:"requests_evidence"`
	CostPerMonth      *gain    `json:"cost_per_month"`
}

type totalWaste struct {
	TopicCount        int      `json:"topic_count"`
	BytesPerSecond    *float64 `json:"bytes_per_second" doc:"The total for topics whose waste is known; null if there are none"`
	RequestsPerSecond float64  `json:"requests_per_second" doc:"An upper bound"`
	CostPerMonth      *worth   `json:"cost_per_month"`
	UnpricedCount     int      `json:"unpriced_count" doc:"Topics that cost_per_month leaves out"`
}

type batchProblem struct {
	Cause            string         `json:"cause"`
	AlternativeCause *string        `json:"alternative_cause" doc:"Another possible cause that looks the same in batch headers. The cause field holds the more likely one"`
	Summary          string         `json:"summary"`
	ProducerIDs      []int64        `json:"producer_ids"`
	Facts            []fact         `json:"facts"`
	Advice           []advice       `json:"advice"`
	Snippets         []batchSnippet `json:"snippets"`
}

type batchSnippet struct {
	Library string `json:"library"`
	Text    string `json:"text"`
}

// prices ignores a store error: amounts of money are then unknown, and the rest of the
// response comes from memory.
func (r request) prices() savings.Prices {
	prices, _ := savings.ReadPrices(r.http.Context(), r.Past, r.Price, r.Whole, r.now)
	return prices
}

func (r request) batching() (batchingResponse, error) {
	prices := r.prices()
	ranked := prices.RankTopics(r.cluster)
	total := savings.Sum(ranked)
	return batchingResponse{
		dataAge: r.age(), paging: r.paging(len(ranked)), Currency: prices.Currency,
		Waste:  totalWaste{total.Topics, nullable(total.BytesPerSecond.Get()), total.RequestsPerSecond, nullable(newWorth(total.Monthly.Value), total.Monthly.Known), total.Unpriced},
		Topics: mapPage(r, ranked, func(t *savings.Topic) topicBatching { return r.newTopicBatching(t.Topic, prices) }),
	}, nil
}

func (r request) topicBatching() (topicBatchingResponse, error) {
	s, err := r.batchingSubject()
	if err != nil {
		return topicBatchingResponse{}, err
	}
	prices, name := r.prices(), s.Topic.Name
	return topicBatchingResponse{
		dataAge: r.age(), Currency: prices.Currency, topicBatching: r.newTopicBatching(s.Topic, prices),
		Producers: mapSlice(s.Producers, func(p *insight.ProducerBatching) producerBatching {
			url := r.prefix + link.ProducerBatching(r.Whole.Name, name, query.ProducerKey(p.ID))
			return producerBatching{nullable(p.ID.Get()), url, p.RecordShare, p.Partitions, newBatches(name, &p.Batching, prices)}
		}),
		Clients: mapSlice(savings.Writers(r.Whole, name), r.newProducer),
	}, nil
}

func (r request) batchingSubject() (savings.Subject, error) {
	t, err := r.namedTopic()
	if err != nil {
		return savings.Subject{}, err
	}
	s, err := query.ChooseProducer(t, r.query)
	if err != nil {
		return s, notFound("%v", err)
	}
	return s, nil
}

func (r request) newTopicBatching(t *insight.Topic, prices savings.Prices) topicBatching {
	b := &t.Batching
	return topicBatching{
		Topic: t.Name, URL: r.prefix + link.Batching(r.Whole.Name, t.Name), batches: newBatches(t.Name, b, prices),
		RecordsPerBatchMargin: nullable(b.RecordsPerBatchMargin.Get()), BytesPerBatchMargin: nullable(b.BytesPerBatchMargin.Get()),
		Skew: nullable(b.Skew.Get()), SkewEvidence: evidenceOf(b.Skew), BusiestPartition: nullable(b.Busiest, b.Skew.Known()),
	}
}

func newBatches(topic string, b *insight.Batching, prices savings.Prices) batches {
	codecs := []codecShare{}
	for codec, share := range b.CodecShares {
		if share > 0 {
			codecs = append(codecs, codecShare{cluster.Codec(codec).String(), share})
		}
	}
	newBucket := func(b *insight.Bucket) batchBucket { return batchBucket(*b) }
	return batches{
		RecordsPerBatch:            nullable(b.RecordsPerBatch.Get()),
		RecordsPerBatchEvidence:    evidenceOf(b.RecordsPerBatch),
		BytesPerBatch:              nullable(b.BytesPerBatch.Get()),
		BytesPerBatchEvidence:      evidenceOf(b.BytesPerBatch),
		Codec:                      nullable(b.Codec.Get()),
		CodecEvidence:              evidenceOf(b.Codec),
		SingleRecordShare:          nullable(b.SingleRecordShare.Get()),
		SingleRecordShareEvidence:  evidenceOf(b.SingleRecordShare),
		HeaderShare:                nullable(b.HeaderShare.Get()),
		HeaderShareEvidence:        evidenceOf(b.HeaderShare),
		BatchesPerSecond:           nullable(b.BatchesPerSecond.Get()),
		BatchesEvidence:            evidenceOf(b.BatchesPerSecond),
		IdempotentShare:            nullable(b.IdempotentShare.Get()),
		IdempotentShareEvidence:    evidenceOf(b.IdempotentShare),
		TransactionalShare:         nullable(b.TransactionalShare.Get()),
		TransactionalShareEvidence: evidenceOf(b.TransactionalShare),
		RecordsDistribution:        mapSlice(b.Records, newBucket),
		BytesDistribution:          mapSlice(b.Bytes, newBucket),
		Codecs:                     codecs,
		SampledBatches:             b.Sampled,
		SampledAt:                  nullTime(b.SampledAt),
		Problems:                   mapSlice(b.Problems, newBatchProblem),
		Suggested:                  nullable(newBatchPlan(b.Suggested.Value), b.Suggested.Known),
		Waste: waste{
			nullable(b.Waste.BytesPerSecond.Get()), evidenceOf(b.Waste.BytesPerSecond),
			nullable(b.Waste.RequestsPerSecond.Get()), evidenceOf(b.Waste.RequestsPerSecond),
			newGain(prices.Waste(topic, b)),
		},
	}
}

func newBatchProblem(p *insight.BatchProblem) batchProblem {
	return batchProblem{
		string(p.Cause), nullString(string(p.Alternative)), p.Summary, nonNil(p.Producers),
		mapSlice(p.Facts, newFact), mapSlice(p.Advice, newAdvice), mapSlice(p.Snippets, newBatchSnippet),
	}
}

func newBatchSnippet(s *insight.Snippet) batchSnippet { return batchSnippet{string(s.Library), s.Text} }
