package bench

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/rackpulse/rackpulse/internal/human"
)

// targets holds the limits for one cluster size.
type targets struct {
	memory, database                   int64
	page, chart, week, restart, scrape time.Duration
}

const (
	maxFloorRatio, maxGrowthRatio       = 2.5, 12 // CPU: the usual size over the floor, and ten times that size over the usual
	maxRequests                         = 40
	maxBytesPerSample                   = 1
	maxSealRatio, maxPushMemory         = 1.25, 150 << 20
	maxPodMemory, maxGrowthOverBaseline = 40 << 20, 10 << 20
)

var targetsBySize = map[int]targets{
	UsualGroups:      {100 << 20, 1.5e9, 30 * time.Millisecond, 100 * time.Millisecond, time.Second, time.Second, 50 * time.Millisecond},
	10 * UsualGroups: {600 << 20, 15e9, 150 * time.Millisecond, 250 * time.Millisecond, 5 * time.Second, 5 * time.Second, 0},
}

// Report formats the results as a table, and counts the missed targets.
func Report(results []Result, shapes []ShapeResult) (text string, missed int) {
	var out strings.Builder
	t := table{Writer: tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)}
	var usual *CycleCosts
	for _, r := range results {
		limits, hasTargets := targetsBySize[r.Groups]
		t.hasTargets = hasTargets
		fmt.Fprintf(t, "\n%d groups\tFigure\tTarget\t\n", r.Groups)
		if r.Cycles != nil {
			t.cycles(r, usual, limits)
		}
		if r.Pushes != nil {
			t.pushes(r.Pushes)
		}
		if r.Kubernetes != nil {
			t.pods(r)
		}
		if r.History != nil {
			t.history(r, limits)
		}
		if r.Groups == UsualGroups {
			usual = r.Cycles
		}
	}
	t.hasTargets = true
	for _, s := range shapes {
		fmt.Fprintf(t, "\n%s\tFigure\tTarget\t\n", s.Title)
		t.shape(s)
	}
	t.Flush()
	return out.String(), t.missed
}

type table struct {
	*tabwriter.Writer
	hasTargets bool
	missed     int
}

func (t *table) cycles(r Result, usual *CycleCosts, limits targets) {
	c := r.Cycles
	t.row("CPU of the floor", millis(c.Floor.CPU))
	t.row("CPU of a whole cycle", millis(c.FullCycle()))
	t.row("  of which sealing", millis(c.FullCycle()-c.Core.CPU))
	if toFloor := float64(c.FullCycle()) / float64(c.Floor.CPU); r.Groups == UsualGroups {
		compareToTarget(t, "  times the floor", toFloor, maxFloorRatio, ratio)
	} else {
		t.row("  times the floor", ratio(toFloor))
	}
	if usual != nil {
		compareToTarget(t, "  times the usual size", float64(c.FullCycle())/float64(usual.FullCycle()), maxGrowthRatio, ratio)
	}
	compareToTarget(t, "Requests of the cycle with the most", c.AllFeatures.MaxRequests, maxRequests, human.Int)
	t.row("  of the floor", human.Int(c.Floor.MaxRequests))
	compareToTarget(t, "Peak RSS with an hour of history", c.Hour.PeakMemory, limits.memory, mebibytes)
	t.row("  of which the program's own file", mebibytes(c.Hour.Mapped))
	t.seal(c.Hour, c.Core, c.SealLeft)
	t.added("The offsets topic adds", c.Offsets, c.Core)
	t.added("Client metrics add", c.AllFeatures, c.Offsets)
	t.row("Load of the machine", ratio(c.Load))
}

func (t *table) seal(with, without Cost, left time.Duration) {
	compareToTarget(t, "Peak RSS with a seal, over that without", float64(with.PeakMemory)/float64(without.PeakMemory), maxSealRatio, ratio)
	t.row("  CPU that the seal still needed after the run", millis(left))
}

func (t *table) pushes(c *PushCosts) {
	name := fmt.Sprintf("%d pushes of %s add", pushes, human.Bytes(float64(c.BodyBytes)))
	compareToTarget(t, name, c.AddedMemory, maxPushMemory, mebibytes)
	t.row("  their statuses", fmt.Sprint(c.Statuses))
}

