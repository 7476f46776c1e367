//go:build lab

package lab_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rackpulse/rackpulse/lab/internal/clients"
	"github.com/rackpulse/rackpulse/lab/internal/product"
)

// The subtests share one JVM, as a Connect worker is slow to start.
func TestConnectAndStreams(t *testing.T) {
	t.Parallel()
	host := startHost(testContext(t), t, clients.HostSpec{Runtime: clients.JVM})
	password := rand.Text()
	url := strings.Replace(host.ConnectURL(), "//", "//rackpulse:"+password+"@", 1)
	w := startWatcher(t.Context(), t, watchInterval, "connect: {urls: ["+url+"]}")
	runConcurrently(t, map[string]func(*testing.T){
		"sink":             func(t *testing.T) { testSink(t, w, host, password) },
		"streams":          func(t *testing.T) { testStreams(t, w, host, clients.Streams) },
		"streams protocol": func(t *testing.T) { testStreams(t, w, host, clients.StreamsProtocol) },
	})
}

func testSink(t *testing.T, w watcher, host *clients.Host, password string) {
	ctx := testContext(t)
	name, message := newTopic(ctx, t, 2), rand.Text()
	group, connector := name+"-overridden", host.ConnectURL()+"/connectors/"+name
	unconfigured := startWatcher(ctx, t, watchInterval)
	sink := startConsumer(ctx, t, host, clients.ConsumerSpec{
		Kind: clients.ConnectSink, ClientID: name, Group: "connect-" + name, Topics: []string{name}, Tasks: 2,
		Settings: []clients.Setting{{Name: "offset.flush.interval.ms", Value: "1000"}, {Name: "consumer.override.group.id", Value: group}},
	})
	startProducer(ctx, t, host, clients.ProducerSpec{ClientID: name + "-producer", Topic: name, Partitions: []int32{0, 1}, Rate: 4})
	w.awaitGroup(ctx, t, group, hasMembers(2), hasVerdict("healthy"))
	unconfigured.awaitGroup(ctx, t, group, hasMembers(2))
	w.awaitSources(ctx, t, "connect")

	t.Log("a failed task is named, though the other reads its partition")
	must(t, sink.Task(0).Fail(ctx, message))
	failed := w.awaitGroup(ctx, t, group, hasMembers(1), hasVerdict("stalled"), mentions("Task 0 of connector "+name+" is FAILED with", "InjectedException",
		"org.apache.kafka.connect.errors.ConnectException"), func(g product.Group) error { return expect(g.FindingID != "", "there is no finding") })
	unconfigured.awaitGroup(ctx, t, group, mentions("no consumer in the group for task 0"))

	t.Log("with both failed, the empty group is still the connector's")
	must(t, sink.Task(1).Fail(ctx, message))
	w.awaitGroup(ctx, t, group, hasMembers(0), hasVerdict("stalled"), mentions("2 of the 2 tasks"), func(g product.Group) error {
		return expectEqual("the finding", g.FindingID, failed.FindingID)
	})
	unconfigured.awaitGroup(ctx, t, group, hasVerdict("no-members"), mentions("may have failed", "connect.urls"))
	awaitText(ctx, t, connector+"/status", "FAILED", message)
	checkNeverShown(ctx, t, w, group, failed.FindingID, message, password)

	t.Log("the advised request restarts them")
	followAdvice(ctx, t, failed, http.MethodPost)
	must(t, sink.Task(0).Await(ctx, clients.Failed(2)))
	must(t, sink.Heal(ctx))
	w.awaitGroup(ctx, t, group, hasMembers(2), raisesNoAlarm)

	t.Log("a pause and a stop are called that")
	askConnect(ctx, t, http.MethodPut, connector+"/pause")
	w.awaitGroup(ctx, t, group, hasVerdict("paused"), raisesNoAlarm, mentions("is PAUSED on purpose"))
	askConnect(ctx, t, http.MethodPut, connector+"/stop")
	stopped := w.awaitGroup(ctx, t, group, hasMembers(0), hasVerdict("paused"), raisesNoAlarm, mentions("is STOPPED on purpose"))
	followAdvice(ctx, t, stopped, http.MethodPut)
	w.awaitGroup(ctx, t, group, hasMembers(2), hasVerdict("healthy", "unknown"), raisesNoAlarm) // it may be unknown for 90 s
	must(t, sink.Close(ctx))
}

func mentions(phrases ...string) groupCheck {
	return func(g product.Group) (errs error) {
		text := fmt.Sprint(g.Summary, g.Facts, g.Advice)
		for _, phrase := range phrases {
			errs = errors.Join(errs, expect(strings.Contains(text, phrase), "it does not say %q", phrase))
		}
		return errs
	}
}

// followAdvice sends the request that ends one of the group's next steps.
func followAdvice(ctx context.Context, t *testing.T, g product.Group, method string) {
	t.Helper()
	for _, advice := range g.Advice {
		if _, url, found := strings.Cut(advice.Text, ": "+method+" "); found {
			askConnect(ctx, t, method, url)
			return
		}
	}
	t.Fatalf("no %s is advised in %+v", method, g.Advice)
}

