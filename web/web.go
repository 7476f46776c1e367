// Package web serves Rackpulse's pages, its JSON API and its metrics. It reads the
// current state from memory and history from the store, and never calls Kafka.
package web

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/alert/dispatch"
	"github.com/rackpulse/rackpulse/internal/auth"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/link"
	"github.com/rackpulse/rackpulse/internal/pricing"
	"github.com/rackpulse/rackpulse/internal/report"
	"github.com/rackpulse/rackpulse/web/internal/api"
	"github.com/rackpulse/rackpulse/web/internal/billing"
	"github.com/rackpulse/rackpulse/web/internal/metrics"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/ui"
)

// Present provides the latest analysis of each cluster. Its methods must be safe for concurrent use.
type Present interface {
	// Clusters returns every configured cluster, collected yet or not. The values must not
	// be modified afterwards.
	Clusters() []*insight.Cluster
	// Ready reports whether a first collection has been stored.
	Ready() bool
}

// Past is the stored history. An int result is the total before paging.
type Past interface {
	Series(ctx context.Context, q history.SeriesQuery) ([]history.Series, error)
	Events(ctx context.Context, q history.EventQuery) ([]insight.Event, int, error)
	Findings(ctx context.Context, q history.FindingQuery) ([]insight.Finding, int, error)
	PastMemberships(ctx context.Context, q history.MembershipQuery) ([]history.Membership, int, error)
	Timers(ctx context.Context, q history.TimerQuery) (history.TimerMap, error)
	Evictions(ctx context.Context, q history.EvictionQuery) ([]history.GroupDeparture, error)
	// Finding returns history.ErrNotFound for an id that is not stored.
	Finding(ctx context.Context, cluster, id string) (insight.Finding, error)
	// FindingSeries returns the evidence that a finding keeps of one group.
	FindingSeries(ctx context.Context, id string, q history.SeriesQuery) ([]history.Series, error)
	// Teams returns the teams that stored traffic names.
	Teams(ctx context.Context, cluster string) ([]string, error)
	pricing.TrafficStore
}

// Options is what the handler needs. Present, Past and Price are required.
type Options struct {
	Present Present
	Past    Past
	Price   pricing.Source
	Alerts  *dispatch.Dispatcher // nil shows none
	Reports *report.Generator    // nil leaves the reports out
	Demo    bool                 // every page says that it shows the demo
	Version string
	Metrics []prometheus.Collector // served at /metrics with the clusters' metrics
	Now     func() time.Time       // time.Now if nil
	Logger  *slog.Logger           // slog.Default() if nil

	Gate      *auth.Authenticator // nil lets anyone in, under any host name
	Ingest    http.Handler        // the push routes, which check their own tokens; nil leaves them out
	PublicURL string              // may be empty, and has no trailing slash
}

type server struct {
	Options
	bills *billing.Cache
}

// New returns the handler of every route.
func New(opts Options) http.Handler {
	if opts.Now == nil {
		opts.Now = time.Now
	}
	if opts.Logger == nil {
		opts.Logger = slog.Default()
	}
	if opts.Alerts == nil {
		opts.Alerts = dispatch.New(nil, nil, alert.SavedState{}, dispatch.Settings{}, opts.Logger) // never run
	}
	s := &server{opts, new(billing.Cache)}
	return s.withAccessControl(s.routes())
}

// routes returns all that is behind the sign-in.
func (s *server) routes() http.Handler {
	r := chi.NewRouter()
	r.NotFound(s.page(notFound))

	r.Method(http.MethodGet, "/metrics", metrics.Handler(s.Present, s.Version, s.PublicURL, s.Metrics...))
	r.Mount("/api/v1", api.New(api.Options{Present: s.Present, Past: s.Past, Price: s.Price, Bills: s.bills, Reports: s.Reports, Alerts: s.Alerts, Now: s.Now}))

	r.Get("/", s.home)
	r.Get(ui.Search.Path, s.page(s.search))
	r.Route(link.Cluster("{cluster}"), func(r chi.Router) {
		r.Get("/", s.page(pastOrPresent(ui.Overview, s.pastOverview, s.overview)))
		for section, h := range map[ui.Section]handler{
			ui.Groups:       groups,
			ui.Coordinators: coordinators,
			ui.Batching:     s.batching,
			ui.Producers:    producers,
			ui.Teams:        teams,
			ui.Services:     services,
			ui.Topics:       topics,
			ui.Brokers:      brokers,
			ui.Placement:    s.placement,
			ui.Sources:      sources,
		} {
			r.Get(section.Path, s.page(afterCollection(section, h)))
		}
		for section, h := range map[ui.Section]handler{ui.Heartbeats: s.timers(summary.Heartbeats), ui.Polls: s.timers(summary.Polls)} {
			r.Get(section.Path, s.page(pastOrPresent(section, h, h)))
		}
		r.Get("/group", s.page(pastOrPresent(ui.Groups, s.pastGroup, s.group)))
		r.Get("/service", s.page(pastOrPresent(ui.Services, s.pastService, s.service)))
		r.Get("/producer", s.page(afterCollection(ui.Producers, producer)))
		r.Get("/batching/topic", s.page(afterCollection(ui.Batching, s.topicBatching)))
		r.Get(ui.ConfigCheck.Path, s.page(inSection(ui.ConfigCheck, configForm)))
		r.With(noStore).Post(ui.ConfigCheck.Path, s.page(inSection(ui.ConfigCheck, checkConfig)))
		r.Get("/topic", s.page(afterCollection(ui.Topics, s.topic)))

		// These pages read history, so they work even if Kafka has never answered.
		r.Get(ui.Triage.Path, s.page(inSection(ui.Triage, s.triage)))
		r.Get(ui.Timeline.Path, s.page(inSection(ui.Timeline, s.timeline)))
		r.Get(ui.Search.Path, s.page(inSection(ui.Search, s.search)))
		r.Get(ui.Cost.Path, s.page(inSection(ui.Cost, s.cost)))
		r.Get("/manual/{file}", s.page(inSection(ui.Manual, manualPage)))
		r.Get("/findings/{id}", s.page(inSection(ui.Triage, s.finding)))
		r.Get("/findings/{id}/summary.md", s.findingSummary)
		r.Get(ui.Alerts.Path, s.page(inSection(ui.Alerts, s.alerts)))
		r.With(s.operatorsOnly).Post(ui.Alerts.Path, s.handleAlertForm)
		if s.Reports != nil {
			r.Get(ui.Reports.Path, s.page(inSection(ui.Reports, s.reportArchive)))
			r.Get(ui.Reports.Path+"/{which}", s.report)
		}
	})
	return r
}
