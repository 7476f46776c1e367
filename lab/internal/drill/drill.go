// Package drill injects faults into real clients while two Rackpulse processes
// watch, one with client metrics and one without, and scores their verdicts
// against the answers in expect.go.
package drill

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/lab/internal/clients"
	"github.com/rackpulse/rackpulse/lab/internal/kafka"
)

const (
	// warmUp is how long every group is seen to commit normally before any fault.
	warmUp = 30 * time.Second
	// stepTimeout bounds each step that waits on clients or brokers.
	stepTimeout = 4 * time.Minute
)

// Options describes a run.
type Options struct {
	// Cells are the faults to inject. Broker loss leaves its broker dead.
	Cells []Cell
	// Healthy are the kinds of client that also run groups with no fault.
	Healthy []clients.Kind
	// Watch is the least time for which the healthy groups are watched.
	Watch time.Duration
	// Patience is how long past its deadline a verdict is still waited for.
	Patience time.Duration
	// Prefix starts the name of every topic and group.
	Prefix string
	// TraceDir receives the trace, unless it is empty.
	TraceDir string
	Log      *slog.Logger
}

// Run performs a drill. An error means that it could not be carried out; missed
// verdicts are in the result.
func Run(ctx context.Context, cluster *kafka.Cluster, options Options) (Result, error) {
	ctx, fail := context.WithCancelCause(ctx)
	d := &drill{Options: options, stage: &stage{cluster: cluster, prefix: options.Prefix, lifetime: ctx}}
	d.cast()
	err := d.perform(ctx, fail)
	fail(nil)

	for _, w := range d.watchers {
		err = errors.Join(err, w.close())
	}
	d.stage.close()
	result := d.result()
	return result, errors.Join(err, d.writeTrace(result))
}

type drill struct {
	Options
	stage    *stage
	watchers []*watcher

	healthy    []*scene
	faults     []*scene // all but broker loss
	brokerLoss *scene   // nil if it is left out
	skipped    map[Cell]string
	// calmUntil ends the time in which the healthy groups must raise no alarm.
	calmUntil time.Time
}

// cast decides which groups run.
func (d *drill) cast() {
	unsupported := func(kind clients.Kind) bool {
		return kind == clients.JavaKIP848 && !d.stage.cluster.HasConsumerProtocol()
	}
	if kinds := slices.DeleteFunc(slices.Clone(d.Healthy), unsupported); len(kinds) > 0 {
		for _, script := range healthyScripts() {
			d.healthy = append(d.healthy, d.stage.addScene(script, kinds))
		}
	}

	d.skipped = map[Cell]string{}
	kinds := map[Fault][]clients.Kind{}
	for _, cell := range d.Cells {
		switch {
		case notApplicable[cell] != "":
			d.skipped[cell] = notApplicable[cell]
		case unsupported(cell.Client):
			d.skipped[cell] = "Kafka " + d.stage.cluster.Version + " has no KIP-848"
		default:
			kinds[cell.Fault] = append(kinds[cell.Fault], cell.Client)
		}
	}
	for _, fault := range Faults() {
		if len(kinds[fault]) == 0 {
			continue
		}
		if s := d.stage.addScene(faultScript(fault), kinds[fault]); fault == BrokerLoss {
			d.brokerLoss = s
		} else {
			d.faults = append(d.faults, s)
		}
	}
}

func (d *drill) perform(ctx context.Context, fail context.CancelCauseFunc) error {
	d.Log.Info("starting the clients")
	if err := step(ctx, d.stage.start); err != nil {
		return fmt.Errorf("start the clients: %w", err)
	}
	for _, metrics := range []bool{true, false} {
		w, err := startWatcher(ctx, d.stage, metrics, fail)
		if err != nil {
			return err
		}
		d.watchers = append(d.watchers, w)
		d.Log.Info("watching", "watcher", watcherName(w.metrics), "url", w.server.URL)
	}
	began := time.Now()
	if err := sleep(ctx, warmUp); err != nil {
		return err
	}

	d.Log.Info("injecting the faults")
	if err := d.play(ctx, d.faults); err != nil {
		return err
	}
	if err := d.writeTrace(d.result()); err != nil {
		return err
	}
	err := step(ctx, func(ctx context.Context) error { return each(ctx, d.faults, retire) })
	if err != nil {
		return fmt.Errorf("end the faults: %w", err)
	}

	if left := d.Watch - time.Since(began); left > 0 {
		d.Log.Info("watching the healthy groups", "for", left.Round(time.Second))
		if err := sleep(ctx, left); err != nil {
			return err
		}
	}
	if d.brokerLoss == nil {
		return nil
	}
	d.calmUntil = time.Now()
	d.Log.Info("killing a broker")
	return d.play(ctx, []*scene{d.brokerLoss})
}

// play injects the scenes' faults, and returns when nothing more can change their scores.
func (d *drill) play(ctx context.Context, scenes []*scene) error {
	err := step(ctx, func(ctx context.Context) error {
		return each(ctx, scenes, func(ctx context.Context, s *scene) error {
			// A second apart, the faults fall on every part of the cycle.
			if err := sleep(ctx, time.Duration(slices.Index(scenes, s))*time.Second); err != nil {
				return err
			}
			if err := s.inject(ctx, s); err != nil {
				return fmt.Errorf("inject %s: %w", s.name, err)
			}
			return nil
		})
	})
	if err != nil {
		return err
	}
	for _, t := range trials(scenes) {
		for _, w := range d.watchers {
			for !t.settled(w.polls(), time.Now(), d.Patience) {
				if err := sleep(ctx, time.Second); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// result scores all that has been seen so far.
func (d *drill) result() Result {
	result := Result{NotApplicable: d.skipped}
	for _, w := range d.watchers {
		polls := w.polls()
		card := Scorecard{Metrics: w.metrics}
		for _, t := range trials(d.stage.scenes) {
			card.Outcomes = append(card.Outcomes, t.score(polls))
		}
		if !d.calmUntil.IsZero() {
			polls = until(polls, d.calmUntil)
		}
		for _, s := range d.healthy {
			for _, g := range s.groups {
				card.Healthy = append(card.Healthy, scoreHealthy(g.name, polls))
			}
		}
		if len(polls) > 0 {
			card.Watched = polls[len(polls)-1].at.Sub(polls[0].at)
		}
		result.Scorecards = append(result.Scorecards, card)
	}
	return result
}

// trials returns the faults that are in place.
func trials(scenes []*scene) []trial {
	var all []trial
	for _, s := range scenes {
		for _, g := range s.groups {
			if !g.trial.inPlace.IsZero() {
				all = append(all, g.trial)
			}
		}
	}
	return all
}
