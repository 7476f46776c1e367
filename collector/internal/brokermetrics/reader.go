// Package brokermetrics reads the brokers' counts of bytes in and out from their JMX
// exporters. A broker's page is large and slow, so it is read in the background and
// only every few cycles.
package brokermetrics

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/rackpulse/rackpulse/collector/internal/scrape"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
)

const (
	cyclesPerRound = 3
	timeout        = time.Minute
	remedy         = "List the JMX exporter of every broker, with rules that keep kafka.server:type=BrokerTopicMetrics."
)

// Reader reads all targets together, in rounds. One goroutine at a time may use it.
type Reader struct {
	targets []scrape.Endpoint

	cyclesLeft int           // cycles until the next round
	inProgress chan []result // nil between rounds
	stop       context.CancelFunc
	latest     []result
}

type result struct {
	cluster.BrokerBytes
	err error
}

// New returns a reader of those URLs, one for each broker. It does not connect.
func New(urls []string) (*Reader, error) {
	targets, err := scrape.ParseEndpoints("broker", urls)
	if err != nil {
		return nil, err
	}
	return &Reader{targets: targets}, nil
}

// Read does not block. It sets snap.BrokerBytes if a round has finished since the last
// call, and starts the next round when it is due. Without targets it does nothing.
func (r *Reader) Read(ctx context.Context, snap *cluster.Snapshot) {
	if len(r.targets) == 0 {
		return
	}
	select {
	case r.latest = <-r.inProgress:
		r.inProgress = nil
		for _, found := range r.latest {
			if found.err == nil {
				snap.BrokerBytes = append(snap.BrokerBytes, found.BrokerBytes)
			}
		}
	default:
	}
	r.cyclesLeft--
	if r.cyclesLeft <= 0 && r.inProgress == nil {
		r.begin(ctx)
	}
	snap.Sources = append(snap.Sources, r.status(len(snap.Brokers)))
}

func (r *Reader) begin(ctx context.Context) {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	done := make(chan []result, 1)
	r.cyclesLeft, r.inProgress, r.stop = cyclesPerRound, done, stop
	go func() {
		defer stop()
		results := make([]result, len(r.targets))
		var running sync.WaitGroup
		for i, t := range r.targets {
			running.Go(func() { results[i] = readTarget(ctx, &t) })
		}
		running.Wait()
		done <- results
	}()
}

func readTarget(ctx context.Context, t *scrape.Endpoint) result {
	page, err := t.Download(ctx)
	if err != nil {
		return result{err: err}
	}
	in, out, err := parse(page)
	if err != nil {
		return result{err: fmt.Errorf("%s %w", t.Name, err)}
	}
	return result{BrokerBytes: cluster.BrokerBytes{Source: t.Name, In: in, Out: out}}
}

func (r *Reader) status(brokers int) cluster.SourceStatus {
	status := cluster.SourceStatus{Source: cluster.SourceBrokerMetrics, State: cluster.SourcePartial}
	if r.latest == nil {
		status.Detail = "The brokers' exporters have not answered yet."
		return status
	}
	failed := slices.DeleteFunc(slices.Clone(r.latest), func(found result) bool { return found.err == nil })
	read := len(r.latest) - len(failed)
	status.Detail = fmt.Sprintf("Read the byte counts of %d of %s.", read, human.Count(brokers, "broker"))
	if read >= brokers {
		status.State = cluster.SourceOK
		return status
	}
	if read == 0 {
		status.State = cluster.SourceFailed
	}
	status.Detail += " Unexplained traffic is counted only when every broker's byte counts can be read."
	if len(failed) > 0 {
		status.Detail += " " + failed[0].err.Error() + "."
	}
	status.Remedy = remedy
	return status
}

// Close cancels the round in progress and waits for it.
func (r *Reader) Close() {
	if r.inProgress != nil {
		r.stop()
		<-r.inProgress
		r.inProgress = nil
	}
}
