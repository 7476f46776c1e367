//go:build linux

package bench

import (
	"context"
	"flag"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime/pprof"
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/pricing"
	"github.com/rackpulse/rackpulse/internal/testkit"
	"github.com/rackpulse/rackpulse/lab/internal/cache"
	"github.com/rackpulse/rackpulse/lab/internal/synthetic"
	"github.com/rackpulse/rackpulse/store"
	"github.com/rackpulse/rackpulse/web"
)

var pageGroups = flag.Int("groups", UsualGroups, "the size of the cluster in BenchmarkPages")

// oneCycle is a web.Present that never changes.
type oneCycle struct{ *insight.Cluster }

func (o oneCycle) Clusters() []*insight.Cluster { return []*insight.Cluster{o.Cluster} }
func (oneCycle) Ready() bool                    { return true }

// newCycles is a web.Present whose every reader is the first of a cycle.
type newCycles struct{ oneCycle }

func (n newCycles) Clusters() []*insight.Cluster { return []*insight.Cluster{new(*n.Cluster)} }

// BenchmarkPages measures the CPU and garbage of each page but the reports, with one reader and
// in this process. The first reader of a cycle works out the bills that later ones share.
// A CPU profile of it has each page as a label.
func BenchmarkPages(b *testing.B) {
	ctx := b.Context()
	r := &run{Options: Options{Groups: *pageGroups, HistoryGroups: 4, Interval: storedInterval, Log: slog.Default()}, dir: b.TempDir()}
	r.hour = time.Now().Add(-3 * time.Hour).Truncate(time.Hour)
	r.cluster = synthetic.Cluster{Groups: r.Groups, Origin: r.hour.Add(-time.Hour), Step: r.Interval}
	root, err := cache.ModuleRoot()
	testkit.Must(b, err)
	testkit.Must(b, cache.Run(ctx, root, "go", "build", "-buildvcs=false", "-o", r.dir, "./store/internal/cmd/backfill"))
	testkit.Must(b, os.WriteFile(r.path("webhook"), []byte("http://127.0.0.1"), 0o600)) // nothing is sent
	hour, err := r.simulateHour(ctx, storedInterval, 60)
	testkit.Must(b, err)
	_, err = r.fillHistory(ctx, hour)
	testkit.Must(b, err)
	db, err := store.Open(ctx, hour.db, store.Retention{})
	testkit.Must(b, err)
	defer db.Close()

	now := time.Now()
	hour.last.At = now
	price, _ := pricing.Preset("aws")
	for reader, present := range map[string]web.Present{"first": newCycles{oneCycle{hour.last}}, "later": oneCycle{hour.last}} {
		handler := web.New(web.Options{Present: present, Past: db, Price: price, Now: func() time.Time { return now }})
		b.Run(reader, func(b *testing.B) { measurePages(b, handler, hour.last.Findings[0].ID) })
	}
}

func measurePages(b *testing.B, handler http.Handler, finding string) {
	for _, page := range pages {
		if strings.HasPrefix(page, "/reports") {
			continue
		}
		path := pathOf(page, 2, finding)
		b.Run(strings.ReplaceAll(page, "/", "_"), func(b *testing.B) {
			load := func() {
				request, response := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
				handler.ServeHTTP(response, request)
				if response.Code != http.StatusOK {
					b.Fatalf("status %d: %s", response.Code, response.Body)
				}
			}
			load() // fills the caches
			b.ReportAllocs()
			before := testkit.CPUTime(b)
			pprof.Do(b.Context(), pprof.Labels("page", page), func(context.Context) {
				for b.Loop() {
					load()
				}
			})
			b.ReportMetric((testkit.CPUTime(b)-before).Seconds()*1000/float64(b.N), "cpu-ms/op")
		})
	}
}
