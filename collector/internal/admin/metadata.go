package admin

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/collector/internal/connect"
	"github.com/rackpulse/rackpulse/collector/internal/wire"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// readMetadata tries one address after another until one responds. It does not wait
// for an attempt to time out: the next starts after a delay that halves each time, so
// all attempts start within one timeout and end within two.
func (r *Reader) readMetadata(parent context.Context) (*wire.Metadata, error) {
	var requests sync.WaitGroup
	defer requests.Wait()
	ctx, cancel := context.WithCancel(parent)
	defer cancel()

	type result struct {
		from     int
		metadata *wire.Metadata
		err      error
	}
	candidates := r.metadataCandidates()
	results := make(chan result, len(candidates))
	failures := make([]error, len(candidates))
	for next, failed, delay := 0, 0, r.timeout/2; failed < len(candidates); delay /= 2 {
		var tryNext <-chan time.Time
		if from := next; from < len(candidates) {
			metadata := r.metadata
			if from > 0 { // the first attempt may still be running
				metadata = &wire.Metadata{}
			}
			requests.Go(func() { results <- result{from, metadata, r.requestMetadata(ctx, candidates[from], metadata)} })
			tryNext = time.After(delay)
			next++
		}
		select {
		case <-tryNext:
		case got := <-results:
			if got.err == nil {
				r.metadataLink = candidates[got.from]
				r.settings.MarkProven()
				return got.metadata, nil
			}
			failures[got.from] = got.err
			failed++
		}
	}
	if err := parent.Err(); err != nil {
		return nil, err
	}
	for _, b := range r.brokers {
		b.config.due = 0 // they may restart with different settings
	}
	return nil, r.withRemedy(failures)
}

// withRemedy takes the remedy from the first failure, which is that of the likeliest address.
func (r *Reader) withRemedy(failures unreachableError) error {
	return &cluster.UnreachableError{Err: failures, Remedy: r.settings.Remedy(failures[0])}
}

// metadataCandidates lists the links to try, in order: the last that responded, the
// seeds, then the other brokers.
func (r *Reader) metadataCandidates() []*connect.Link {
	var links []*connect.Link
	add := func(link *connect.Link) {
		if link != nil && !slices.Contains(links, link) {
			links = append(links, link)
		}
	}
	add(r.metadataLink)
	for _, seed := range r.settings.Seeds() {
		add(r.link(seed))
	}
	for _, b := range r.brokers {
		add(b.link)
	}
	return links
}

func (r *Reader) requestMetadata(ctx context.Context, link *connect.Link, metadata *wire.Metadata) error {
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	// A request that names no topic returns all topics, and cannot create one.
	err := link.Request(ctx, &kmsg.MetadataRequest{Version: wire.MetadataVersion}, metadata)
	switch {
	case connect.IsNoResponse(err):
		return err
	case err != nil:
		return fmt.Errorf("%s is not a broker: it serves no metadata, so it may be a controller's port", link.Address())
	case len(metadata.Brokers) == 0:
		return fmt.Errorf("%s lists no live broker: the cluster may be starting", link.Address())
	}
	return nil
}

// unreachableError holds the error of each address that was tried.
type unreachableError []error

func (u unreachableError) Error() string {
	var causes []string
	for _, err := range u[:min(len(u), maxCauses)] {
		causes = append(causes, err.Error())
	}
	if rest := len(u) - len(causes); rest > 0 {
		causes = append(causes, fmt.Sprintf("%d more failed too", rest))
	}
	return "cannot reach Kafka: " + strings.Join(causes, "; ")
}

func (u unreachableError) Unwrap() []error { return u }

// checkAdvertised fails when a bootstrap address responds but none of the brokers that
// it lists can be connected to. That points to the listeners or the network, and would
// otherwise be reported as every broker being down.
func (r *Reader) checkAdvertised() error {
	var failures unreachableError
	for _, b := range r.brokers {
		if b.link == r.metadataLink || !connect.IsConnectFailure(b.failure) {
			return nil
		}
		failures = append(failures, b.failure)
	}
	if connect.IsAuthFailure(failures) { // the bootstrap connection authenticated earlier
		return r.withRemedy(failures)
	}
	return fmt.Errorf("%w. Those are the addresses that the brokers advertise, and only %s answers: check advertised.listeners, and that this host can reach them",
		failures, r.metadataLink.Address())
}
