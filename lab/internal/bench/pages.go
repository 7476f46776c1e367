package bench

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rackpulse/rackpulse/internal/link"
	"github.com/rackpulse/rackpulse/lab/internal/product"
	"github.com/rackpulse/rackpulse/lab/internal/synthetic"
)

var clusterPath = link.Cluster(clusterName)

const api = "/api/v1"

// PageTime is a page's load time while other readers load pages too.
type PageTime struct {
	Path        string // relative to the cluster's path
	Median, P95 time.Duration
}

// pages lists what the readers load. GROUP, TOPIC and FINDING are replaced by a busy
// group, a busy topic and a finding's id.
var pages = []string{
	"/", "/?team=team-2", "/?range=30d", "/triage", "/timeline", "/teams", "/findings/FINDING",
	"/groups", "/heartbeats", "/polls", "/coordinators", "/group?name=GROUP", "/group?name=GROUP&range=7d",
	"/cost", "/cost?team=team-2", "/cost?range=30d", "/reports", "/reports/latest", "/batching", "/producers",
	"/topics", "/topic?name=TOPIC", "/brokers", "/placement", "/sources", "/search?q=service-001", "/alerts",
	api + "/groups", api + "/batching", api + "/cost",
}

// browser loads pages with compression, as a web browser does.
type browser struct {
	*product.Server
	historyGroups int
	finding       string
}

func (b browser) timePage(ctx context.Context, page string) (time.Duration, error) {
	busy := 2 * rand.IntN(max(b.historyGroups/2, 1))
	return b.timePath(ctx, pathOf(page, busy, b.finding))
}

// pathOf fills in one of pages, with the group and topic of that number.
func pathOf(page string, subject int, finding string) string {
	path := strings.NewReplacer("GROUP", synthetic.GroupName(subject), "TOPIC", synthetic.TopicName(subject), "FINDING", finding).Replace(page)
	if route, ok := strings.CutPrefix(path, api); ok {
		return api + clusterPath + route
	}
	return clusterPath + path
}

func (b browser) timePath(ctx context.Context, path string) (time.Duration, error) {
	began := time.Now()
	_, err := b.Get(ctx, path)
	return time.Since(began), err
}

func (r *run) timePages(ctx context.Context, server *product.Server, h *HistoryCosts) error {
	findings, err := server.Findings(ctx, synthetic.GroupName(0))
	if err != nil || len(findings) == 0 {
		return cmp.Or(err, errors.New("the stalled group has no finding"))
	}
	b := browser{server, min(r.HistoryGroups, r.Groups), findings[0].ID}
	h.Pages, err = r.loadConcurrently(ctx, b)
	if err != nil {
		return err
	}
	h.Load, err = machineLoad()
	if err != nil {
		return err
	}

	today := time.Now().UTC()
	fullRange := "from=" + today.Add(-retentionDays*day).Format(time.RFC3339)
	for figure, page := range map[*time.Duration]string{
		&h.Chart: "/group?name=GROUP&" + fullRange,
		&h.Costs: "/cost?" + fullRange,
		&h.Week:  "/reports/range?first_day=" + today.Add(-7*day).Format(time.DateOnly) + "&last_day=" + today.Add(-day).Format(time.DateOnly),
	} {
		*figure, err = median(min(r.Loads, 5), func() (time.Duration, error) { return b.timePage(ctx, page) })
		if err != nil {
			return err
		}
	}
	h.Scrape, err = median(min(r.Loads, 5), func() (time.Duration, error) { return b.timePath(ctx, "/metrics") })
	return err
}

// loadConcurrently has the readers load every page equally often, in random order.
func (r *run) loadConcurrently(ctx context.Context, b browser) ([]PageTime, error) {
	order := slices.Repeat(pages, r.Loads)
	rand.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	took, errs := make([]time.Duration, len(order)), make([]error, r.Readers)
	var reading sync.WaitGroup
	for reader := range r.Readers {
		reading.Go(func() {
			for i := reader; i < len(order) && errs[reader] == nil; i += r.Readers {
				errs[reader] = sleep(ctx, rand.N(2*r.Pause+1))
				if errs[reader] == nil {
					took[i], errs[reader] = b.timePage(ctx, order[i])
				}
			}
		})
	}
	reading.Wait()
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}

	byPage := map[string][]time.Duration{}
	for i, page := range order {
		byPage[page] = append(byPage[page], took[i])
	}
	var times []PageTime
	for page, took := range byPage {
		times = append(times, PageTime{page, quantile(took, 0.5), quantile(took, 0.95)})
	}
	slices.SortFunc(times, func(a, b PageTime) int { return cmp.Compare(b.P95, a.P95) })
	return times, nil
}

// checkPagesComplete fails if Rackpulse logged an error while rendering a page. Such
// a page omits a part but still returns 200, and would seem faster than it is.
func checkPagesComplete(server *product.Server) error {
	log, err := os.ReadFile(server.LogPath())
	for line := range strings.Lines(string(log)) {
		if strings.Contains(line, "level=ERROR") && strings.Contains(line, " path=") {
			return errors.New("a page was incomplete: " + line)
		}
	}
	return err
}

// quantile returns the nearest-rank quantile. It sorts times in place.
func quantile(times []time.Duration, share float64) time.Duration {
	slices.Sort(times)
	return times[int(math.Ceil(share*float64(len(times))))-1]
}

func median(tries int, try func() (time.Duration, error)) (_ time.Duration, err error) {
	times := make([]time.Duration, tries)
	for i := range times {
		times[i], err = try()
		if err != nil {
			return 0, err
		}
	}
	return quantile(times, 0.5), nil
}
