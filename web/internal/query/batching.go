package query

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/batching"
	"github.com/rackpulse/rackpulse/internal/analysis/whatif"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/pricing/savings"
)

// The parameters of the batching pages and routes.
const (
	ProducerParam = "producer_id"
	LingerParam   = "linger_ms"
	BatchParam    = "batch_bytes"
	CodecParam    = "codec"
)

// KeepCodec is the codec parameter that leaves the codec as it is.
const KeepCodec = "keep"

// Codecs lists the values of the codec parameter.
func Codecs() []string {
	names := []string{KeepCodec}
	for codec := range cluster.Codec(cluster.Codecs) {
		names = append(names, codec.String())
	}
	return names
}

// ProducerKey formats a producer id for a URL. All producers without one are "none".
func ProducerKey(id cluster.Maybe[int64]) string {
	if !id.Known {
		return "none"
	}
	return strconv.FormatInt(id.Value, 10)
}

// ChooseProducer selects the batches of the producer id in the query, or all of the
// topic's. It fails if that id is not in the sample.
func ChooseProducer(t *insight.Topic, values url.Values) (savings.Subject, error) {
	s := savings.Subject{Batching: &t.Batching, Topic: t, Producers: batching.ByProducer(t)}
	key := values.Get(ProducerParam)
	if key == "" {
		return s, nil
	}
	i := slices.IndexFunc(s.Producers, func(p insight.ProducerBatching) bool { return ProducerKey(p.ID) == key })
	if i < 0 {
		return s, errors.New("no sampled batch has that producer id")
	}
	s.Producer, s.Batching = &s.Producers[i], &s.Producers[i].Batching
	return s, nil
}

// TryPlan predicts the effect of the settings in the query. Those left out take their
// suggested values. Its error is an *Error.
func TryPlan(s savings.Subject, values url.Values, prices savings.Prices) (savings.Trial, error) {
	plan := s.StartingPlan()
	millis, lingerErr := Int(values, LingerParam, plan.Linger.Milliseconds(), 0, whatif.MaxLingerMillis)
	size, sizeErr := Int(values, BatchParam, plan.BatchBytes, 1, whatif.MaxBatchBytes)
	if err := cmp.Or(lingerErr, sizeErr); err != nil {
		return savings.Trial{}, err
	}
	plan.Linger, plan.BatchBytes = time.Duration(millis)*time.Millisecond, size
	name := strings.ToLower(strings.TrimSpace(values.Get(CodecParam)))
	switch i := slices.Index(Codecs(), name); {
	case name == KeepCodec:
		plan.Codec = cluster.Maybe[cluster.Codec]{}
	case i > 0:
		plan.Codec = cluster.Some(cluster.Codec(i - 1))
	case name != "":
		return savings.Trial{}, NotOneOf(CodecParam, name, Codecs())
	}
	return s.Try(plan, prices), nil
}

// CodecKey formats a plan's codec for a URL.
func CodecKey(plan insight.BatchPlan) string {
	if !plan.Codec.Known {
		return KeepCodec
	}
	return plan.Codec.Value.String()
}
