package main

import (
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/rackpulse/rackpulse/cmd/server/internal/app"
	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/alert/channel"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/config"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/send"
	"github.com/rackpulse/rackpulse/internal/testkit"
	"github.com/rackpulse/rackpulse/web"
)

// This file collects the public names that appear only in rendered output.

// metricName matches a declaration on /metrics, except those of the Go runtime.
var metricName = regexp.MustCompile(`(?m)^# TYPE ((?:kafka|rackpulse)_\w+)`)

func (s *surface) addMetrics(page string) {
	for _, match := range metricName.FindAllStringSubmatch(page, -1) {
		s.add("metric", match[1])
	}
}

// clusterMetrics scrapes a cluster in which every exported figure is known.
func (s *surface) clusterMetrics() {
	count, mean, duration := cluster.Measure[int64](1, ""), cluster.Measure(1.0, ""), cluster.Measure(time.Second, "")
	timer := insight.Timer{Worst: duration, Limit: duration}
	c := &insight.Cluster{
		Name: "main", At: time.Now(), Interval: time.Hour,
		Sources: []cluster.SourceStatus{{Source: cluster.SourceGroups, State: cluster.SourceOK}},
		Spent:   []insight.Spend{{}},
		Groups: []insight.Group{{
			Name: "billing", MemberCount: cluster.Some(1), Poll: timer, Heartbeat: timer,
			Lag: insight.Lag{Records: count, Expired: count, Behind: duration, UntilLoss: duration},
		}},
		Topics: []insight.Topic{{
			Topic:    cluster.Topic{Name: "orders", Partitions: make([]cluster.Partition, 1)},
			Batching: insight.Batching{RecordsPerBatch: mean, BytesPerBatch: mean},
		}},
	}
	page := httptest.NewRecorder()
	web.New(web.Options{Present: fixedClusters{c}}).ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	s.addMetrics(page.Body.String())
}

// processMetrics scrapes a running server once it has sent an alert and a dead-man
// ping. The metrics of the channel and the ping exist only after a first attempt.
func (s *surface) processMetrics() {
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	notKafka := receiver.Listener.Addr().String() // so that the unreachable-cluster alert fires

	cfg := config.Default()
	cfg.Listen, cfg.DB, cfg.Interval = "127.0.0.1:0", filepath.Join(s.TempDir(), "r.db"), 100*time.Millisecond
	kafka, err := kfake.NewCluster(kfake.NumBrokers(1))
	testkit.Must(s, err)
	defer kafka.Close()
	cfg.Clusters = []config.Cluster{config.DefaultCluster(kafka.ListenAddrs()...), {Name: "unreachable", Brokers: []string{notKafka}}}
	cfg.Alerts.Timing, cfg.Alerts.DeadManURL = alert.Timing{}, config.Secret(receiver.URL)
	cfg.Alerts.Channels = []config.AlertChannel{{Channel: alert.Channel{Name: "hook", Service: alert.Webhook}, URL: config.Secret(receiver.URL)}}
	running, err := app.Start(s.Context(), cfg, app.Options{Logger: slog.New(slog.DiscardHandler)})
	testkit.Must(s, err)
	defer func() { testkit.Must(s, running.Stop()) }()

	page := awaitPage(s.T, running.URL()+"/metrics", "rackpulse_alert_channel_up", "rackpulse_alert_dead_man_up")
	s.addMetrics(page)
}

// webhookBody collects the fields of a message, including those of its facts.
func (s *surface) webhookBody() {
	bodies := make(chan []byte, 1)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a truncated body fails to decode below
		bodies <- body
	}))
	defer receiver.Close()
	var notice alert.Notice
	notice.Facts = []alert.Fact{{}}
	testkit.Must(s, (&channel.Webhook{Endpoint: send.Endpoint{URL: receiver.URL}}).Send(s.Context(), []alert.Notice{notice}))

	var body any
	testkit.Must(s, json.Unmarshal(<-bodies, &body))
	s.addFields("webhook", body)
}

// addFields adds the name of every field in a decoded JSON value, at any depth.
func (s *surface) addFields(document string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for name, field := range value {
			s.add("json", document+"."+name)
			s.addFields(document, field)
		}
	case []any:
		for _, item := range value {
			s.addFields(document, item)
		}
	}
}

// inspectOutput collects the top-level fields of "inspect --json". A client's
// fields are an API schema, which api collects.
func (s *surface) inspectOutput() {
	var out strings.Builder
	testkit.Must(s, inspectArgs{Dump: "-", JSON: true}.run(s.Context(), strings.NewReader(dump), &out))
	var fields map[string]json.RawMessage
	testkit.Must(s, json.Unmarshal([]byte(out.String()), &fields))
	for name := range fields {
		s.add("json", "inspect."+name)
	}
}
