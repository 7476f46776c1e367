//go:build lab

package lab_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/lab/internal/clients"
	"github.com/rackpulse/rackpulse/lab/internal/kafka"
	"github.com/rackpulse/rackpulse/lab/internal/truth"
)

func TestHarnessCountsBytesByBroker(t *testing.T) {
	t.Parallel()
	const records = 2000
	ctx := testContext(t)
	topic := uniqueName(t)
	must(t, shared.CreateTopic(ctx, kafka.Topic{Name: topic, Assignment: [][]int32{{1, 2, 3}}}))
	host := startHost(ctx, t, clients.HostSpec{Runtime: clients.JVM, Metrics: true})
	producer := startProducer(ctx, t, host, clients.ProducerSpec{
		ClientID: topic + "-producer", Topic: topic, Count: records, RecordBytes: 1000, Codec: "zstd",
	})
	must(t, producer.Await(ctx, clients.Produced(records)))
	batches, err := shared.Batches(ctx, topic, 0)
	must(t, err)
	var logBytes int64
	for _, batch := range batches {
		logBytes += int64(batch.Bytes)
	}

	for rack, source := range map[string]int32{"": 1, "az-3": 3} {
		id := uniqueName(t)
		consumer := startConsumer(ctx, t, host, clients.ConsumerSpec{
			Kind: clients.JavaClassic, ClientID: id, Group: id, Topics: []string{topic}, Rack: rack,
		})
		must(t, consumer.Await(ctx, clients.Consumed(records)))

		fetches := shared.Proxy.Traffic().Client(id).API(kmsg.Fetch)
		fetched := fetches.Broker(source).Total().ResponseBytes
		elsewhere := fetches.Total().ResponseBytes - fetched
		reported := incomingBytes(ctx, t, host.MetricsURL, id, source)
		t.Logf("rack %q: log %d B, proxy %d B from broker %d and %d B from others, client %d B",
			rack, logBytes, fetched, source, elsewhere, reported)
		// The slack is for response framing and, in the client's figure, metadata.
		slack := logBytes / 50
		if fetched < logBytes || fetched > logBytes+slack || elsewhere > slack {
			t.Errorf("rack %q: want the log's bytes, from broker %d alone", rack, source)
		}
		if max(reported-fetched, fetched-reported) > slack {
			t.Errorf("rack %q: the proxy and the client disagree", rack)
		}
	}
}

// incomingBytes scrapes a Java consumer's own count of bytes from a broker.
func incomingBytes(ctx context.Context, t *testing.T, url, clientID string, broker int32) int64 {
	t.Helper()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	must(t, err)
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	scrape, err := io.ReadAll(response.Body)
	must(t, err)

	// The exporter drops the _total of incoming-byte-total.
	series := fmt.Sprintf(`node_metrics_incoming_byte{client_id="%s",node_id="node-%d"} `, clientID, broker)
	sample := regexp.MustCompile(regexp.QuoteMeta(series) + `(\S+)`).FindSubmatch(scrape)
	if sample == nil {
		t.Fatalf("the scrape lacks %s", series)
	}
	value, err := strconv.ParseFloat(string(sample[1]), 64)
	must(t, err)
	return int64(value)
}

func TestHarnessProducersShapeBatches(t *testing.T) {
	t.Parallel()
	for _, runtime := range []clients.Runtime{clients.JVM, clients.Python} {
		t.Run(string(runtime), func(t *testing.T) {
			ctx := testContext(t)
			topic := uniqueName(t)
			must(t, shared.CreateTopic(ctx, kafka.Topic{Name: topic}))
			host := startHost(ctx, t, clients.HostSpec{Runtime: runtime})
			for _, spec := range []clients.ProducerSpec{
				{Count: 3, Sync: true},
				{Count: 40, Rate: 200, Burst: 20, Linger: time.Minute, Codec: "gzip"},
			} {
				spec.ClientID, spec.Topic, spec.Partitions = uniqueName(t), topic, []int32{0}
				must(t, startProducer(ctx, t, host, spec).Await(ctx, clients.Produced(spec.Count)))
			}

			batches, err := shared.Batches(ctx, topic, 0)
			must(t, err)
			var got []string
			for _, batch := range batches {
				got = append(got, fmt.Sprintf("%d %s", batch.Records, batch.Codec))
			}
			if diff := cmp.Diff([]string{"1 none", "1 none", "1 none", "40 gzip"}, got); diff != "" {
				t.Errorf("batches (-want +got):\n%s", diff)
			}
		})
	}
}

func TestHarnessReadsLagBehindAnOpenTransaction(t *testing.T) {
	t.Parallel()
	ctx := testContext(t)
	name := uniqueName(t)
	must(t, shared.CreateTopic(ctx, kafka.Topic{Name: name}))
	host := startHost(ctx, t, clients.HostSpec{Runtime: clients.JVM})
	producer := startProducer(ctx, t, host, clients.ProducerSpec{ClientID: name + "-producer", Topic: name, Transaction: 10})
	must(t, producer.Send(ctx, 10)) // and a marker at offset 10
	must(t, producer.HoldTransaction(ctx))
	must(t, producer.Send(ctx, 25))
	consumer := startConsumer(ctx, t, host, clients.ConsumerSpec{
		Kind: clients.JavaClassic, ClientID: name, Group: name, Topics: []string{name}, ReadCommitted: true,
		Properties: map[string]string{"auto.commit.interval.ms": "500"},
	})
	awaitCommits(ctx, t, name, map[int32]int64{0: 11})

	lags, err := shared.GroupLags(ctx, name)
	must(t, err)
	want := truth.PartitionLag{
		Group: name, Topic: name, Commit: new(int64(11)), End: new(int64(36)), Lag: new(int64(25)),
		ClientID: name, Host: "/" + shared.Proxy.Host(name).String(),
	}
	if runtime.GOOS != "linux" {
		want.Host = "/127.0.0.1"
	}
	for i := range lags {
		lags[i].MemberID = "" // random
	}
	if diff := cmp.Diff([]truth.PartitionLag{want}, lags); diff != "" {
		t.Errorf("lags (-want +got):\n%s", diff)
	}

	states, err := shared.GroupStates(ctx, name)
	must(t, err)
	coordinator := shared.Admin.FindGroupCoordinators(ctx, name)[name].NodeID
	wantStates := []truth.GroupState{{Group: name, Coordinator: coordinator, Assignor: "range", State: "Stable", Members: 1}}
	if diff := cmp.Diff(wantStates, states); diff != "" {
		t.Errorf("states (-want +got):\n%s", diff)
	}

	must(t, producer.CommitTransaction(ctx))
	must(t, consumer.Await(ctx, clients.Consumed(35)))
	must(t, consumer.Close(ctx))

	must(t, shared.ResetOffsets(ctx, name, name, map[int32]int64{0: 2}))
	awaitCommits(ctx, t, name, map[int32]int64{0: 2})
	must(t, shared.DeleteRecords(ctx, name, 0, 20))
	starts, err := shared.Admin.ListStartOffsets(ctx, name)
	must(t, err)
	if got := starts[name][0].Offset; got != 20 {
		t.Errorf("the log starts at %d, want 20", got)
	}
}
