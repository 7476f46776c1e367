package fetch

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/rackpulse/rackpulse/collector/internal/fetch/fetchtest"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

func readOf(topic string, partition int32) Read {
	return Read{TopicPartition: cluster.TopicPartition{Topic: topic, Partition: partition}, MaxBytes: 1 << 10}
}

func TestFetchByIDOrName(t *testing.T) {
	for name, tc := range map[string]struct {
		newestVersion int16
		hideID        bool
	}{
		"by id":                 {newestVersion: 17},
		"a topic without an id": {newestVersion: 17, hideID: true},
		"an old broker":         {newestVersion: 4},
	} {
		t.Run(name, func(t *testing.T) {
			versions := kversion.Stable()
			versions.SetMaxKeyVersion(kmsg.Fetch.Int16(), tc.newestVersion)
			c := fetchtest.Start(t, kfake.NumBrokers(1), kfake.SeedTopics(2, "a", "b"), kfake.MaxVersions(versions))
			reads := []Read{readOf("b", 1), readOf("a", 0), readOf("b", 0)}
			for i, r := range reads {
				c.Append(r.Topic, r.Partition, fetchtest.Batch(i+1, []byte("x"), time.Now()))
			}
			snap := c.Snapshot()
			if tc.hideID {
				snap.Topics[0].ID = ""
			}
			for i, r := range NewCycle(c.Client, snap).Fetch(t.Context(), reads, 1<<20, ReadUncommitted) {
				batches, _ := walkAll(r.Records)
				if r.Err != nil || r.End != int64(i+1) || len(batches) != 1 || batches[0].Records != int32(i+1) {
					t.Errorf("%s: got %v up to %d, %v", r.Label(), batches, r.End, r.Err)
				}
			}
			if got := c.Fetches.Load(); got != 1 {
				t.Errorf("sent %d requests, want 1", got)
			}
		})
	}
}

func TestHungBrokerIsTriedOnceAndDoesNotAffectOthers(t *testing.T) {
	c := fetchtest.Start(t, kfake.NumBrokers(2), kfake.SeedTopics(3, "a"))
	c.Must(errors.Join(c.MoveTopicPartition("a", 0, 0), c.MoveTopicPartition("a", 1, 1)))
	c.ControlKey(kmsg.Fetch.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		c.KeepControl()
		return nil, nil, c.CurrentNode() == 0
	})
	snap := c.Snapshot()
	snap.Topics[0].Partitions[2].Leader.Known = false
	short, cancel := context.WithTimeout(t.Context(), 6*time.Second)
	defer cancel()

	cycle := NewCycle(c.Client, snap)
	for round, ctx := range []context.Context{short, t.Context()} {
		got := cycle.Fetch(ctx, []Read{readOf("a", 0), readOf("a", 1), readOf("a", 2)}, 1<<20, ReadUncommitted)
		if !errors.Is(got[0].Err, context.DeadlineExceeded) || got[1].Err != nil || !errors.Is(got[2].Err, errNoLeader) {
			t.Errorf("round %d: errors are %v, %v, %v", round, got[0].Err, got[1].Err, got[2].Err)
		}
		if asked := !got[0].Sent.IsZero(); asked != (round == 0) {
			t.Errorf("round %d: asked the hung broker: %v", round, asked)
		}
	}
}
