package bench

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/lab/internal/synthetic"
)

// Shape is a cluster unlike the usual one, with its targets. A target of zero is none.
type Shape struct {
	Name, Title string
	Groups      int
	Cluster     synthetic.Shape
	Interval    time.Duration

	enabled       features
	seals         bool // whether a seal is measured
	deadline      bool // whether each cycle is checked; the floor is then left out, as it would take the cores
	maxFloorRatio float64
	maxMemory     int64
}

// maxAbandonedRatio limits the CPU with abandoned groups, over that without.
const maxAbandonedRatio = 3

var shapes = []Shape{
	{
		Name: "rest", Title: "500 groups with nothing moving", Interval: storedInterval,
		Groups: UsualGroups, Cluster: synthetic.Shape{AtRest: true}, maxFloorRatio: 1.5,
	},
	{
		Name: "abandoned", Title: "15,000 abandoned groups beside 60 live ones", Interval: storedInterval,
		Groups: 60, Cluster: synthetic.Shape{BusyEvery: 1, Abandoned: 15_000}, enabled: features{offsetsTopic: true}, maxMemory: 200 << 20,
	},
	{
		Name: "wide-topic", Title: "20 groups of 50 members on one topic of 5,000 partitions", Interval: storedInterval,
		Groups: 20, Cluster: synthetic.Shape{Topics: 1, Partitions: 5000, Reads: 1, Members: 50, BusyEvery: 1}, seals: true,
	},
	{
		Name: "wide-groups", Title: "4 groups of 20 members on 3,000 topics of 12 partitions", Interval: storedInterval,
		Groups: 4, Cluster: synthetic.Shape{Topics: 3000, Partitions: 12, Reads: 3000, Members: 20, BusyEvery: 1}, seals: true,
	},
	{
		Name: "brokers", Title: "500 groups on 100 brokers", Interval: storedInterval,
		Groups: UsualGroups, Cluster: synthetic.Shape{Brokers: 100},
	},
	{
		Name: "million", Title: "A million partitions on 100 brokers, a tenth moving", Interval: 30 * time.Second,
		Groups: 10_000, Cluster: synthetic.Shape{Brokers: 100, Partitions: 100, Reads: 1, BusyEvery: 10}, enabled: features{offsetsTopic: true}, deadline: true, maxMemory: 3 << 30,
	},
}

// ShapeNames lists the names that ShapeNamed takes.
func ShapeNames() string {
	var names []string
	for _, s := range shapes {
		names = append(names, s.Name)
	}
	return strings.Join(names, ", ")
}

// ShapeNamed returns one of the benchmark's shapes.
func ShapeNamed(name string) (Shape, error) {
	for _, s := range shapes {
		if s.Name == name {
			return s, nil
		}
	}
	return Shape{}, fmt.Errorf("%q is none of %s", name, ShapeNames())
}

// ShapeResult compares processes that collected at the same time.
type ShapeResult struct {
	Shape
	Floor, Rackpulse Cost
	Sealing          Cost          // with an hour of history to seal, if the shape measures that
	LiveOnly         Cost          // on the same cluster without its abandoned groups, if it has any
	SealLeft         time.Duration // CPU time of the seal that Sealing had not done when the run ended
	Load             float64
}

// RunShape measures that many cycles of one shape, in a temporary directory.
func RunShape(ctx context.Context, s Shape, cycles int, log *slog.Logger) (result ShapeResult, err error) {
	result.Shape = s
	r, err := newRun(ctx, Options{Groups: s.Groups, Shape: s.Cluster, Interval: s.Interval, Cycles: max(cycles, 1), Log: log})
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, r.close()) }()
	r.checkEachCycle = s.deadline

	var hour *simulatedHour
	measure := func() (Cost, error) { return r.measureRackpulse(ctx, r.path("fresh.db"), s.enabled) }
	measurements := []func() error{func() (err error) { result.Rackpulse, err = measure(); return }}
	if !s.deadline {
		measurements = append(measurements, func() (err error) { result.Floor, err = r.measureFloor(ctx); return })
	}
	if s.seals {
		log.Info("simulating an hour", "shape", s.Name)
		hour, err = r.simulateHour(ctx, s.Interval, 1)
		if err != nil {
			return result, fmt.Errorf("simulate an hour: %w", err)
		}
		measure = func() (Cost, error) { return r.measureResumed(ctx, hour, "resumed.db", s.enabled) }
		measurements = append(measurements, func() (err error) { result.Sealing, err = r.measureRackpulse(ctx, hour.db, s.enabled); return })
	}
	if s.Cluster.Abandoned > 0 {
		live := *r
		live.cluster.Abandoned = 0
		measurements = append(measurements, func() (err error) {
			result.LiveOnly, err = live.measureRackpulse(ctx, r.path("live.db"), s.enabled)
			return err
		})
	}
	log.Info("watching cycles", "shape", s.Name, "count", r.Cycles)
	result.Load, err = r.sideBySide(ctx, measurements...)
	if err == nil && s.seals {
		result.SealLeft, err = hour.seal(ctx)
	}
	return result, err
}
