package api

import (
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/pricing"
	"github.com/rackpulse/rackpulse/web/internal/query"
)

type whatIfResponse struct {
	dataAge
	Topic      string         `json:"topic"`
	Currency   string         `json:"currency"`
	Plan       batchPlan      `json:"plan"`
	Snippets   []batchSnippet `json:"snippets"`
	Prediction *prediction    `json:"prediction" doc:"Every figure in it is inferred"`
	Missing    *string        `json:"missing" doc:"Where there is no prediction, the step that would allow one"`
}

type batchPlan struct {
	LingerMs   int64   `json:"linger_ms"`
	BatchBytes int64   `json:"batch_bytes"`
	Codec      *string `json:"codec" doc:"Null keeps the current codec"`
}

type prediction struct {
	Now                 batchesNow `json:"now" doc:"From the same batches as the prediction"`
	RecordsPerBatch     estimate   `json:"records_per_batch"`
	BatchesPerSecond    estimate   `json:"batches_per_second"`
	BytesPerSecond      estimate   `json:"bytes_per_second"`
	SavedBytesPerSecond estimate   `json:"saved_bytes_per_second" doc:"Not counting replication or reads; negative if the plan costs more"`
	AddedLatencySeconds estimate   `json:"added_latency_seconds"`
	SavingPerMonth      *gain      `json:"saving_per_month"`
	Compression         bool       `json:"compression" doc:"False where bytes leave out any change in compression"`
	SampledBatches      int        `json:"sampled_batches"`
	Notes               []string   `json:"notes"`
}

type batchesNow struct {
	RecordsPerBatch  float64 `json:"records_per_batch"`
	BatchesPerSecond float64 `json:"batches_per_second"`
	BytesPerSecond   float64 `json:"bytes_per_second"`
}

type estimate struct {
	Low      float64 `json:"low"`
	Expected float64 `json:"expected"`
	High     float64 `json:"high"`
}

type gain struct {
	Total       worth `json:"total"`
	Produce     worth `json:"produce"`
	Replication worth `json:"replication"`
	Fetch       worth `json:"fetch"`
}

type worth struct {
	estimate
	Evidence string `json:"evidence" doc:"unknown if a zone is unknown"`
	AtLeast  bool   `json:"at_least" doc:"True where part of the saving is not known, and is left out of every figure, including high"`
}

func (r request) whatIf() (whatIfResponse, error) {
	s, err := r.batchingSubject()
	if err != nil {
		return whatIfResponse{}, err
	}
	plan, mistakes := query.ReadPlan(s, r.query)
	if len(mistakes) > 0 {
		return whatIfResponse{}, mistakes[0]
	}
	prices := r.prices()
	t := s.Try(plan, prices)
	return whatIfResponse{
		dataAge: r.age(), Topic: s.Topic.Name, Currency: prices.Currency,
		Plan: newBatchPlan(t.Plan), Snippets: mapSlice(t.Snippets, newBatchSnippet), Missing: nullString(t.Missing),
		Prediction: nullable(prediction{
			Now:                 batchesNow(t.Now),
			RecordsPerBatch:     estimate(t.RecordsPerBatch),
			BatchesPerSecond:    estimate(t.BatchesPerSecond),
			BytesPerSecond:      estimate(t.BytesPerSecond),
			SavedBytesPerSecond: estimate(t.SavedBytesPerSecond),
			AddedLatencySeconds: estimate(t.AddedLatencySeconds),
			SavingPerMonth:      newGain(t.Gain),
			Compression:         t.Compression,
			SampledBatches:      t.Sampled,
			Notes:               nonNil(t.Notes),
		}, t.Missing == ""),
	}, nil
}

func newBatchPlan(p insight.BatchPlan) batchPlan {
	return batchPlan{p.Linger.Milliseconds(), p.BatchBytes, nullable(p.Codec.Value.String(), p.Codec.Known)}
}

func newGain(priced cluster.Maybe[pricing.Gain]) *gain {
	g, known := priced.Get()
	return nullable(gain{newWorth(g.Total), newWorth(g.Produce), newWorth(g.Replication), newWorth(g.Fetch)}, known)
}

func newWorth(w pricing.Worth) worth {
	return worth{estimate(w.Range), w.Evidence.String(), w.AtLeast}
}
