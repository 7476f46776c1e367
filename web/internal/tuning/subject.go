package tuning

import (
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/batching"
	"github.com/rackpulse/rackpulse/internal/analysis/whatif"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/pricing"
	"github.com/rackpulse/rackpulse/web/internal/query"
)

// The query's parameters.
const (
	ProducerParam = "producer_id"
	LingerParam   = "linger_ms"
	BatchParam    = "batch_bytes"
	CodecParam    = "codec"
)

// The bounds of a plan.
const (
	MaxLingerMillis = whatif.MaxLingerMillis
	MaxBatchBytes   = whatif.MaxBatchBytes
)

// Keep is the codec parameter that leaves the codec as it is.
const Keep = "keep"

// Codecs lists the values of the codec parameter.
func Codecs() []string {
	names := []string{Keep}
	for codec := range cluster.Codec(cluster.Codecs) {
		names = append(names, codec.String())
	}
	return names
}

// ProducerKey spells a producer id for a URL. All producers without one are "none".
func ProducerKey(id cluster.Maybe[int64]) string {
	if !id.Known {
		return "none"
	}
	return strconv.FormatInt(id.Value, 10)
}

// ErrNoProducer is a producer id that is not in the topic's sample.
var ErrNoProducer = errors.New("no sampled batch has that producer id")

// Subject is the batches of a topic, or of one producer id in it.
type Subject struct {
	*insight.Batching
	Topic     *insight.Topic
	Producer  *insight.ProducerBatching  // nil for the whole topic
	Producers []insight.ProducerBatching // all of the topic's
}

// Choose picks the part of a topic that the query names. Its error is ErrNoProducer.
func Choose(t *insight.Topic, values url.Values) (Subject, error) {
	s := Subject{Batching: &t.Batching, Topic: t, Producers: batching.ByProducer(t)}
	key := values.Get(ProducerParam)
	if key == "" {
		return s, nil
	}
	i := slices.IndexFunc(s.Producers, func(p insight.ProducerBatching) bool { return ProducerKey(p.ID) == key })
	if i < 0 {
		return s, ErrNoProducer
	}
	s.Producer, s.Batching = &s.Producers[i], &s.Producers[i].Batching
	return s, nil
}

// Trial is a plan with what it would do.
type Trial struct {
	Plan insight.BatchPlan
	insight.Prediction
	Gain     cluster.Maybe[pricing.Gain]
	Snippets []insight.Snippet
}

// opening is the plan to begin from where nothing is advised.
var opening = insight.BatchPlan{Linger: 100 * time.Millisecond, BatchBytes: 128 << 10}

// Try predicts the plan in the query. What that leaves out is as advised. Its
// error is a *query.Error.
func (s Subject) Try(values url.Values, prices Prices) (Trial, error) {
	plan := opening
	if s.Suggested.Known {
		plan = s.Suggested.Value
	}
	if err := readPlan(values, &plan); err != nil {
		return Trial{}, err
	}
	sample := s.Topic.Batching.Sample
	if s.Producer != nil {
		sample = whatif.Only(sample, s.Producer.ID)
	}
	t := Trial{Plan: plan, Prediction: whatif.Predict(sample, plan), Snippets: batching.Snippets(plan)}
	if t.Missing == "" {
		t.Gain = prices.tariffs[s.Topic.Name].Gain(t.SavedBytesPerSecond)
	}
	return t, nil
}

func readPlan(values url.Values, plan *insight.BatchPlan) error {
	millis, err := whole(values, LingerParam, plan.Linger.Milliseconds(), 0, MaxLingerMillis)
	if err != nil {
		return err
	}
	plan.Linger = time.Duration(millis) * time.Millisecond
	if plan.BatchBytes, err = whole(values, BatchParam, plan.BatchBytes, 1, MaxBatchBytes); err != nil {
		return err
	}
	name := strings.ToLower(strings.TrimSpace(values.Get(CodecParam)))
	switch i := slices.Index(Codecs(), name); {
	case name == Keep:
		plan.Codec = cluster.Maybe[cluster.Codec]{}
	case i > 0:
		plan.Codec = cluster.Some(cluster.Codec(i - 1))
	case name != "":
		return &query.Error{Name: CodecParam, Value: name, Want: "one of " + strings.Join(Codecs(), ", ")}
	}
	return nil
}

// whole also reads 1e3 and 5.0, which a browser's number field lets through.
func whole(values url.Values, name string, fallback, least, most int64) (int64, error) {
	text := strings.TrimSpace(values.Get(name))
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || n != math.Trunc(n) || n < float64(least) || n > float64(most) {
		return 0, &query.Error{Name: name, Value: text, Want: fmt.Sprintf("a whole number from %d to %d", least, most)}
	}
	return int64(n), nil
}

// CodecKey spells a plan's codec for a URL.
func CodecKey(plan insight.BatchPlan) string {
	if !plan.Codec.Known {
		return Keep
	}
	return plan.Codec.Value.String()
}
