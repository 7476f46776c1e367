//go:build lab

package litestream_test

import (
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/crypto/bcrypt"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/report"
	"github.com/rackpulse/rackpulse/lab/internal/proc"
	"github.com/rackpulse/rackpulse/lab/internal/product"
	"github.com/rackpulse/rackpulse/lab/internal/synthetic"
	"github.com/rackpulse/rackpulse/store"
)

const (
	day          = 24 * time.Hour
	readToken    = "0123456789abcdef0123"
	operateToken = "fedcba9876543210fedc"
	password     = "a long enough password"
	// This group reads topics 0 and 2, whose records have 100 bytes on average.
	busyGroup, recordBytes = 2, 100
)

func TestLostMachine(t *testing.T) {
	t.Parallel()
	_, err := product.Build()
	must(t, err)
	t.Run("Helm", func(t *testing.T) { testLostMachine(t, fromChart) })
	t.Run("Compose", func(t *testing.T) { testLostMachine(t, fromCompose) })
}

func testLostMachine(t *testing.T, deploy func(*testing.T, *replica) deployment) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	w := newWorld(ctx, t)
	d := deploy(t, w.replica)

	// The first machine finds no replica. It sends an alert, and takes a silence and a sign-in.
	m := newMachine(ctx, t, d)
	m.inStore(func(db *store.Store) {
		twoWeeks := insight.Cluster{Name: "prod", At: time.Now().Add(-2 * day), Observed: 14 * day, Traffic: []insight.Traffic{
			{Route: insight.Route{Kind: insight.Fetch, Group: "earlier"}, Volume: insight.Volume{Bytes: 1 << 30}},
		}}
		must(t, db.Save(ctx, &twoWeeks, store.Checkpoint{}))
	})
	m.start(w.config, w.env...)
	_, cookie := m.request(http.MethodPost, "/sign-in", url.Values{"name": {"admin"}, "password": {password}}.Encode(), "Content-Type", "application/x-www-form-urlencoded")
	silence := fmt.Sprintf(`{"groups": "a-*", "by": "test", "why": "planned work", "until": %q}`, time.Now().Add(time.Hour).Format(time.RFC3339))
	m.request(http.MethodPost, "/api/v1/clusters/prod/silences", silence, "Authorization", "Bearer "+operateToken)
	eventually(ctx, t, "the alert is sent", func() bool { return len(w.received("/alerts")) > 0 })
	eventually(ctx, t, "the replica has the alert", func() bool { return newMachine(ctx, t, d).hasSentAlert() })
	lostAt := m.lose()

	m = newMachine(ctx, t, d)
	lost := lostAt.Sub(m.traffic().Range.To)
	t.Logf("the restored history ends %v before the kill", lost.Round(time.Millisecond))
	if lost > 10*time.Second {
		t.Error("more than 10 s are lost")
	}

	// The second has two reports to send, and loses the replica at the moment that the first
	// arrives. It collects a while longer, so that the third has that traffic to count again.
	withReports := append(w.env, "RACKPULSE_REPORT_SLACK_WEBHOOK="+w.receiver+"/reports")
	m.start(w.config, withReports...)
	eventually(ctx, t, "a report is sent", func() bool { return len(w.received("/reports")) > 0 })
	_, err := m.server.AwaitCollection(ctx, time.Now().Add(3*time.Second))
	must(t, err)
	m.lose()
	w.replica.cut.Store(false)

	// Reports go oldest first, so a repeat would come before the second week's.
	m = newMachine(ctx, t, d)
	m.start(w.config, withReports...)
	var weeks []report.Entry
	eventually(ctx, t, "the second week's report is sent", func() bool {
		weeks = m.reports()
		return len(weeks) == 2 && weeks[0].Delivery() == "slack sent"
	})
	if posts := w.received("/reports"); len(posts) != 2 || posts[0] == posts[1] || weeks[1].Delivery() != "slack unconfirmed" {
		t.Errorf("%d reports were sent, and the first week's is %q", len(posts), weeks[1].Delivery())
	}
	if posts := w.received("/alerts"); len(posts) != 1 {
		t.Errorf("the alert was sent %d times: %q", len(posts), posts)
	}
	if page, _ := m.request(http.MethodGet, "/clusters/prod/alerts", "", "Cookie", cookie); !strings.Contains(page, "planned work") {
		t.Errorf("the sign-in or the silence is lost: %.300s", page)
	}

	// After an orderly stop, the replica has all.
	must(t, m.server.Stop(ctx))
	stopped, stored := time.Now(), m.traffic().Range.To
	must(t, m.litestream.Terminate(ctx))
	restored := newMachine(ctx, t, d).traffic()
	if !restored.Range.To.Equal(stored) {
		t.Errorf("the replica ends at %v, and the database at %v", restored.Range.To, stored)
	}
	w.wantCountedOnce(restored, stopped)
}

// world is what outlasts a machine.
type world struct {
	t        *testing.T
	replica  *replica
	kafka    *synthetic.Server
	receiver string // the URL of the webhooks
	config   string
	env      []string

	mu     sync.Mutex
	cycles []time.Time // when each collection began
	posts  map[string][]string
}

