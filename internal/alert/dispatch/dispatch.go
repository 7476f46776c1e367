// Package dispatch applies the alert policy to the latest collections and delivers the notices. It
// works from memory and saves in the background, so a failing disk stops no alert.
package dispatch

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

const (
	tick        = time.Second
	sendTimeout = 15 * time.Second
)

// Sender sends notices as one message. Its error is stored and shown, so it must hold no secret.
type Sender interface {
	Send(context.Context, []alert.Notice) error
}

// MailSender is a Sender that can send to only some of its recipients, or to all except some.
type MailSender interface {
	SendToSome(ctx context.Context, notices []alert.Notice, only, except []string) error
}

// Settings is the configuration that can be replaced while running.
type Settings struct {
	alert.Policy
	Senders map[string]Sender // by the name of each of the policy's channels
	// Ping, if set, tells a dead man's switch that alerts are still being delivered.
	Ping      func(context.Context) error
	PingEvery time.Duration
}

// Archive stores the alerting state across restarts.
type Archive interface {
	// SaveAlerts replaces the stored state atomically.
	SaveAlerts(context.Context, alert.SavedState) error
}

// Dispatcher evaluates and delivers the alerts of all clusters. It is safe for concurrent use.
type Dispatcher struct {
	clusters func() []*insight.Cluster
	archive  Archive
	log      *slog.Logger

	storeFailure func(cluster string) error // may be nil

	mu       sync.Mutex // never held across a send or a save
	settings Settings
	trackers []*alert.Tracker
	outbox   outbox
	channels map[string]*channelState // by name
	deadMan  jobSlot
	saving   jobSlot
	unsaved  bool // something other than a timer has changed since the last save
}

// New resumes from saved state. Nothing is evaluated or sent before Run.
func New(clusters func() []*insight.Cluster, archive Archive, saved alert.SavedState, settings Settings, log *slog.Logger) *Dispatcher {
	d := &Dispatcher{clusters: clusters, archive: archive, log: log, outbox: saved.Outbox, channels: map[string]*channelState{}}
	for i := range saved.Trackers {
		d.trackers = append(d.trackers, &saved.Trackers[i])
	}
	d.Apply(settings)
	return d
}

// WatchStore makes an error from failure raise the StoreFailing alert, as a cluster's own
// StoreFailure does. Call it before Run. failure is called every second, and must not block.
func (d *Dispatcher) WatchStore(failure func(cluster string) error) { d.storeFailure = failure }

// latestClusters returns the latest collections, with the error from WatchStore.
func (d *Dispatcher) latestClusters() []*insight.Cluster {
	clusters := slices.Clone(d.clusters())
	if d.storeFailure == nil {
		return clusters
	}
	for i, c := range clusters {
		if err := d.storeFailure(c.Name); err != nil {
			failing := *c
			failing.StoreFailure, clusters[i] = err.Error(), &failing
		}
	}
	return clusters
}

// Apply replaces the settings. Open alerts stay open, and are sent to any new channel that they are
// routed to. Messages queued for a removed channel fail.
func (d *Dispatcher) Apply(settings Settings) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.settings = settings
	d.followRenames()
	d.requeueFailed()
}

func (d *Dispatcher) followRenames() {
	for _, t := range d.trackers {
		t.FollowRenames(&d.settings.Policy)
	}
	for i := range d.outbox {
		d.settings.FollowRename(&d.outbox[i].Notice.Notified)
	}
}

// Run evaluates and delivers alerts until ctx ends, then saves the state.
func (d *Dispatcher) Run(ctx context.Context) {
	var work sync.WaitGroup
	for ticks := time.Tick(tick); ctx.Err() == nil; {
		for _, job := range d.step(time.Now()) {
			work.Go(func() { job(ctx) })
		}
		select {
		case <-ticks:
		case <-ctx.Done():
		}
	}
	work.Wait()

	d.mu.Lock()
	if d.saving.busy { // the disk hangs
		d.mu.Unlock()
		return
	}
	save := d.save()
	d.mu.Unlock()
	save(ctx)
}

// job is slow work, which runs without the lock.
type job func(context.Context)

// step evaluates every cluster and returns the jobs that are due.
func (d *Dispatcher) step(now time.Time) (jobs []job) {
	clusters := d.latestClusters()
	d.mu.Lock()
	defer d.mu.Unlock()

	for _, c := range clusters {
		d.enqueue(d.tracker(c.Name).Step(&d.settings.Policy, c, now))
	}
	for _, t := range d.trackers {
		if !slices.ContainsFunc(clusters, func(c *insight.Cluster) bool { return c.Name == t.Cluster }) {
			d.enqueue(t.Close(&d.settings.Policy, now))
		}
	}
	d.abandon(now)

	if d.saveIsDue(now) {
		jobs = append(jobs, d.save())
	}
	for _, c := range d.settings.Channels {
		if deliver := d.nextSend(c, now); deliver != nil {
			jobs = append(jobs, deliver)
		}
		if retry := d.nextMailboxRetry(c, now); retry != nil {
			jobs = append(jobs, retry)
		}
	}
	// The ping is started from this loop, so that it stops if evaluation does.
	if d.settings.Ping != nil && d.deadMan.ready(now, d.settings.PingEvery) {
		jobs = append(jobs, d.ping(now))
	}
	return jobs
}

func (d *Dispatcher) tracker(cluster string) *alert.Tracker {
	if i := slices.IndexFunc(d.trackers, func(t *alert.Tracker) bool { return t.Cluster == cluster }); i >= 0 {
		return d.trackers[i]
	}
	t := &alert.Tracker{Cluster: cluster}
	d.trackers = append(d.trackers, t)
	return t
}

func (d *Dispatcher) enqueue(notices []alert.Notice) {
	for _, n := range notices {
		d.outbox.add(alert.Delivery{Notice: n, Outcome: alert.Queued})
		d.unsaved = true
	}
}

// jobSlot runs one job of a kind at a time, and keeps the last one's result.
type jobSlot struct {
	busy    bool
	began   time.Time
	ran     bool // a job has finished
	failure string
}

func (s *jobSlot) begin(now time.Time) { s.busy, s.began = true, now }

// ready reports whether the slot is free and its last job began at least interval ago.
func (s *jobSlot) ready(now time.Time, interval time.Duration) bool {
	return !s.busy && now.Sub(s.began) >= interval
}

// finish frees the slot, and records the job's result.
func (s *jobSlot) finish(err error, log *slog.Logger, failed, recovered string) {
	s.busy, s.ran = false, true
	s.record(err, log, failed, recovered)
}

// record logs only when the result changes, so an outage logs one failure and one recovery.
func (s *jobSlot) record(err error, log *slog.Logger, failed, recovered string) {
	previous := s.failure
	s.failure = errorText(err)
	switch s.failure {
	case previous:
	case "":
		log.Info(recovered)
	default:
		log.Error(failed, "error", s.failure)
	}
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return human.Short(err.Error(), 300)
}
