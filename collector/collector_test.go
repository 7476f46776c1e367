package collector_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/collector"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

func TestNewRefusesBadConfig(t *testing.T) {
	t.Parallel()
	good := []string{"127.0.0.1:9092"}
	for phrase, config := range map[string]collector.Config{
		"no broker":          {Brokers: []string{" "}},
		`"kafka" is not`:     {Brokers: []string{"kafka"}},
		"port from 1":        {Brokers: []string{"kafka:99999"}},
		"interval":           {Brokers: good, Interval: -time.Second},
		"budget":             {Brokers: good, SampleBytes: -1},
		"scrape target 1 is": {Brokers: good, ScrapeTargets: []string{"app:9404"}},
	} {
		_, err := collector.New(config)
		wantPhrases(t, fmt.Sprint(err), phrase)
	}
}

func TestConnectsOnlyBetweenFirstCollectAndClose(t *testing.T) {
	t.Parallel()
	f := newFake(t)
	take := f.recordRequests()
	c := newCollector(t, collector.Config{Brokers: []string{" PLAINTEXT://" + f.ListenAddrs()[0] + " "}, SampleBytes: 1})
	want(t, "requests before collecting", len(take()), 0)
	want(t, "brokers", len(collect(t, c).Brokers), brokers)

	must(t, c.Close())
	_, err := c.Collect(t.Context())
	wantPhrases(t, fmt.Sprint(err), "closed")
}

func TestSourcesThatAreOffNameTheirSetting(t *testing.T) {
	t.Parallel()
	snap := collect(t, newFake(t).adminOnly())
	wantSource(t, snap, cluster.SourceOffsetsTopic, cluster.SourceOff, "offsets_topic.enabled")
	wantSource(t, snap, cluster.SourceBatchHeaders, cluster.SourceOff, "sampling.enabled")
	wantSource(t, snap, cluster.SourceClientMetrics, cluster.SourceOff, "scrape.targets")
}

func TestSamplingFollowsABrokerToANewAddress(t *testing.T) {
	t.Parallel()
	f := newFake(t)
	f.topic("orders", 3, nil)
	f.produce("orders", 2, 5)
	f.commit("before", "orders", 2, 0)
	c := newCollector(t, collector.Config{Brokers: f.ListenAddrs(), SampleBytes: 1 << 20})
	collectUntil(t, c, func(s *cluster.Snapshot) bool { return s.Group("before").Commits[0].Unread.Known })

	must(t, f.RemoveNode(2))
	f.listeners[2].kill()
	_, _, err := f.AddNode(2, 0)
	must(t, err)
	must(t, f.MoveTopicPartition("orders", 2, 2))
	f.client = f.newClient()
	f.commit("after", "orders", 2, 1)
	collectUntil(t, c, func(s *cluster.Snapshot) bool { return s.Group("after").Commits[0].Unread.Known })
}