func newWorld(ctx context.Context, t *testing.T) *world {
	w := &world{t: t, replica: startReplica(t), posts: map[string][]string{}}
	cluster := synthetic.Cluster{Groups: 4, Origin: time.Now().Add(-time.Hour), Step: 100 * time.Millisecond}
	var err error
	w.kafka, err = cluster.Serve(func(int64) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.cycles = append(w.cycles, time.Now())
	})
	must(t, err)
	t.Cleanup(w.kafka.Close)

	receiver := httptest.NewTLSServer(http.HandlerFunc(w.receive))
	t.Cleanup(receiver.Close)
	authority := filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: receiver.Certificate().Raw}), 0o600))
	w.receiver = receiver.URL
	w.env = []string{"SSL_CERT_FILE=" + authority, "RACKPULSE_OPERATE_TOKEN=" + operateToken, "RACKPULSE_ALERTS_WEBHOOK_WEBHOOK=" + receiver.URL + "/alerts"}

	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost)
	must(t, err)
	nobody, err := proc.FreeAddr(ctx)
	must(t, err)
	w.config = fmt.Sprintf(`
interval: 500ms
price: {preset: aws}
report: {weekday: %s}
sign_in: {users: [{name: admin, password_hash: %q}]}
alerts: {lost_sight_after: 1s, channels: [{type: webhook}], routes: [{clusters: [down], to: [webhook]}]}
clusters: [{name: prod, brokers: [%q]}, {name: down, brokers: [%q]}]
`, time.Now().UTC().Add(-3*day).Weekday(), hash, w.kafka.Addr(), nobody)
	return w
}

func (w *world) receive(response http.ResponseWriter, r *http.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if r.URL.Path == "/reports" && len(w.posts[r.URL.Path]) == 0 {
		w.replica.cut.Store(true)
	}
	body, _ := io.ReadAll(r.Body) // a message that is cut short still counts
	w.posts[r.URL.Path] = append(w.posts[r.URL.Path], string(body))
	fmt.Fprint(response, "ok")
}

func (w *world) received(path string) []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.posts[path])
}

// wantCountedOnce compares a group's traffic with its commits. Counting began within the first
// collection, and ended within one of the last two.
func (w *world) wantCountedOnce(traffic history.Traffic, stopped time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	read := func(from, to time.Time) (bytes float64) {
		for _, topic := range []int{0, 2} {
			for p := range int32(synthetic.PartitionsPerTopic) {
				bytes += float64(recordBytes * (w.kafka.Commit(busyGroup, topic, p, to) - w.kafka.Commit(busyGroup, topic, p, from)))
			}
		}
		return bytes
	}
	var counted float64
	for _, route := range traffic.Routes {
		if route.Kind == insight.Fetch && route.Group == synthetic.GroupName(busyGroup) {
			counted += float64(route.Bytes + route.Unsized*recordBytes)
		}
	}
	const sampling = 0.03 // Rackpulse takes a record's size from a sample of batches
	least, most := read(w.cycles[1], w.cycles[len(w.cycles)-2]), read(w.cycles[0], stopped)
	w.t.Logf("%.0f MB are counted, and %.0f to %.0f MB were read", counted/1e6, least/1e6, most/1e6)
	if counted < least*(1-sampling) || counted > most*(1+sampling) {
		w.t.Error("traffic is lost, or counted twice")
	}
}

// inStore opens the database, while no Rackpulse runs.
func (m *machine) inStore(use func(*store.Store)) {
	db, err := store.Open(m.ctx, m.moved(dbPath), store.Retention{})
	must(m.t, err)
	use(db)
	must(m.t, db.Close())
}

func (m *machine) traffic() (traffic history.Traffic) {
	m.inStore(func(db *store.Store) {
		var err error
		traffic, err = db.Traffic(m.ctx, "prod", history.Range{From: time.Now().Add(-time.Hour)})
		must(m.t, err)
	})
	return traffic
}

func (m *machine) hasSentAlert() (sent bool) {
	m.inStore(func(db *store.Store) {
		state, _, err := db.Alerts(m.ctx)
		must(m.t, err)
		sent = slices.ContainsFunc(state.Outbox, func(d alert.Delivery) bool { return d.Outcome == alert.Sent }) &&
			slices.ContainsFunc(state.Trackers, func(t alert.Tracker) bool { return len(t.Silences) > 0 })
	})
	return sent
}

func (m *machine) reports() []report.Entry {
	db, err := store.OpenForReports(m.ctx, m.moved(dbPath))
	must(m.t, err)
	defer db.Close()
	entries, err := db.Reports(m.ctx, "prod")
	must(m.t, err)
	return entries
}

// request returns the body of the answer, and the cookies that it sets.
func (m *machine) request(method, path, body, header, value string) (answer, cookies string) {
	request, err := http.NewRequestWithContext(m.ctx, method, m.server.URL+path, strings.NewReader(body))
	must(m.t, err)
	request.Header.Set(header, value)
	response, err := http.DefaultTransport.RoundTrip(request)
	must(m.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode >= http.StatusBadRequest {
		m.t.Fatalf("%s %s: %s, %v: %.300s", method, path, response.Status, err, text)
	}
	for _, c := range response.Cookies() {
		cookies += c.Name + "=" + c.Value + ";"
	}
	return string(text), cookies
}
