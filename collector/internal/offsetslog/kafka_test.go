package offsetslog

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// realRecords returns records that Kafka 4.4 wrote.
func realRecords(tb testing.TB) []kmsg.Record {
	tb.Helper()
	text, err := os.ReadFile("testdata/kafka-4.4.0.txt")
	if err != nil {
		tb.Fatal(err)
	}
	var records []kmsg.Record
	for line := range strings.Lines(string(text)) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		var name string
		var r kmsg.Record
		if _, err := fmt.Sscanf(line, "%s %x %x", &name, &r.Key, &r.Value); err != nil {
			tb.Fatalf("%s: %v", name, err)
		}
		records = append(records, r)
	}
	return records
}

// The expected timeouts are those that the clients were configured with.
func TestRecordsOfRealKafka(t *testing.T) {
	f := start(t)
	f.cycle()
	f.write(realRecords(t)...)
	groups := []cluster.Group{
		groupOf(cluster.ClassicGroup, "grüppe-😀"),
		groupOf(cluster.ClassicGroup, "search", "search-1-0f6a2a4c-0cbf-4317-9c4c-974bd65eeb99"),
		groupOf(cluster.ConsumerGroup, "shipping", "Frtl1lqgSdGIIemPpSWDWA", "QJWiT0IfRjOQgVs4TpLNMw"),
	}
	f.cycle(groups...)
	f.wantState(cluster.SourceOK)
	if strings.Contains(f.status.Detail, "unknown") {
		t.Error(f.status.Detail)
	}

	if got := groups[0].Log.Commits; len(got) != 1 || got[0].Label() != "huge-0" || got[0].Offset != 0 {
		t.Errorf("commits are %+v", got)
	}
	if got := groups[1].Epoch; got != cluster.Some[int32](1) {
		t.Errorf("the classic generation is %v", got)
	}
	if got := groups[2].Log.Generations; len(got) != 1 || got[0].Epoch != 3 {
		t.Errorf("epochs are %+v", got)
	}
	for m, want := range map[*cluster.Member]timeouts{
		&groups[1].Members[0]: {session: 45 * time.Second, rebalance: 30 * time.Second},
		&groups[2].Members[0]: {session: 17 * time.Second, rebalance: 23 * time.Second}, // on the classic protocol
		&groups[2].Members[1]: {rebalance: 5 * time.Minute},
	} {
		if got := (timeouts{m.SessionTimeout.Value, m.RebalanceTimeout.Value}); got != want {
			t.Errorf("%s has %v, want %v", m.ID, got, want)
		}
	}
}

func TestPartitionOfMatchesRealKafka(t *testing.T) {
	// Kafka 4.4 put these groups in these partitions, of seven.
	for name, want := range map[string]int{"grüppe-😀": 3, "search": 5, "shipping": 5} {
		if got := partitionOf(name, 7); got != want {
			t.Errorf("%q is in partition %d, want %d", name, got, want)
		}
	}
}
