package admin

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/IBM/sarama"

	"github.com/rackpulse/rackpulse/collector/internal/connect"
)

// readMetadata asks one address after another until one answers. It does not
// wait out a silent one: the next starts after a delay that halves each time,
// so all have started within one timeout and ended within two.
func (r *Reader) readMetadata(parent context.Context) (*sarama.MetadataResponse, error) {
	var asking sync.WaitGroup
	defer asking.Wait()
	ctx, cancel := context.WithCancel(parent)
	defer cancel()

	type answer struct {
		from     int
		metadata *sarama.MetadataResponse
		err      error
	}
	candidates := r.informants()
	answers := make(chan answer, len(candidates))
	failures := make([]error, len(candidates))
	for next, failed, delay := 0, 0, r.timeout/2; failed < len(candidates); delay /= 2 {
		var impatience <-chan time.Time
		if from := next; from < len(candidates) {
			asking.Go(func() {
				metadata, err := r.askMetadata(ctx, candidates[from])
				answers <- answer{from, metadata, err}
			})
			impatience = time.After(delay)
			next++
		}
		select {
		case <-impatience:
		case a := <-answers:
			if a.err == nil {
				r.informant = candidates[a.from]
				return a.metadata, nil
			}
			failures[a.from] = a.err
			failed++
		}
	}
	if err := parent.Err(); err != nil {
		return nil, err
	}
	for _, b := range r.brokers {
		b.config.due = 0 // they may come back with other settings
	}
	return nil, unreachable(failures)
}

// informants lists whom to ask: the last to answer, the seeds, then the rest.
func (r *Reader) informants() []*connect.Link {
	var links []*connect.Link
	add := func(link *connect.Link) {
		if link != nil && !slices.Contains(links, link) {
			links = append(links, link)
		}
	}
	add(r.informant)
	for _, seed := range r.settings.Seeds() {
		add(r.link(seed))
	}
	for _, b := range r.brokers {
		add(b.link)
	}
	return links
}

func (r *Reader) askMetadata(ctx context.Context, link *connect.Link) (*sarama.MetadataResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	// Naming no topic asks for all of them, and so can create none.
	metadata, err := connect.Call(ctx, link, (*sarama.Broker).GetMetadata, &sarama.MetadataRequest{Version: 11})
	switch {
	case connect.Unanswered(err):
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("%s is not a broker: it serves no metadata, so it may be a controller's port", link.Address())
	case len(metadata.Brokers) == 0:
		return nil, fmt.Errorf("%s lists no live broker: the cluster may be starting", link.Address())
	}
	return metadata, nil
}

// unreachable holds why each address gave no metadata.
type unreachable []error

func (u unreachable) Error() string {
	var causes []string
	for _, err := range u[:min(len(u), maxCauses)] {
		causes = append(causes, err.Error())
	}
	if rest := len(u) - len(causes); rest > 0 {
		causes = append(causes, fmt.Sprintf("%d more failed too", rest))
	}
	return "cannot reach Kafka: " + strings.Join(causes, "; ")
}

func (u unreachable) Unwrap() []error { return u }
