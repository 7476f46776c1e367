package drill

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rackpulse/rackpulse/lab/internal/clients"
	"github.com/rackpulse/rackpulse/lab/internal/kafka"
)

// startTimeout bounds the start of all clients. A first start downloads their libraries.
const startTimeout = 15 * time.Minute

// Timeline gives the phases of a drill at default settings.
type Timeline struct {
	// WarmUp is how long Rackpulse watches the groups before any fault.
	WarmUp time.Duration
	// Hold is how long the faults last.
	Hold time.Duration
	// Recovery is how long the groups are watched once the faults are healed.
	Recovery time.Duration
	// UntilNamed, unless zero, ends the faults early: once that many collections in a
	// row have named the cause of each.
	UntilNamed int
}

// FullTimeline lets Connect commit three times before any fault, and holds the faults
// until well after the last eviction.
var FullTimeline = Timeline{WarmUp: 190 * time.Second, Hold: 8 * time.Minute, Recovery: 150 * time.Second}

// DefaultsOptions describes a run at default settings. ExtraWait does not apply.
type DefaultsOptions struct {
	Options
	Timeline
	// Interim receives the result as soon as the faults are scored, if the healthy groups
	// are to be watched for longer. It may be nil.
	Interim func(DefaultsResult)
}

// RunDefaults performs a drill with every client and Rackpulse at its default settings.
// An error means that some of it could not be carried out; missed verdicts are in the result.
func RunDefaults(ctx context.Context, cluster *kafka.Cluster, options DefaultsOptions) (DefaultsResult, error) {
	ctx, fail := context.WithCancelCause(ctx)
	env := &environment{cluster: cluster, prefix: options.Prefix, defaults: true, lifetime: ctx}
	d := &defaultsDrill{drill: drill{Options: options.Options, env: env}, Timeline: options.Timeline, interim: options.Interim}
	d.plan()
	err := d.run(ctx, fail)
	fail(nil)
	d.driving.Wait()

	err = errors.Join(err, d.lateErr, d.close())
	for _, g := range groupsOf(d.faults) {
		err = errors.Join(err, g.err)
	}
	result := d.result()
	return result, errors.Join(err, d.writeTrace(result.Report(), defaultsTraceHeading))
}

type defaultsDrill struct {
	drill
	Timeline
	interim func(DefaultsResult)
	driving sync.WaitGroup
	// faultsUntil is when scoring of the faults ends, before their groups are deleted.
	faultsUntil time.Time
	lateErr     error // from healing the faults or stopping their clients
}

func (d *defaultsDrill) plan() {
	for _, w := range defaultsWorkloads() {
		kinds := slices.DeleteFunc(w.kinds, func(kind clients.Kind) bool { return !slices.Contains(d.Healthy, kind) })
		if len(kinds) > 0 {
			d.healthy = append(d.healthy, d.env.addScenario(w.scenarioSpec, kinds))
		}
	}
	d.skipped = map[Cell]string{}
	for _, fault := range DefaultsFaults() {
		var kinds []clients.Kind
		for _, cell := range d.Cells {
			if cell.Fault != fault || !fault.existsFor(cell.Client) {
				continue
			}
			if reason := cell.defaultsNotApplicable(); reason != "" {
				d.skipped[cell] = reason
			} else {
				kinds = append(kinds, cell.Client)
			}
		}
		if len(kinds) > 0 {
			d.faults = append(d.faults, d.env.addScenario(defaultsFaultSpec(fault), kinds))
		}
	}
}

func (d *defaultsDrill) run(ctx context.Context, fail context.CancelCauseFunc) error {
	if err := d.start(ctx, fail); err != nil {
		return err
	}
	began := time.Now()
	if err := sleep(ctx, d.WarmUp); err != nil {
		return err
	}
	if err := d.runFaults(ctx); err != nil {
		return err
	}
	if time.Since(began) >= d.Watch {
		return nil
	}

	result := d.result()
	if d.interim != nil {
		d.interim(result)
	}
	if err := d.writeTrace(result.Report(), defaultsTraceHeading); err != nil {
		return err
	}
	d.Log.Info("stopping the clients that had faults")
	d.finishFaults(ctx, "stop", tearDown)
	left := d.Watch - time.Since(began)
	d.Log.Info("watching the healthy groups", "for", left.Round(time.Second))
	return sleep(ctx, left)
}

