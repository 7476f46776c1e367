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

// warmUpCycles cycles shake hands and read what is read only once.
const warmUpCycles = 3

// CycleCosts compares processes that watched the cluster side by side.
type CycleCosts struct {
	Floor Cost
	// Core has neither the offsets topic nor client metrics. Each of the others has
	// one thing more: Hour an hour of history to seal, Offsets the offsets topic,
	// and Everything both that topic and client metrics.
	Core, Hour, Offsets, AllFeatures Cost
	Seal                             time.Duration // CPU for an hour
	Load                             float64
}

// Cost is what one process used.
type Cost struct {
	CPU         time.Duration // of the mean cycle
	MaxRequests int64         // in one cycle, as the brokers counted
	Memory
}

// FullCycle returns the CPU of a cycle, with its share of sealing.
func (c *CycleCosts) FullCycle() time.Duration {
	return c.Core.CPU + c.Seal/time.Duration(cyclesPerHour)
}

func (r *run) measureCycles(ctx context.Context, hour *simulatedHour) (*CycleCosts, error) {
	var c CycleCosts
	resumed := func(name string, enabled features) (Cost, error) {
		if err := hour.writeCheckpoint(ctx, r.path(name)); err != nil {
			return Cost{}, err
		}
		return r.measureRackpulse(ctx, r.path(name), enabled)
	}
	measurements := []func() error{
		func() (err error) { c.Hour, err = r.measureRackpulse(ctx, hour.db, features{}); return },
		func() (err error) { c.Floor, err = r.measureFloor(ctx); return },
		func() (err error) { c.Core, err = resumed("core.db", features{}); return },
		func() (err error) { c.Offsets, err = resumed("offsets.db", features{offsetsTopic: true}); return },
		func() (err error) { c.AllFeatures, err = resumed("everything.db", allFeatures); return },
	}
	errs := make([]error, len(measurements))
	var running sync.WaitGroup
	for i, measure := range measurements {
		running.Go(func() {
			// They take turns within the interval, so as not to compete.
			if errs[i] = sleep(ctx, r.Interval*time.Duration(i)/time.Duration(len(measurements))); errs[i] == nil {
				errs[i] = measure()
			}
		})
	}
	running.Wait()
	load, err := machineLoad()
	if err := errors.Join(errors.Join(errs...), err); err != nil {
		return nil, err
	}

	// The binary seals a minute after its start. What a short run leaves is sealed here.
	left, err := hour.seal(ctx)
	c.Seal, c.Load = max(c.Hour.CPU-c.Core.CPU, 0)*time.Duration(r.Cycles)+left, load
	return &c, err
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
	if cost, err = r.meter(ctx, kafka, server.PID()); err != nil {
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
	cost, err := r.meter(ctx, kafka, floor.PID())
	return cost, errors.Join(err, floor.Exited())
}

// meteredKafka serves one process, and tells when each of its cycles begins.
type meteredKafka struct {
	*synthetic.Server
	cycles chan int64 // the requests so far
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

// meter counts all that a process uses over whole intervals, so also between cycles.
func (r *run) meter(ctx context.Context, kafka meteredKafka, pid int) (cost Cost, err error) {
	timeout := time.Minute + 3*r.Interval
	var first, last time.Duration
	var before int64
	for cycle := -warmUpCycles; cycle <= r.Cycles; cycle++ {
		select {
		case requests := <-kafka.cycles:
			if cycle > 0 {
				cost.MaxRequests = max(cost.MaxRequests, requests-before)
			}
			before = requests
		case <-time.After(timeout):
			return cost, fmt.Errorf("no cycle began in %v", timeout)
		case <-ctx.Done():
			return cost, ctx.Err()
		}
		if last, err = cpuTime(pid); err != nil {
			return cost, err
		}
		if cycle == 0 {
			first = last
		}
	}
	cost.CPU = (last - first) / time.Duration(r.Cycles)
	cost.Memory, err = memoryOf(pid)
	return cost, err
}
