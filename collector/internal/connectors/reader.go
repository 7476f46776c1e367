// Package connectors reads the states of sink connectors and their tasks from Kafka
// Connect's REST API. Its only request is GET /connectors?expand=status, whose answer
// holds no connector's config.
package connectors

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/collector/internal/scrape"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
)

const (
	minTimeout = 10 * time.Second
	// maxWait is how long a cycle waits for the workers. A later answer serves the next cycle.
	maxWait = time.Second
	// maxNamedWorkers is how many workers' problems a status lists.
	maxNamedWorkers = 3
)

// Reader asks every worker once a cycle. One goroutine at a time may use it.
type Reader struct {
	workers []*worker
	timeout time.Duration
	began   time.Time // when Begin was last called
}

type worker struct {
	endpoint scrape.Endpoint
	url      string // its base URL, without credentials

	inProgress chan answer // nil between requests
	stop       context.CancelFunc
	latest     answer
}

// answer is the outcome of one request. The zero value means that none has ended yet.
type answer struct {
	sinks []cluster.Connector
	err   error
	at    time.Time
}

// New returns a reader of the workers at those base URLs, for a collector that cycles
// every interval. It does not connect.
func New(urls []string, interval time.Duration) (*Reader, error) {
	// This refuses a URL whose password would be taken for its path, and be shown.
	if _, err := scrape.ParseEndpoints("connect", urls); err != nil {
		return nil, err
	}
	r := &Reader{timeout: max(interval, minTimeout)}
	for _, raw := range urls {
		w, err := newWorker(raw)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(r.workers, func(other *worker) bool { return other.endpoint == w.endpoint }) {
			r.workers = append(r.workers, w)
		}
	}
	return r, nil
}

// newWorker drops the URL's query, so that no setting can make it ask for configs.
func newWorker(raw string) (*worker, error) {
	u, err := url.Parse(strings.TrimSpace(raw))
	if err != nil {
		return nil, err
	}
	path := strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/connectors")
	request := url.URL{Scheme: u.Scheme, User: u.User, Host: u.Host, Path: path + "/connectors", RawQuery: "expand=status"}
	endpoints, err := scrape.ParseEndpoints("connect", []string{request.String()})
	if err != nil {
		return nil, err
	}
	base := url.URL{Scheme: u.Scheme, Host: u.Host, Path: path}
	return &worker{endpoint: endpoints[0], url: base.String()}, nil
}

// Begin asks each worker that is not still being asked, and does not block.
func (r *Reader) Begin(ctx context.Context) {
	r.began = time.Now()
	for _, w := range r.workers {
		select {
		case w.latest = <-w.inProgress:
			w.inProgress = nil
		default:
		}
		if w.inProgress == nil {
			w.begin(ctx, r.timeout)
		}
	}
}

func (w *worker) begin(ctx context.Context, timeout time.Duration) {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	done := make(chan answer, 1)
	w.inProgress, w.stop = done, stop
	go func() {
		defer stop()
		done <- w.ask(ctx)
	}()
}

func (w *worker) ask(ctx context.Context) answer {
	body, err := w.endpoint.Download(ctx)
	now := time.Now()
	if err != nil {
		return answer{err: err, at: now}
	}
	sinks, err := parse(body)
	if err != nil {
		return answer{err: fmt.Errorf("%s %w", w.endpoint.Name, err), at: now}
	}
	for i := range sinks {
		sinks[i].URL, sinks[i].At = w.url, now
	}
	return answer{sinks: sinks, at: now}
}

// await takes the answer in progress, if it comes before ctx ends.
func (w *worker) await(ctx context.Context) {
	if w.inProgress == nil {
		return
	}
	select {
	case w.latest = <-w.inProgress:
		w.inProgress = nil
	case <-ctx.Done():
		if len(w.inProgress) > 0 { // select picks either case when both are ready
			w.latest, w.inProgress = <-w.inProgress, nil
		}
	}
}

// Read sets snap.Connect and adds the source's status. Without workers it adds one only
// if the cluster has a sign of Connect.
func (r *Reader) Read(ctx context.Context, snap *cluster.Snapshot) {
	if len(r.workers) == 0 {
		if slices.ContainsFunc(snap.Groups, belongsToConnect) {
			snap.Sources = append(snap.Sources, cluster.SourceStatus{
				Source: cluster.SourceConnect, State: cluster.SourceOff,
				Detail: "Kafka Connect uses this cluster, but its REST API is not read, so Rackpulse cannot tell whether a task failed or was stopped.",
				Remedy: "List a worker of each Connect cluster under connect.urls.",
			})
		}
		return
	}
	ctx, cancel := context.WithDeadline(ctx, r.began.Add(maxWait))
	defer cancel()
	var sinks []cluster.Connector
	var answered, problems []string
	failed := 0
	for _, w := range r.workers {
		w.await(ctx)
		switch {
		case r.began.Sub(w.latest.at) > 2*r.timeout: // nothing is asked while Kafka cannot be reached
			problems = append(problems, w.url+" has not answered yet.")
		case w.latest.err != nil:
			failed++
			problems = append(problems, w.latest.err.Error()+".")
		default:
			answered = append(answered, w.url)
			sinks = append(sinks, w.latest.sinks...)
		}
	}
	snap.Connect = cluster.ConnectReport{Workers: len(r.workers), Answered: answered, Sinks: merge(sinks)}
	snap.Sources = append(snap.Sources, r.status(len(snap.Connect.Sinks), failed, problems))
}

func belongsToConnect(g cluster.Group) bool {
	return g.Kind() == cluster.KindConnect || slices.ContainsFunc(g.Members, func(m cluster.Member) bool {
		_, _, isTask := cluster.SinkTaskOf(m.ClientID)
		return isTask
	})
}

// merge keeps one connector of each name. The workers of one Connect cluster all give the
// same answer. Two clusters may have the same connector, as during a migration: then the
// one that should be reading counts, and of two such the one that has failed.
func merge(sinks []cluster.Connector) []cluster.Connector {
	rank := func(c *cluster.Connector) int {
		switch {
		case c.Suspended():
			return 2
		case c.Failed():
			return 0
		}
		return 1
	}
	slices.SortStableFunc(sinks, func(a, b cluster.Connector) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(rank(&a), rank(&b)))
	})
	return slices.CompactFunc(sinks, func(a, b cluster.Connector) bool { return a.Name == b.Name })
}

func (r *Reader) status(sinks, failed int, problems []string) cluster.SourceStatus {
	status := cluster.SourceStatus{Source: cluster.SourceConnect, State: cluster.SourcePartial}
	switch {
	case len(problems) == 0:
		status.State = cluster.SourceOK
	case failed == len(r.workers):
		status.State = cluster.SourceFailed
	}
	sentences := []string{fmt.Sprintf("Read %s from %d of %s.",
		human.Count(sinks, "sink connector"), len(r.workers)-len(problems), human.Count(len(r.workers), "worker"))}
	sentences = append(sentences, problems[:min(len(problems), maxNamedWorkers)]...)
	if rest := len(problems) - maxNamedWorkers; rest > 0 {
		sentences = append(sentences, fmt.Sprintf("And %d more.", rest))
	}
	status.Detail = strings.Join(sentences, " ")
	if failed > 0 {
		status.Remedy = "Check that each URL in connect.urls is a Connect worker's REST API, can be reached from here, and has the right user and password."
	}
	return status
}

// Close cancels the requests in progress and waits for them.
func (r *Reader) Close() {
	for _, w := range r.workers {
		if w.inProgress != nil {
			w.stop()
			<-w.inProgress
			w.inProgress = nil
		}
	}
}