// start returns when every group has formed and both watchers have collected once.
func (d *defaultsDrill) start(ctx context.Context, fail context.CancelCauseFunc) error {
	if err := d.writeFile("bootstrap", d.env.bootstrap()+"\n"); err != nil {
		return err
	}
	d.Log.Info("starting the clients", "groups", len(groupsOf(d.env.scenarios)))
	starting, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if err := d.env.start(starting); err != nil {
		return fmt.Errorf("start the clients: %w", err)
	}
	if err := forEach(starting, d.env.scenarios, awaitCaughtUp); err != nil {
		return fmt.Errorf("wait for the groups to catch up: %w", err)
	}
	lines := func(all []string) string { return strings.Join(append(slices.Clone(all), ""), "\n") }
	if err := errors.Join(d.writeFile("connect", lines(d.env.connectURLs)), d.writeFile("scrape", lines(d.env.metricsURLs()))); err != nil {
		return err
	}
	for _, s := range d.healthy {
		if s.drive != nil {
			d.driving.Go(func() { fail(fmt.Errorf("drive %s: %w", s.name, s.drive(ctx, s))) })
		}
	}
	if err := d.startWatchers(ctx, fail); err != nil {
		return err
	}
	return forEach(starting, d.watchers, func(ctx context.Context, w *watcher) error { return w.server.AwaitReady(ctx) })
}

// runFaults injects the faults, holds them, heals them and watches the recovery.
func (d *defaultsDrill) runFaults(ctx context.Context) error {
	d.Log.Info("injecting the faults", "for", d.Hold)
	if err := injectAll(ctx, d.faults); err != nil {
		return err
	}
	for _, g := range groupsOf(d.faults) {
		if g.err != nil {
			d.Log.Error("could not inject a fault", "error", g.err)
		}
	}
	if err := d.writeFile("faults.txt", faultTimes(injections(d.faults))); err != nil {
		return err
	}
	for end := time.Now().Add(d.Hold); time.Now().Before(end) && !d.allNamed(); {
		if err := sleep(ctx, time.Second); err != nil {
			return err
		}
	}

	d.Log.Info("healing the faults")
	for _, g := range groupsOf(d.faults) {
		g.injection.healed = time.Now()
		g.note("drill", "HEAL")
	}
	if err := d.writeFile("faults.txt", faultTimes(injections(d.faults))); err != nil {
		return err
	}
	recovered := time.Now().Add(d.Recovery)
	d.finishFaults(ctx, "heal", func(ctx context.Context, s *scenario) error { return s.heal(ctx, s) })
	err := sleep(ctx, time.Until(recovered))
	d.faultsUntil = time.Now()
	return err
}

// finishFaults runs a step on every fault's scenario. The cells are scored by then, so
// an error is kept for the end and the healthy groups are still watched.
func (d *defaultsDrill) finishFaults(ctx context.Context, step string, do func(context.Context, *scenario) error) {
	errs := make([]error, len(d.faults))
	var running sync.WaitGroup
	for i, s := range d.faults {
		running.Go(func() {
			if err := withStepTimeout(ctx, func(ctx context.Context) error { return do(ctx, s) }); err != nil {
				errs[i] = fmt.Errorf("%s %s: %w", step, s.name, err)
				d.Log.Warn("going on after an error", "error", errs[i])
			}
		})
	}
	running.Wait()
	d.lateErr = errors.Join(errors.Join(errs...), d.lateErr)
}

func (d *defaultsDrill) allNamed() bool {
	if d.UntilNamed == 0 {
		return false
	}
	for _, card := range d.result().Scorecards {
		if slices.ContainsFunc(card.Outcomes, func(o DefaultsOutcome) bool { return !o.Unseen && o.Named < d.UntilNamed }) {
			return false
		}
	}
	return true
}

// result scores all that has been seen so far.
func (d *defaultsDrill) result() DefaultsResult {
	result := DefaultsResult{NotApplicable: d.skipped}
	for _, w := range d.watchers {
		polls := w.polls()
		card := DefaultsScorecard{Metrics: w.metrics}
		if len(polls) > 0 {
			card.Watched = polls[len(polls)-1].at.Sub(polls[0].at)
		}
		for _, g := range groupsOf(d.healthy) {
			scored := g.scoredPolls(polls)
			outcome := scoreHealthy(g.name, scored)
			card.Healthy = append(card.Healthy, outcome)
			if len(scored) > 0 && outcome.HealthyOrIdle == 0 && (w.metrics || !libraries[g.kind].neverCommits) {
				card.NeverGreen = append(card.NeverGreen, g.name)
			}
		}
		if !d.faultsUntil.IsZero() {
			polls = pollsUntil(polls, d.faultsUntil)
		}
		for _, in := range injections(d.faults) {
			card.Outcomes = append(card.Outcomes, in.scoreDefaults(polls, w.metrics))
		}
		result.Scorecards = append(result.Scorecards, card)
	}
	return result
}
