package connectors

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/testkit"
)

const secret = "card-4111"

const trace = "org.apache.kafka.connect.errors.ConnectException: Exiting WorkerSinkTask due to " + secret + "\n" +
	"\tat org.apache.kafka.connect.runtime.WorkerSinkTask.deliverMessages(WorkerSinkTask.java:658)\n" +
	"Caused by: org.apache.kafka.connect.errors.DataException: " + secret + "\n" +
	"\t... 11 more\n"

// entry writes one connector of a listing, with a task in each of those states.
func entry(name, kind, state string, tasks ...string) string {
	quoted, _ := json.Marshal(trace)
	for i, task := range tasks {
		tasks[i] = fmt.Sprintf(`{"id":%d,"state":%q,"worker_id":"w:8083","trace":%s}`, i, task, quoted)
	}
	return fmt.Sprintf(`%q:{"status":{"name":%[1]q,"type":%q,"connector":{"state":%q,"worker_id":"w:8083"},"tasks":[%s]}}`, name, kind, state, strings.Join(tasks, ","))
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func answering(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(body)) }
}

func newReader(t *testing.T, urls ...string) *Reader {
	r, err := New(urls, time.Second)
	testkit.Must(t, err)
	t.Cleanup(r.Close)
	return r
}

// readUntil runs cycles until no more than that many workers have yet to answer.
func readUntil(t *testing.T, r *Reader, silent int) *cluster.Snapshot {
	for {
		snap := &cluster.Snapshot{}
		r.Begin(t.Context())
		r.Read(t.Context(), snap)
		if strings.Count(snap.Sources[0].Detail, "not answered yet") <= silent {
			return snap
		}
	}
}

func TestOnlyStatesAreAskedForAndKept(t *testing.T) {
	body := "{" + entry("db", "sink", "RUNNING", "FAILED", "RUNNING", secret) + "," + entry("cdc", "source", "FAILED") + "}"
	base := serve(t, func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		if r.Method != http.MethodGet || r.RequestURI != "/kc/connectors?expand=status" || user != "me" || password != "p@ss" {
			t.Errorf("%s %s as %s:%s", r.Method, r.RequestURI, user, password)
		}
		answering(body)(w, r)
	})
	withUser := strings.Replace(base, "//", "//me:p%40ss@", 1)
	snap := readUntil(t, newReader(t, withUser+"/kc/", withUser+"/kc/connectors?expand=info"), 0)

	status := func(state cluster.ConnectState) cluster.ConnectStatus {
		return cluster.ConnectStatus{State: state, Worker: "w:8083"}
	}
	failed := status(cluster.ConnectFailed)
	failed.Exception, failed.RootCause = "org.apache.kafka.connect.errors.ConnectException", "org.apache.kafka.connect.errors.DataException"
	want := cluster.ConnectReport{Workers: 1, Answered: []string{base + "/kc"}, Sinks: []cluster.Connector{{
		Name: "db", ConnectStatus: status(cluster.ConnectRunning), URL: base + "/kc", At: snap.Connect.Sinks[0].At,
		Tasks: []cluster.Task{{ID: 0, ConnectStatus: failed}, {ID: 1, ConnectStatus: status(cluster.ConnectRunning)}, {ID: 2, ConnectStatus: status(cluster.ConnectOther)}},
	}}}
	if diff := cmp.Diff(want, snap.Connect); diff != "" || snap.Sources[0].State != cluster.SourceOK {
		t.Errorf("%+v\n%s", snap.Sources, diff)
	}
}

