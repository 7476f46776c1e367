// Package dispatch runs the alert policy against the present, and delivers what it
// decides. It works from memory and stores behind, so a failing disk stops no alert.
package dispatch

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/insight"
)

const (
	tick        = time.Second
	sendTimeout = 15 * time.Second
)

// Sender makes one message of some notices. Its error is stored and shown, and so
// holds no secret.
type Sender interface {
	Send(context.Context, []alert.Notice) error
}

// Settings is all that can be replaced while running.
type Settings struct {
	alert.Policy
	Senders map[string]Sender // by the name of each of the policy's channels
	// Ping, unless nil, tells a dead man's switch that alerts still get out.
	Ping      func(context.Context) error
	PingEvery time.Duration
}

// Archive keeps the ledger across restarts.
type Archive interface {
	// SaveAlerts replaces the stored ledger: all of it, or with an error none.
	SaveAlerts(context.Context, alert.Ledger) error
}

// Dispatcher is the running part of alerts. It is safe for concurrent use.
type Dispatcher struct {
	present func() []*insight.Cluster
	archive Archive
	log     *slog.Logger

	mu       sync.Mutex // never held across a send or a save
	settings Settings
	books    []*alert.Tracker
	outbox   outbox
	lines    map[string]*line // by channel
	deadMan  lane
	storing  lane
	unsaved  bool
}

// New picks up from a stored ledger. Nothing is judged or sent before Run.
func New(present func() []*insight.Cluster, archive Archive, saved alert.Ledger, settings Settings, log *slog.Logger) *Dispatcher {
	d := &Dispatcher{present: present, archive: archive, log: log, outbox: resume(saved.Outbox), lines: map[string]*line{}}
	for i := range saved.Books {
		d.books = append(d.books, &saved.Books[i])
	}
	d.Apply(settings)
	return d
}

// Apply replaces the settings. Open alerts stay open, and reach any channel that
// is new to them. What waits for a channel that is gone is given up on.
func (d *Dispatcher) Apply(settings Settings) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.settings = settings
	d.readdress()
	d.revive()
}

func (d *Dispatcher) readdress() {
	for _, b := range d.books {
		b.Readdress(&d.settings.Policy)
	}
	for i := range d.outbox.deliveries {
		d.settings.Readdress(&d.outbox.deliveries[i].Notice.Told)
	}
}

// Run works until ctx ends, and then stores what is unsaved.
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
	save := d.save()
	d.mu.Unlock()
	save(ctx)
}

// job is slow work, which runs without the lock.
type job func(context.Context)

// step judges every cluster, and returns the jobs that are due.
func (d *Dispatcher) step(now time.Time) (jobs []job) {
	clusters := d.present()
	d.mu.Lock()
	defer d.mu.Unlock()

	for _, c := range clusters {
		d.enqueue(d.book(c.Name).Step(&d.settings.Policy, c, now))
	}
	for _, b := range d.books {
		if !slices.ContainsFunc(clusters, func(c *insight.Cluster) bool { return c.Name == b.Cluster }) {
			d.enqueue(b.Close(&d.settings.Policy, now))
		}
	}
	d.abandon(now)

	if d.saveIsDue(now) {
		jobs = append(jobs, d.save())
	}
	for _, c := range d.settings.Channels {
		if deliver := d.next(c, now); deliver != nil {
			jobs = append(jobs, deliver)
		}
	}
	// The ping comes from this loop, so it stops if judging does.
	if d.settings.Ping != nil && d.deadMan.rested(now, d.settings.PingEvery) {
		jobs = append(jobs, d.ping(now))
	}
	return jobs
}

func (d *Dispatcher) book(cluster string) *alert.Tracker {
	if i := slices.IndexFunc(d.books, func(b *alert.Tracker) bool { return b.Cluster == cluster }); i >= 0 {
		return d.books[i]
	}
	b := &alert.Tracker{Cluster: cluster}
	d.books = append(d.books, b)
	return b
}

func (d *Dispatcher) enqueue(notices []alert.Notice) {
	for _, n := range notices {
		d.outbox.add(alert.Delivery{Notice: n, Outcome: alert.Queued})
		d.unsaved = true
	}
}
