//go:build lab

package lab_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/lab/internal/clients"
)

const (
	// stallTime is how long a commit must stay unchanged for the group to be stalled.
	stallTime = 30 * time.Second
	// longerThanStall is long enough for a false stall to show.
	longerThanStall = stallTime + 3*watchInterval
)

// cases are situations that Kafka monitors often get wrong. They share one
// Rackpulse and one JVM.
type cases struct {
	watcher
	host *clients.Host

	mu       sync.Mutex
	compared []string
}

func TestCases(t *testing.T) {
	t.Parallel()
	ctx := testContext(t)
	c := &cases{
		host:    startHost(ctx, t, clients.HostSpec{Runtime: clients.JVM}),
		watcher: startWatcher(ctx, t, watchInterval),
	}
	must(t, c.AwaitReady(ctx))

	tests := map[string]func(*testing.T){
		"transaction-marker":   c.testTransactionMarker,
		"lag-of-one":           c.testLagOfOne,
		"open-transaction":     c.testOpenTransaction,
		"compaction":           c.testCompaction,
		"one-commit-of-three":  c.testOneCommitOfThree,
		"commit-past-the-end":  c.testCommitPastTheEnd,
		"recreated-topic":      c.testRecreatedTopic,
		"expiry":               c.testExpiry,
		"consumers-stopped":    c.testConsumersStopped,
		"unsubscribed-topic":   c.testUnsubscribedTopic,
		"assign-and-commit":    c.testAssignAndCommit,
		"idle-then-one-record": c.testIdleThenOneRecord,
		"constant-small-lag":   c.testConstantSmallLag,
		"short-pause":          c.testShortPause,
		"connect-group":        c.testConnectGroup,
		"share-group":          c.testShareGroup,
		"streams-group":        c.testStreamsGroup,
		"aborted-transaction":  c.testAbortedTransaction,
		"hostile-names":        c.testHostileNames,
		"classic-generations":  c.testClassicGenerations,
		"consumer-epochs":      c.testConsumerEpochs,
	}
	for kind := range javaProtocols() {
		tests["held-up-"+string(kind)] = func(t *testing.T) { c.testHeldUpRebalance(t, kind) }
	}
	runConcurrently(t, tests)

	t.Run("all-match-the-tool", c.testAllMatchTheTool)
}

// newGroup creates a topic and returns its name, to use for the group too. The
// group's offsets must stop changing when its case ends, because testAllMatchTheTool
// compares them with Kafka's tool.
func (c *cases) newGroup(ctx context.Context, t *testing.T, partitions int32) string {
	t.Helper()
	name := newTopic(ctx, t, partitions)
	t.Cleanup(func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if !t.Failed() {
			c.compared = append(c.compared, name)
		}
	})
	return name
}

// testAllMatchTheTool checks all cases with one call of the tool, because each call
// starts a JVM.
func (c *cases) testAllMatchTheTool(t *testing.T) {
	ctx := testContext(t)
	lags, err := shared.GroupLags(ctx, c.compared...)
	must(t, err)
	for _, group := range c.compared {
		c.awaitGroup(ctx, t, group, matchesTool(lags))
	}
	c.awaitSources(ctx, t, "groups", "offsets", "offsets-topic", "batch-headers")
}