func TestABadAnswerIsNamedAndNotQuoted(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a redirect to another port was followed") })
	for want, handlers := range map[string][]http.HandlerFunc{
		"did not answer with connectors' states": {
			answering(`["` + secret + `"]`), answering("<html>" + secret), answering("null"), answering(""), answering(`{"` + secret + `":{}}`),
		},
		"answered 401":               {func(w http.ResponseWriter, _ *http.Request) { http.Error(w, secret, http.StatusUnauthorized) }},
		"redirected to another host": {http.RedirectHandler(elsewhere, http.StatusFound).ServeHTTP},
		"limit of 32 MiB":            {func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "40000000") }},
	} {
		for _, handler := range handlers {
			status := readUntil(t, newReader(t, strings.Replace(serve(t, handler), "//", "//me:"+secret+"@", 1)), 0).Sources[0]
			if status.State != cluster.SourceFailed || !strings.Contains(status.Detail, want) || strings.Contains(fmt.Sprint(status), secret) {
				t.Errorf("got %+v, want %q", status, want)
			}
		}
	}
}

func TestAPasswordThatWouldBeShownIsRefused(t *testing.T) {
	if _, err := New([]string{"http://me:12/" + secret + "@127.0.0.1"}, time.Second); err == nil || strings.Contains(err.Error(), secret) {
		t.Errorf("got %v", err)
	}
}

func TestWorkersOfSeveralClustersAreMergedAndFailAlone(t *testing.T) {
	retired := serve(t, answering("{"+entry("db", "sink", "STOPPED")+","+entry("s3", "sink", "RUNNING", "RUNNING")+"}"))
	current := serve(t, answering("{"+entry("db", "sink", "RUNNING", "RUNNING")+","+entry("s3", "sink", "RUNNING", "FAILED")+"}"))
	hung := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	snap := readUntil(t, newReader(t, hung, retired, current), 1)

	sinks := snap.Connect.Sinks
	if len(sinks) != 2 || !sinks[0].Running() || !sinks[1].Failed() {
		t.Errorf("got %+v", sinks)
	}
	if status := snap.Sources[0]; status.State != cluster.SourcePartial || !strings.Contains(status.Detail, "2 sink connectors from 2 of 3 workers") {
		t.Errorf("got %+v", status)
	}
}

func TestWithoutWorkersTheSourceIsListedOnlyWhereConnectRuns(t *testing.T) {
	for protocol, want := range map[string]int{"consumer": 0, "connect": 1} {
		snap := &cluster.Snapshot{Groups: []cluster.Group{{Type: cluster.ClassicGroup, ProtocolType: protocol}}}
		newReader(t).Read(t.Context(), snap)
		if len(snap.Sources) != want {
			t.Errorf("%s: got %+v", protocol, snap.Sources)
		}
	}
}

// Each trace has random messages, of the kinds that could be taken for a class.
func TestATraceYieldsItsClassesWhateverItsMessages(t *testing.T) {
	messages := []string{
		"", ": " + secret, ": a.Secret: b", ": one\nCaused by: a.Secret: two", ": one\r\na.Secret\r\n", ": Caused by: a.Secret", ": \xff\x00",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var text strings.Builder
		var classes []string
		newline := []string{"\n", "\r\n"}[random.IntN(2)]
		for i := range 1 + random.IntN(4) {
			if i > 0 {
				text.WriteString("Caused by: ")
			}
			classes = append(classes, fmt.Sprintf("com.shop.Db$Error%d", i))
			text.WriteString(classes[i] + messages[random.IntN(len(messages))] + newline)
			text.WriteString([]string{"\tat a.B.c(B.java:1)", "\t... 3 more"}[random.IntN(2)] + newline)
			if random.IntN(3) == 0 {
				text.WriteString("\tSuppressed: a.Other\n\t\tat a.B.c(B.java:2)\n\tCaused by: a.Deeper\n\t\t... 2 more\n")
			}
		}
		if outer, root := exceptionClasses(text.String()); outer != classes[0] || root != classes[len(classes)-1] {
			t.Fatalf("got %s and %s from %q", outer, root, text.String())
		}
	}
	if outer, root := exceptionClasses("Password " + secret + " was refused"); outer != "" || root != "" {
		t.Errorf("got %q and %q from no trace", outer, root)
	}
}
