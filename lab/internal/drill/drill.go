// Package drill injects faults into real clients while two Rackpulse processes
// watch, one with client metrics and one without, and scores their verdicts
// against an answer key: expect.go for Run, which shortens the timeouts, and
// defaults_key.go for RunDefaults.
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
	// warmUp is how long Rackpulse watches the groups commit normally before any fault.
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
	// Watch is the minimum time for which the healthy groups are watched.
	Watch time.Duration
	// ExtraWait is how long to keep waiting for a verdict after its deadline.
	ExtraWait time.Duration
	// Prefix is prepended to the name of every topic and group.
	Prefix string
	// TraceDir receives the trace, unless it is empty.
	TraceDir string
	Log      *slog.Logger
}

// Run performs a drill. An error means that it could not be carried out; missed
// verdicts are in the result.
func Run(ctx context.Context, cluster *kafka.Cluster, options Options) (Result, error) {
	ctx, fail := context.WithCancelCause(ctx)
	d := &drill{Options: options, env: &environment{cluster: cluster, prefix: options.Prefix, lifetime: ctx}}
	d.plan()
	err := d.run(ctx, fail)
	fail(nil)

	err = errors.Join(err, d.close())
	result := d.result()
	return result, errors.Join(err, d.writeTrace(result.Report(), traceHeading))
}

// close stops the watchers and the clients. Cancel their context first.
func (d *drill) close() (err error) {
	for _, w := range d.watchers {
		err = errors.Join(err, w.close())
	}
	d.env.close()
	return err
}

func (d *drill) startWatchers(ctx context.Context, fail context.CancelCauseFunc) error {
	for _, metrics := range []bool{true, false} {
		w, err := startWatcher(ctx, d.env, metrics, fail)
		if err != nil {
			return err
		}
		d.watchers = append(d.watchers, w)
		d.Log.Info("watching", "watcher", watcherName(w.metrics), "url", w.server.URL)
	}
	return nil
}

type drill struct {
	Options
	env      *environment
	watchers []*watcher

	healthy    []*scenario
	faults     []*scenario // all but broker loss
	brokerLoss *scenario   // nil if it was not requested
	skipped    map[Cell]string
	// healthyUntil is when scoring of the healthy groups ends, before the broker is killed.
	healthyUntil time.Time
}

// plan creates a scenario for each healthy workload and each requested fault.
func (d *drill) plan() {
	unsupported := func(kind clients.Kind) bool {
		return kind == clients.JavaKIP848 && !d.env.cluster.HasConsumerProtocol()
	}
	if kinds := slices.DeleteFunc(slices.Clone(d.Healthy), unsupported); len(kinds) > 0 {
		for _, spec := range healthySpecs() {
			d.healthy = append(d.healthy, d.env.addScenario(spec, kinds))
		}
	}

	d.skipped = map[Cell]string{}
	kinds := map[Fault][]clients.Kind{}
	for _, cell := range d.Cells {
		switch {
		case notApplicable[cell] != "":
			d.skipped[cell] = notApplicable[cell]
		case unsupported(cell.Client):
			d.skipped[cell] = "Kafka " + d.env.cluster.Version + " has no KIP-848"
		default:
			kinds[cell.Fault] = append(kinds[cell.Fault], cell.Client)
		}
	}
	for _, fault := range Faults() {
		if len(kinds[fault]) == 0 {
			continue
		}
		if s := d.env.addScenario(faultSpec(fault), kinds[fault]); fault == BrokerLoss {
			d.brokerLoss = s
		} else {
			d.faults = append(d.faults, s)
		}
	}
}

func (d *drill) run(ctx context.Context, fail context.CancelCauseFunc) error {
	d.Log.Info("starting the clients")
	if err := withStepTimeout(ctx, d.env.start); err != nil {
		return fmt.Errorf("start the clients: %w", err)
	}
	if err := d.startWatchers(ctx, fail); err != nil {
		return err
	}
	began := time.Now()
	if err := sleep(ctx, warmUp); err != nil {
		return err
	}

	d.Log.Info("injecting the faults")
	if err := d.injectFaults(ctx, d.faults); err != nil {
		return err
	}
	if err := d.writeTrace(d.result().Report(), traceHeading); err != nil {
		return err
	}
	err := withStepTimeout(ctx, func(ctx context.Context) error { return forEach(ctx, d.faults, tearDown) })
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
	d.healthyUntil = time.Now()
	d.Log.Info("killing a broker")
	return d.injectFaults(ctx, []*scenario{d.brokerLoss})
}

// injectAll returns when the scenarios' faults are in place.
func injectAll(ctx context.Context, scenarios []*scenario) error {
	return withStepTimeout(ctx, func(ctx context.Context) error {
		return forEach(ctx, scenarios, func(ctx context.Context, s *scenario) error {
			// Inject a second apart, so that the faults start at different points of a cycle.
			if err := sleep(ctx, time.Duration(slices.Index(scenarios, s))*time.Second); err != nil {
				return err
			}
			if err := s.inject(ctx, s); err != nil {
				return fmt.Errorf("inject %s: %w", s.name, err)
			}
			return nil
		})
	})
}

// injectFaults injects the scenarios' faults, and returns when their scores are final.
func (d *drill) injectFaults(ctx context.Context, scenarios []*scenario) error {
	if err := injectAll(ctx, scenarios); err != nil {
		return err
	}
	for _, in := range injections(scenarios) {
		for _, w := range d.watchers {
			for !in.isFinal(w.polls(), time.Now(), d.ExtraWait) {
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
		for _, in := range injections(d.env.scenarios) {
			card.Outcomes = append(card.Outcomes, in.score(polls))
		}
		if !d.healthyUntil.IsZero() {
			polls = pollsUntil(polls, d.healthyUntil)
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

// injections returns the faults that are in place.
func injections(scenarios []*scenario) []injection {
	var all []injection
	for _, g := range groupsOf(scenarios) {
		if !g.injection.inPlace.IsZero() {
			all = append(all, g.injection)
		}
	}
	return all
}