func (t *table) shape(s ShapeResult) {
	c := s.Rackpulse
	t.row("CPU of a cycle", millis(c.CPU))
	if !s.deadline {
		compareToTarget(t, "  times the floor", float64(c.CPU)/float64(s.Floor.CPU), s.maxFloorRatio, ratio)
	}
	if s.Cluster.Abandoned > 0 {
		compareToTarget(t, "  times that of the live groups alone", float64(c.CPU)/float64(s.LiveOnly.CPU), maxAbandonedRatio, ratio)
	}
	if s.deadline {
		compareToTarget(t, "Longest time between cycles", c.Longest, s.Interval+s.Interval/20, millis)
		t.judge("Incomplete cycles", human.Int(c.Incomplete), "0", c.Incomplete == 0)
	}
	t.row("Requests of the cycle with the most", human.Int(c.MaxRequests))
	compareToTarget(t, "Peak RSS", max(c.PeakMemory, s.Sealing.PeakMemory), s.maxMemory, mebibytes)
	if s.seals {
		t.seal(s.Sealing, c, s.SealLeft)
	}
	t.row("Load of the machine", ratio(s.Load))
}

func (t *table) pods(r Result) {
	c := r.Kubernetes
	t.row("Peak RSS from an empty database", mebibytes(c.Without.PeakMemory))
	if r.Baseline != "" {
		compareToTarget(t, "  more than the baseline's", c.Without.PeakMemory-c.Baseline.PeakMemory, maxGrowthOverBaseline, mebibytes)
		t.row("  of which the program's own file", mebibytes(c.Without.Mapped-c.Baseline.Mapped))
	}
	name, added := fmt.Sprintf("%s of %s add", human.Count(r.Pods, "pod"), human.Bytes(float64(c.PodBytes))), c.With.PeakMemory-c.Without.PeakMemory
	if r.Pods == UsualPods {
		compareToTarget(t, name, added, maxPodMemory, mebibytes)
	} else {
		t.row(name, mebibytes(added))
	}
	t.row("  and to a cycle", millis(c.With.CPU-c.Without.CPU))
}

func (t *table) added(name string, with, without Cost) {
	t.row(name, fmt.Sprintf("%s, %s, %d requests",
		millis(with.CPU-without.CPU), mebibytes(with.PeakMemory-without.PeakMemory), with.MaxRequests-without.MaxRequests))
}

func (t *table) history(r Result, limits targets) {
	h := r.History
	compareToTarget(t, "Bytes of a stored sample", float64(h.DetailBytes)/float64(h.Samples), maxBytesPerSample, ratio)
	compareToTarget(t, "Database at full retention", r.DatabaseBytes(), limits.database, gigabytes)
	t.row(fmt.Sprintf("  the file, with the series of %d groups", min(r.HistoryGroups, r.Groups)), gigabytes(h.FileBytes))
	t.row("  its detail, rollups and cost", gigabytes(h.DetailBytes)+", "+gigabytes(h.RollupBytes)+", "+gigabytes(h.CostBytes))
	compareToTarget(t, "Restart to first page", h.Restart, limits.restart, millis)
	compareToTarget(t, "A 400-day chart", h.Chart, limits.chart, millis)
	compareToTarget(t, "A weekly report", h.Week, limits.week, millis)
	t.row("400 days of cost", millis(h.Costs))
	compareToTarget(t, "A scrape of /metrics", h.Scrape, limits.scrape, millis)
	compareToTarget(t, fmt.Sprintf("The slowest page with %d readers, p95", r.Readers), h.Pages[0].P95, limits.page, millis)
	for _, page := range h.Pages {
		t.row("  "+page.Path, fmt.Sprintf("%s (median %s)", millis(page.P95), millis(page.Median)))
	}
	t.row("Peak RSS with those readers", mebibytes(h.PeakMemory))
	t.row("Load of the machine", ratio(h.Load))
}

func (t *table) row(name, figure string) { fmt.Fprintf(t, "%s\t%s\t\t\n", name, figure) }

// compareToTarget takes a target of zero for none.
func compareToTarget[N ~int64 | ~float64](t *table, name string, figure, target N, format func(N) string) {
	if !t.hasTargets || target == 0 {
		t.row(name, format(figure))
		return
	}
	t.judge(name, format(figure), format(target), figure <= target)
}

func (t *table) judge(name, figure, target string, met bool) {
	verdict := "met"
	if !met {
		verdict = "MISSED"
		t.missed++
	}
	fmt.Fprintf(t, "%s\t%s\t%s\t%s\n", name, figure, target, verdict)
}

func millis(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }
func ratio(r float64) string        { return fmt.Sprintf("%.2f", r) }
func mebibytes(n int64) string      { return fmt.Sprintf("%d MiB", n>>20) }
func gigabytes(n int64) string      { return fmt.Sprintf("%.2f GB", float64(n)/1e9) }
