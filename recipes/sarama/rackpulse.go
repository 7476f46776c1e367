package main

// Copy this file into your program, and change its package name. It tells
// Rackpulse how long a sarama client's handlers take, its bytes per broker and
// its batching. main.go shows the three calls that it needs.

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/IBM/sarama"
)

const (
	rackpulseInterval = 5 * time.Second
	rackpulseWindow   = 30 * time.Second // a gap is reported for one to two windows
)

var rackpulseCount atomic.Int64

// rackpulse reports on one client. It is safe for concurrent use, and its
// methods never wait for the network.
type rackpulse struct {
	url, token, instance, group string
	config                      *sarama.Config
	batches                     int64 // the batch count at the last report

	mu          sync.Mutex
	memberID    string
	handling    map[*time.Time]struct{} // the start times of running handlers
	longest     [2]time.Duration        // in this window and the one before
	windowBegan time.Time
}

// startRackpulse reports in the background until ctx ends. url is like
// http://rackpulse:8080/ingest/default, and group is empty for a producer.
// Each client needs its own config, because sarama keeps its metrics there.
func startRackpulse(ctx context.Context, url, token, group string, config *sarama.Config) *rackpulse {
	host, _ := os.Hostname()
	r := &rackpulse{
		url:         strings.TrimRight(url, "/") + "/text",
		token:       strings.TrimSpace(token),
		instance:    fmt.Sprintf("%s/%d/%d", host, os.Getpid(), rackpulseCount.Add(1)),
		group:       group,
		config:      config,
		handling:    map[*time.Time]struct{}{},
		windowBegan: time.Now(),
	}
	go r.run(ctx)
	return r
}

// joined records the member id. Call it from the handler's Setup.
func (r *rackpulse) joined(session sarama.ConsumerGroupSession) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.memberID = session.MemberID()
}

// begin marks the start of work on a record or batch. Call done when the work ends.
// Time spent waiting for records does not count as a poll gap.
func (r *rackpulse) begin() (done func()) {
	began := time.Now()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.handling[&began] = struct{}{}
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.handling, &began)
		r.longest[0] = max(r.longest[0], time.Since(began))
	}
}

func (r *rackpulse) run(ctx context.Context) {
	ticker := time.NewTicker(rackpulseInterval)
	defer ticker.Stop()
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		err := r.post(ctx, r.report())
		if err != nil && !failing && ctx.Err() == nil {
			slog.Warn("cannot report to Rackpulse; will keep trying", "error", err)
		}
		failing = err != nil
	}
}

// report writes Prometheus text, under the names of the Java client's metrics.
func (r *rackpulse) report() string {
	memberID, open, longest := r.gaps()
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	labels := fmt.Sprintf(`library="sarama",client_id="%s",instance="%s",group="%s",member_id="%s",rack="%s"`,
		escape(r.config.ClientID), escape(r.instance), escape(r.group), escape(memberID), escape(r.config.RackID))
	var text strings.Builder
	write := func(name, moreLabels string, value float64) {
		fmt.Fprintf(&text, "kafka_%s{%s%s} %g\n", name, labels, moreLabels, value)
	}

	if r.group != "" {
		write("consumer_last_poll_seconds_ago", "", open.Seconds())
		write("consumer_time_between_poll_max", "", float64(longest.Milliseconds()))
		r.config.MetricRegistry.Each(func(name string, metric any) {
			broker, isBytes := strings.CutPrefix(name, "incoming-byte-rate-for-broker-")
			if meter, ok := metric.(interface{ Count() int64 }); ok && isBytes {
				write("consumer_node_incoming_byte_total", `,node_id="node-`+broker+`"`, float64(meter.Count()))
			}
		})
	}

	// Sarama keeps its means after traffic stops, so omit them when idle.
	if batches, bytes := r.histogram("batch-size"); batches != r.batches {
		r.batches = batches
		_, records := r.histogram("records-per-request")
		write("producer_batch_size_avg", "", bytes)
		write("producer_records_per_request_avg", "", records)
		if _, percent := r.histogram("compression-ratio"); percent > 0 {
			write("producer_compression_rate_avg", "", 100/percent) // Java reports the inverse ratio
		}
	}
	return text.String()
}

// gaps returns the age of the oldest running handler, and the longest duration of a
// recently finished one.
func (r *rackpulse) gaps() (memberID string, open, longest time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for began := range r.handling {
		open = max(open, time.Since(*began))
	}
	longest = max(r.longest[0], r.longest[1])
	if time.Since(r.windowBegan) >= rackpulseWindow {
		r.longest, r.windowBegan = [2]time.Duration{0, r.longest[0]}, time.Now()
	}
	return r.memberID, open, longest
}

func (r *rackpulse) histogram(name string) (count int64, mean float64) {
	if h, ok := r.config.MetricRegistry.Get(name).(interface {
		Count() int64
		Mean() float64
	}); ok {
		return h.Count(), h.Mean()
	}
	return 0, 0
}

func (r *rackpulse) post(ctx context.Context, text string) error {
	if text == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, rackpulseInterval)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url, strings.NewReader(text))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "text/plain; version=0.0.4")
	if r.token != "" {
		request.Header.Set("Authorization", "Bearer "+r.token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	reason, _ := io.ReadAll(io.LimitReader(response.Body, 512))
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("%s: %s", response.Status, reason)
	}
	return nil
}