// askConnect repeats a request that the worker refuses, as it does during a rebalance.
func askConnect(ctx context.Context, t *testing.T, method, url string) {
	t.Helper()
	eventually(ctx, t, func() error {
		request, err := http.NewRequestWithContext(ctx, method, url, nil)
		must(t, err)
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		defer response.Body.Close()
		return expect(response.StatusCode < http.StatusMultipleChoices, "%s %s: %s", method, url, response.Status)
	})
}

// checkNeverShown reads everything that tells of a failed task, and then what is stored.
func checkNeverShown(ctx context.Context, t *testing.T, w watcher, group, finding string, secrets ...string) {
	t.Helper()
	paths := []string{"/metrics", "/api/v1/clusters/lab/connectors"}
	for _, path := range []string{"", "/group?name=" + group, "/groups", "/sources", "/alerts", "/findings/" + finding} {
		paths = append(paths, "/clusters/lab"+path, strings.TrimSuffix("/api/v1/clusters/lab"+path, "/lab"))
	}
	var all []byte
	for _, path := range append(paths, "/clusters/lab/triage", "/clusters/lab/timeline", "/api/v1/clusters/lab/events") {
		page, err := w.Get(ctx, path)
		must(t, err)
		all = append(all, page...)
	}
	checkHasOnly(t, "the pages and the API", all, "InjectedException", secrets)
	checkHasOnly(t, "the metrics", all, `group="`+group+`",state="FAILED"} 2`, nil)

	// The class's name shows that the search can find what the database holds.
	eventually(ctx, t, func() error {
		all = nil
		for _, path := range []string{w.DBPath(), w.DBPath() + "-wal", w.LogPath()} {
			content, err := os.ReadFile(path)
			must(t, err)
			all = append(all, content...)
		}
		return expect(bytes.Contains(all, []byte("InjectedException")), "the failure is not in the database")
	})
	checkHasOnly(t, "the database and the log", all, "InjectedException", secrets)
}

func checkHasOnly(t *testing.T, what string, content []byte, wanted string, secrets []string) {
	t.Helper()
	if !bytes.Contains(content, []byte(wanted)) {
		t.Errorf("%s do not have %s", what, wanted)
	}
	for _, secret := range secrets {
		if bytes.Contains(content, []byte(secret)) {
			t.Errorf("%s have the secret %s", what, secret)
		}
	}
}

func testStreams(t *testing.T, w watcher, host *clients.Host, kind clients.Kind) {
	if kind == clients.StreamsProtocol && !shared.HasShareGroups() {
		t.Skipf("Kafka %s has no streams groups", shared.Version)
	}
	ctx := testContext(t)
	name, producer := newTopic(ctx, t, 1), newKgoClient(t)
	repartition := name + "-counts-repartition"
	app := startConsumer(ctx, t, host, clients.ConsumerSpec{
		Kind: kind, ClientID: name, DefaultClientID: true, Group: name, Topics: []string{name},
		Settings: []clients.Setting{{Name: "commit.interval.ms", Value: "500"}, {Name: "repartition.purge.interval.ms", Value: "500"}},
	})
	must(t, app.Await(ctx, clients.Assigned(1)))

	t.Log("the application purges its repartition topic")
	var written int64
	eventually(ctx, t, func() error {
		must(t, writeRecords(ctx, producer, name, 0, 1))
		written++
		starts, err := shared.Admin.ListStartOffsets(context.WithoutCancel(ctx), repartition)
		return errors.Join(err, expect(starts[repartition][0].Offset > 0, "nothing has been purged"))
	})
	awaitCommit(ctx, t, name, name, written)
	awaitCommit(ctx, t, name, repartition, written)
	must(t, app.Close(ctx))

	must(t, writeRecords(ctx, producer, name, 0, 7))
	must(t, writeRecords(ctx, producer, repartition, 0, 3))
	w.awaitGroup(ctx, t, name, hasLag(10), func(g product.Group) error {
		lost := slices.ContainsFunc(g.Symptoms, func(s product.Headline) bool { return s.Verdict == "losing-data" })
		return errors.Join(expectEqual("expired_records", g.ExpiredRecords, product.Known[int64](0)), expect(!lost, "it is losing data"))
	})
	page, err := w.Get(ctx, "/api/v1/clusters/lab/group?name="+name)
	must(t, err)
	var got struct {
		Kind    string `json:"kind"`
		Streams struct {
			Input    int64 `json:"input_lag"`
			Internal int64 `json:"internal_lag"`
			Topics   []struct {
				Name string `json:"name"`
				Role string `json:"role"`
			} `json:"topics"`
		} `json:"streams"`
	}
	must(t, json.Unmarshal(page, &got))
	want := fmt.Sprintf("{streams-application {7 3 [{%s input} {%[1]s-counts-changelog changelog} {%[1]s-counts-repartition repartition}]}}", name)
	must(t, expectEqual("the application", fmt.Sprint(got), want))
}
