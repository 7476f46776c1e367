//go:build lab

package lab_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/lab/internal/product"
	"github.com/rackpulse/rackpulse/lab/internal/truth"
)

const watchInterval = 2 * time.Second

// watcher is a Rackpulse that watches the shared cluster.
type watcher struct{ *product.Server }

// startWatcher runs Rackpulse until the test ends. Each of clusterKeys is a
// line of YAML for the cluster's entry.
func startWatcher(ctx context.Context, t *testing.T, interval time.Duration, clusterKeys ...string) watcher {
	t.Helper()
	yaml := fmt.Sprintf("interval: %s\nclusters:\n  - name: lab\n    brokers: [%s]\n", interval, shared.Bootstrap())
	for _, line := range clusterKeys {
		yaml += "    " + line + "\n"
	}
	server, err := product.Start(ctx, product.Config{YAML: yaml, Dir: shared.Dir})
	must(t, err)
	t.Cleanup(func() {
		if err := server.Close(); err != nil {
			t.Error(err)
		}
		if log, err := os.ReadFile(server.LogPath()); err == nil && t.Failed() {
			t.Logf("Rackpulse logged:\n%s", log)
		}
	})
	return watcher{server}
}

// A groupCheck says what is errs with a group, or returns nil.
type groupCheck func(product.Group) error

// awaitGroup returns the group once it passes every check at once.
func (w watcher) awaitGroup(ctx context.Context, t *testing.T, name string, checks ...groupCheck) product.Group {
	t.Helper()
	var group product.Group
	eventually(ctx, t, func() (err error) {
		group, err = w.Group(context.WithoutCancel(ctx), name)
		if err != nil {
			return err
		}
		return checkGroup(group, checks)
	})
	return group
}

// checkGroupFor requires the checks to pass in every collection over a span of time.
func (w watcher) checkGroupFor(ctx context.Context, t *testing.T, name string, span time.Duration, checks ...groupCheck) {
	t.Helper()
	for until := time.Now().Add(span); ; {
		group, err := w.Group(ctx, name)
		must(t, err)
		must(t, checkGroup(group, checks))
		if group.CollectedAt.After(until) {
			return
		}
		w.awaitCollection(ctx, t, group.CollectedAt)
	}
}

func (w watcher) awaitCollection(ctx context.Context, t *testing.T, after time.Time) product.Cluster {
	t.Helper()
	cluster, err := w.AwaitCollection(ctx, after)
	must(t, err)
	return cluster
}

// awaitSources returns once each of the named sources is ok.
func (w watcher) awaitSources(ctx context.Context, t *testing.T, names ...string) {
	t.Helper()
	eventually(ctx, t, func() error {
		sources, errs := w.Sources(context.WithoutCancel(ctx))
		for _, name := range names {
			source := find(sources, func(s product.Source) bool { return s.Name == name })
			errs = errors.Join(errs, expect(source.State == "ok", "%s is not ok: %+v", name, source))
		}
		return errs
	})
}

// groupCost returns a group's line of the cost, all unknown if it has none.
func (w watcher) groupCost(ctx context.Context, t *testing.T, name string) product.CostLine {
	t.Helper()
	cost, err := w.Cost(context.WithoutCancel(ctx))
	must(t, err)
	return find(cost.Groups, func(g product.GroupCost) bool { return g.Name == name }).CostLine
}

func (w watcher) batchingOf(ctx context.Context, t *testing.T, topic string) product.Batching {
	t.Helper()
	topics, err := w.Batching(context.WithoutCancel(ctx))
	must(t, err)
	return find(topics, func(b product.Batching) bool { return b.Topic == topic })
}

func checkGroup(group product.Group, checks []groupCheck) error {
	var errs error
	for _, check := range checks {
		errs = errors.Join(errs, check(group))
	}
	if errs != nil {
		return fmt.Errorf("%w\nin %+v", errs, group)
	}
	return nil
}

func hasVerdict(verdicts ...string) groupCheck {
	return func(g product.Group) error {
		return expect(slices.Contains(verdicts, g.Verdict), "the verdict is %s, want %s", g.Verdict, strings.Join(verdicts, " or "))
	}
}

func hasLag(want int64) groupCheck {
	return func(g product.Group) error { return expectEqual("lag", g.Lag, product.Known(want)) }
}

func hasMembers(want int) groupCheck {
	return func(g product.Group) error { return expectEqual("member_count", g.MemberCount, product.Known(want)) }
}

// hasCommits takes an offset for each partition of the topic, in order.
func hasCommits(topic string, offsets ...int64) groupCheck {
	return func(g product.Group) (errs error) {
		for id, offset := range offsets {
			errs = errors.Join(errs, expectEqual(fmt.Sprint("the commit of partition ", id), partitionOf(g, topic, int32(id)).Commit, product.Known(offset)))
		}
		return errs
	}
}

func raisesNoAlarm(g product.Group) error {
	return expect(g.Severity == "none" || g.Severity == "notice", "the severity is %s", g.Severity)
}

// matchesTool checks a group against the rows of Kafka's consumer-groups tool.
func matchesTool(rows []truth.PartitionLag) groupCheck {
	return func(g product.Group) error {
		var errs error
		compared := 0
		for _, row := range rows {
			if row.Group != g.Name || row.Commit == nil {
				continue
			}
			compared++
			p := partitionOf(g, row.Topic, row.Partition)
			at := fmt.Sprintf("%s-%d: ", row.Topic, row.Partition)
			sum := p.Lag
			sum.Value += p.ExpiredRecords.Value + p.MarkerOffsets.Value
			errs = errors.Join(errs,
				expectEqual(at+"commit", p.Commit, product.Known(*row.Commit)),
				expectEqual(at+"end", p.End, product.Known(*row.End)),
				// The tool goes negative for a commit past the end.
				expectEqual(at+"lag + expired_records + marker_offsets", sum, product.Known(max(*row.Lag, 0))))
		}
		return errors.Join(errs, expect(compared > 0, "the tool shows no commit of %s", g.Name))
	}
}

func partitionOf(g product.Group, topic string, id int32) product.Partition {
	return find(g.Partitions, func(p product.Partition) bool { return p.Topic == topic && p.Partition == id })
}

func memberOf(g product.Group, clientID string) product.Member {
	return find(g.Members, func(m product.Member) bool { return m.ClientID == clientID })
}

// find returns the first match, or the zero value, whose figures are all unknown.
func find[T any](items []T, match func(T) bool) (found T) {
	if i := slices.IndexFunc(items, match); i >= 0 {
		found = items[i]
	}
	return found
}

func expectEqual[T comparable](what string, got, want T) error {
	return expect(got == want, "%s is %v, want %v", what, got, want)
}

func expect(holds bool, format string, args ...any) error {
	if holds {
		return nil
	}
	return fmt.Errorf(format, args...)
}
