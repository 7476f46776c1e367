package bench

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/collector"
	"github.com/rackpulse/rackpulse/internal/analysis"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/config"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/lab/internal/synthetic"
	"github.com/rackpulse/rackpulse/store"
)

const (
	// storedInterval is the default interval. History always uses it.
	storedInterval = 10 * time.Second
	cyclesPerHour  = int(time.Hour / storedInterval)
	// sampledTopics is how many topics the default budget samples in a cycle.
	sampledTopics = 31
)

// simulatedHour is an hour of synthetic data, processed by the real analysis and store.
type simulatedHour struct {
	db         string // the database's path; the hour is not sealed yet
	last       *insight.Cluster
	earlier    *insight.Cluster // the one analysed before last
	checkpoint store.Checkpoint
}

// repeat returns the last two results in turn. The store writes nothing for a figure
// that has not changed, so repeating one would make history seem cheap.
func (h *simulatedHour) repeat(n int) *insight.Cluster {
	c := *h.last
	if n%2 == 1 {
		c.Groups, c.Topics = h.earlier.Groups, h.earlier.Topics
	}
	return &c
}

// simulateHour stores a cycle each interval. It analyses one cycle in every stride, and
// repeats the last results in between.
func (r *run) simulateHour(ctx context.Context, interval time.Duration, stride int) (*simulatedHour, error) {
	snap, settings, err := r.firstSnapshot(ctx)
	if err != nil {
		return nil, err
	}
	settings.Interval = interval * time.Duration(stride)
	h, state := &simulatedHour{db: r.path("hour.db")}, analysis.New()
	return h, withStore(ctx, h.db, func(db *store.Store) error {
		// The cycles before the hour are not stored. They only warm up the analysis, so that
		// no figure in the hour is unknown.
		for cycle := -3 * stride; cycle < int(time.Hour/interval); cycle++ {
			at := r.timeOf(cycle, interval)
			if cycle%stride == 0 {
				snap = r.advance(*snap, cycle, at)
				h.earlier, h.last = h.last, state.Step(snap, settings)
			}
			if cycle < 0 {
				continue
			}
			h.last.At, h.last.Interval, h.last.Observed = at, interval, interval
			if err := db.Save(ctx, h.repeat(cycle%stride), store.Checkpoint{}); err != nil {
				return err
			}
		}
		h.checkpoint.Ledger, err = state.Ledger()
		if err != nil {
			return err
		}
		h.checkpoint.Memory, err = state.Memory()
		if err != nil {
			return err
		}
		return db.Save(ctx, h.last, h.checkpoint)
	})
}

// firstSnapshot runs one real collection, and returns the settings that the binary would use.
func (r *run) firstSnapshot(ctx context.Context) (*cluster.Snapshot, analysis.Settings, error) {
	var settings analysis.Settings
	kafka, err := r.cluster.Serve(func(int64) {})
	if err != nil {
		return nil, settings, err
	}
	defer kafka.Close()

	file := r.path("hour.yaml")
	if err := os.WriteFile(file, []byte(r.configuration(kafka.Addr(), features{})), 0o600); err != nil {
		return nil, settings, err
	}
	cfg, err := config.Flags{Config: file}.Load(func(string) string { return "" })
	if err != nil {
		return nil, settings, err
	}
	c := cfg.Clusters[0]
	settings = analysis.Settings{Cluster: c.Name, Teams: cfg.Teams, Zones: c.Zones}

	source, err := collector.New(collector.Config{Brokers: c.Brokers, Interval: time.Minute, SkipOffsetsTopic: true})
	if err != nil {
		return nil, settings, err
	}
	snap, err := source.Collect(ctx)
	return snap, settings, errors.Join(err, source.Close())
}

func (r *run) timeOf(cycle int, interval time.Duration) time.Time {
	const jitter = 37 // milliseconds, so that timestamps compress no better than real ones
	return r.hour.Add(time.Duration(cycle)*interval + time.Duration(1+cycle*cycle%jitter)*time.Millisecond)
}

// advance returns what the collection after snap would find. As in the collector,
// the two share the slices that have not changed.
func (r *run) advance(snap cluster.Snapshot, cycle int, at time.Time) *cluster.Snapshot {
	snap.At, snap.Batches = at, nil
	snap.Topics, snap.Groups = slices.Clone(snap.Topics), slices.Clone(snap.Groups)
	samplingPeriod := 1 + len(snap.Topics)/2/sampledTopics
	for i := range snap.Topics {
		t := &snap.Topics[i]
		topic, ok := synthetic.Number(t.Name)
		if !ok {
			continue
		}
		if r.cluster.Busy(topic) {
			t.Partitions = slices.Clone(t.Partitions)
			for j := range t.Partitions {
				p := &t.Partitions[j]
				p.End = cluster.Some(r.cluster.End(topic, p.ID, at))
				p.LastStable = p.End
			}
		}
		if cycle < 0 || r.cluster.Busy(topic) && (topic/2-cycle)%samplingPeriod == 0 {
			snap.Batches = append(snap.Batches, r.sample(topic, t))
		}
	}
	for i := range snap.Groups {
		g := &snap.Groups[i]
		group, _ := synthetic.Number(g.Name)
		if !r.cluster.Moves(group) {
			continue
		}
		g.Commits = slices.Clone(g.Commits)
		for j := range g.Commits {
			c := &g.Commits[j]
			topic, _ := synthetic.Number(c.Topic)
			c.Offset = r.cluster.Commit(group, topic, c.Partition, at)
		}
	}
	return &snap
}

func (r *run) sample(topic int, t *cluster.Topic) cluster.BatchRun {
	const batches = 32
	run := cluster.BatchRun{TopicPartition: cluster.TopicPartition{Topic: t.Name}}
	for offset := t.Partitions[0].End.Value - 500; len(run.Batches) < batches; {
		b := r.cluster.BatchAt(topic, offset)
		run.Batches = append(run.Batches, cluster.Batch{
			BaseOffset: b.BaseOffset, Offsets: b.Records, Records: b.Records, Bytes: b.Bytes, MaxTime: b.Written,
		})
		offset = b.BaseOffset + int64(b.Records)
	}
	return run
}

// writeCheckpoint creates a database that has the analysis checkpoint but no history.
func (h *simulatedHour) writeCheckpoint(ctx context.Context, path string) error {
	return withStore(ctx, path, func(db *store.Store) error {
		return db.Save(ctx, &insight.Cluster{Name: h.last.Name, At: time.Now(), Findings: h.last.Findings}, h.checkpoint)
	})
}

// seal seals the hour if it is still unsealed, and returns the CPU time that this took.
func (h *simulatedHour) seal(ctx context.Context) (time.Duration, error) {
	before, err := cpuTime(os.Getpid())
	if err != nil {
		return 0, err
	}
	if err := withStore(ctx, h.db, func(db *store.Store) error { return db.Maintain(ctx, time.Now()) }); err != nil {
		return 0, err
	}
	after, err := cpuTime(os.Getpid())
	return after - before, err
}

func withStore(ctx context.Context, path string, use func(*store.Store) error) error {
	db, err := store.Open(ctx, path, store.Retention{})
	if err != nil {
		return err
	}
	return errors.Join(use(db), db.Close())
}
