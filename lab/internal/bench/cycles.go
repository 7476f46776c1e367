package bench

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"sync"
	"time"

	"github.com/rackpulse/rackpulse/lab/internal/proc"
	"github.com/rackpulse/rackpulse/lab/internal/synthetic"
)

// warmUpCycles are not measured: they open connections and do one-time reads.
const warmUpCycles = 3

// CycleCosts compares processes that collected from the cluster at the same time.
type CycleCosts struct {
	Floor Cost
	// Core reads neither the offsets topic nor client metrics. Hour is Core plus an hour
	// of history to seal. Offsets is Core plus the offsets topic. AllFeatures is Offsets
	// plus client metrics.
	Core, Hour, Offsets, AllFeatures Cost
	Seal                             time.Duration // CPU time to seal one hour
	SealLeft                         time.Duration // the part of it that Hour had not done when the run ended
	Load                             float64
}

// Cost is what one process used.
type Cost struct {
	CPU         time.Duration // mean per cycle
	MaxRequests int64         // in one cycle, counted by the brokers
	// Longest is the longest time from the start of one cycle to the start of the next.
	Longest time.Duration
	// Incomplete counts the cycles that missed a source or were not stored, if each was checked.
	Incomplete int64
	Memory
}

// FullCycle returns the CPU time of a cycle, including its share of the hourly seal.
func (c *CycleCosts) FullCycle() time.Duration {
	return c.Core.CPU + c.Seal/time.Duration(cyclesPerHour)
}

func (r *run) measureCycles(ctx context.Context, hour *simulatedHour) (*CycleCosts, error) {
	var c CycleCosts
	resumed := func(name string, enabled features) (Cost, error) { return r.measureResumed(ctx, hour, name, enabled) }
	load, err := r.sideBySide(ctx,
		func() (err error) { c.Hour, err = r.measureRackpulse(ctx, hour.db, features{}); return },
		func() (err error) { c.Floor, err = r.measureFloor(ctx); return },
		func() (err error) { c.Core, err = resumed("core.db", features{}); return },
		func() (err error) { c.Offsets, err = resumed("offsets.db", features{offsetsTopic: true}); return },
		func() (err error) { c.AllFeatures, err = resumed("everything.db", allFeatures); return },
	)
	if err != nil {
		return nil, err
	}

	// Rackpulse seals a minute after it starts. If the run ended sooner, seal the hour here.
	c.SealLeft, err = hour.seal(ctx)
	c.Seal, c.Load = max(c.Hour.CPU-c.Core.CPU, 0)*time.Duration(r.Cycles)+c.SealLeft, load
	return &c, err
}

// sideBySide runs the measurements at the same time, and returns the machine's load.
func (r *run) sideBySide(ctx context.Context, measurements ...func() error) (float64, error) {
	errs := make([]error, len(measurements))
	var running sync.WaitGroup
	for i, measure := range measurements {
		running.Go(func() {
			// Stagger the processes over the interval, so that they do not compete for CPU.
			errs[i] = sleep(ctx, r.Interval*time.Duration(i)/time.Duration(len(measurements)))
			if errs[i] == nil {
				errs[i] = measure()
			}
		})
	}
	running.Wait()
	load, err := machineLoad()
	return load, errors.Join(errors.Join(errs...), err)
}

// measureResumed starts from the hour's checkpoint, without its history.
func (r *run) measureResumed(ctx context.Context, hour *simulatedHour, name string, enabled features) (Cost, error) {
	if err := hour.writeCheckpoint(ctx, r.path(name)); err != nil {
		return Cost{}, err
	}
	return r.measureRackpulse(ctx, r.path(name), enabled)
}

func (r *run) measureRackpulse(ctx context.Context, db string, enabled features) (cost Cost, err error) {
	kafka, err := r.serveMetered()
	if err != nil {
		return cost, err
	}
	defer kafka.Close()
	server, err := r.start(ctx, kafka.Addr(), db, enabled)
	if err != nil {
		return cost, err
	}
	defer func() { err = errors.Join(err, server.Close()) }()
	cost, err = r.meter(ctx, kafka, server.PID(), func() error { return checkLastCycle(ctx, server, enabled) })
	if err != nil {
		return cost, err
	}
	return cost, r.awaitFullCollection(ctx, server, enabled)
}

func (r *run) measureFloor(ctx context.Context) (Cost, error) {
	kafka, err := r.serveMetered()
	if err != nil {
		return Cost{}, err
	}
	defer kafka.Close()
	floor, err := proc.Start(exec.Command(r.path("floor"), "-broker", kafka.Addr(), "-interval", r.Interval.String()), r.path("floor.log"))
	if err != nil {
		return Cost{}, err
	}
	defer floor.Kill()
	cost, err := r.meter(ctx, kafka, floor.PID(), floor.Exited)
	return cost, errors.Join(err, floor.Exited())
}

// meteredKafka serves one client process and signals the start of each of its cycles.
type meteredKafka struct {
	*synthetic.Server
	cycles chan int64 // receives the request count so far when a cycle starts
}

func (r *run) serveMetered() (k meteredKafka, err error) {
	k.cycles = make(chan int64, warmUpCycles+r.Cycles+1)
	k.Server, err = r.cluster.Serve(func(requests int64) {
		select {
		case k.cycles <- requests:
		default: // the measurement is over
		}
	})
	return k, err
}

// meter measures a process over whole intervals, so work between cycles counts too.
func (r *run) meter(ctx context.Context, kafka meteredKafka, pid int, check func() error) (cost Cost, err error) {
	timeout := time.Minute + 3*r.Interval
	var first, last time.Duration
	var before int64
	var began time.Time
	for cycle := -warmUpCycles; cycle <= r.Cycles; cycle++ {
		select {
		case requests := <-kafka.cycles:
			if cycle > 0 {
				cost.MaxRequests = max(cost.MaxRequests, requests-before)
				cost.Longest = max(cost.Longest, time.Since(began))
			}
			before, began = requests, time.Now()
		case <-time.After(timeout):
			return cost, fmt.Errorf("no cycle began in %v", timeout)
		case <-ctx.Done():
			return cost, ctx.Err()
		}
		last, err = cpuTime(pid)
		if err != nil {
			return cost, err
		}
		if cycle == 0 {
			first = last
		}
		if cycle > 0 && r.checkEachCycle {
			if err := check(); err != nil {
				r.Log.Warn("a cycle was incomplete", "error", err)
				cost.Incomplete++
			}
		}
	}
	cost.CPU = (last - first) / time.Duration(r.Cycles)
	cost.Memory, err = memoryOf(pid)
	return cost, err
}
