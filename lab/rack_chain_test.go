//go:build lab

package lab_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/lab/internal/kafka"
	"github.com/rackpulse/rackpulse/lab/internal/product"
)

// highPrice makes even a little traffic cost enough to be listed as a saving.
const highPrice = "price: {per_gib: 10000}\n"

// TestRackChain sets client.rack, and breaks one requirement of rack-local fetching
// at a time. The API calls each a link. A missing replica selector needs other
// brokers, so TestSecuredCluster covers it.
func TestRackChain(t *testing.T) {
	t.Parallel()
	ctx := testContext(t)
	server := startRackpulse(ctx, t, product.Config{Dir: os.Getenv("RACKPULSE_LAB_DIR"), YAML: fmt.Sprintf(
		"interval: 2s\n%sclusters: {brokers: [%s], zones: {az-2: {subnets: 127.51.2.0/24, aliases: us-east-1b}}}", highPrice, shared.Bootstrap())})

	tests := map[string]func(*testing.T){}
	for name, c := range map[string]struct {
		rack     string
		replicas []int32
		link     string
	}{
		"misspelt-rack":    {"AZ-2", []int32{1, 2}, "wrong-client-rack"},
		"zone-name-for-id": {"us-east-1b", []int32{1, 2}, "wrong-client-rack"},
		"one-replica":      {"az-2", []int32{1}, "no-local-replica"},
	} {
		tests[name] = func(t *testing.T) {
			group := uniqueName(t)
			must(t, shared.CreateTopic(ctx, kafka.Topic{Name: group, Assignment: [][]int32{c.replicas}}))
			startRackReader(t, shared, group, group, c.rack)
			if len(c.replicas) == 1 { // two more replicas save money only with more than two readers
				for range 3 {
					startRackReader(t, shared, uniqueName(t), group, c.rack)
				}
			}
			checkBrokenLink(t, shared, server.Client, group, c.link)
		}
	}
	runConcurrently(t, tests)
}

// startRackReader slowly writes to a topic and reads it from az-2 until the test
// ends. It uses name as its group and client id.
func startRackReader(t *testing.T, c *kafka.Cluster, name, topic, rack string) {
	t.Helper()
	c.Proxy.SetHost(name, netip.AddrFrom4([4]byte{127, 51, 2, byte(nameCounter.Add(1))}))
	client, err := kgo.NewClient(kgo.SeedBrokers(c.Addrs()...), kgo.ClientID(name), kgo.Rack(rack), kgo.DisableClientMetrics(),
		kgo.ConsumerGroup(name), kgo.ConsumeTopics(topic), kgo.AutoCommitInterval(time.Second),
		kgo.DefaultProduceTopic(topic), kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.DisableIdempotentWrite())
	must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		for ctx.Err() == nil {
			client.PollFetches(ctx)
		}
	})
	running.Go(func() {
		for tick := time.Tick(250 * time.Millisecond); ctx.Err() == nil; <-tick {
			client.Produce(ctx, &kgo.Record{Value: make([]byte, 1000)}, nil)
		}
	})
	t.Cleanup(func() {
		stop()
		running.Wait()
		client.Close()
	})
}

// checkBrokenLink checks that Rackpulse names that link as the only cause of a
// group's cross-zone fetches. The group's partition must be led by broker 1, in
// az-1.
func checkBrokenLink(t *testing.T, c *kafka.Cluster, api *product.Client, group, link string) {
	t.Helper()
	ctx := testContext(t)
	var cost struct {
		product.Cost
		Savings []struct {
			Link   string
			Groups []string
		}
	}
	var links []string
	eventually(ctx, t, func() error {
		body, err := api.Get(ctx, "/api/v1/clusters/"+api.Cluster+"/cost?limit=1000")
		if err != nil {
			return err
		}
		must(t, json.Unmarshal(body, &cost))
		links = nil
		for _, saving := range cost.Savings {
			if slices.Contains(saving.Groups, group) {
				links = append(links, saving.Link)
			}
		}
		if !slices.Equal(links, []string{link}) {
			return fmt.Errorf("the broken links are %v, want %s", links, link)
		}
		return nil
	})

	fetches := c.Proxy.Traffic().Client(group).API(kmsg.Fetch)
	if all, remote := fetches.Total().ResponseBytes, fetches.Broker(1).Total().ResponseBytes; all == 0 || remote != all {
		t.Errorf("the leader served %d of %d bytes, so the link is not broken", remote, all)
	}
	at := slices.IndexFunc(cost.Groups, func(g product.GroupCost) bool { return g.Name == group })
	if g := cost.Groups[at]; g.FetchedBytes.Value == 0 || g.CrossZoneBytes != g.FetchedBytes {
		t.Errorf("every byte crossed zones, but Rackpulse says %+v", g)
	}
}
