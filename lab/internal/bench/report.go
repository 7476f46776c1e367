package bench

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/rackpulse/rackpulse/internal/human"
)

// targets are those of one size.
type targets struct {
	memory, database           int64
	page, chart, week, restart time.Duration
}

const (
	floorTimes, usualTimes = 2.5, 12 // CPU, at the usual size and at ten times
	mostRequests           = 40
	bytesPerSample         = 1
)

var targetsBySize = map[int]targets{
	UsualGroups:      {100 << 20, 1.5e9, 50 * time.Millisecond, 100 * time.Millisecond, time.Second, time.Second},
	10 * UsualGroups: {600 << 20, 15e9, 250 * time.Millisecond, 250 * time.Millisecond, 5 * time.Second, 5 * time.Second},
}

// Report lays the results out as text, and counts the targets that they miss.
func Report(results []Result) (text string, missed int) {
	var out strings.Builder
	t := table{Writer: tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)}
	var usual *CycleCosts
	for _, r := range results {
		goals, judged := targetsBySize[r.Groups]
		t.judged = judged
		fmt.Fprintf(t, "\n%d groups\tFigure\tTarget\t\n", r.Groups)
		if r.Cycles != nil {
			t.cycles(r, usual, goals)
		}
		if r.History != nil {
			t.history(r, goals)
		}
		if r.Groups == UsualGroups {
			usual = r.Cycles
		}
	}
	t.Flush()
	return out.String(), t.missed
}

type table struct {
	*tabwriter.Writer
	judged bool // this size has targets
	missed int
}

func (t *table) cycles(r Result, usual *CycleCosts, goals targets) {
	c := r.Cycles
	t.note("CPU of the floor", millis(c.Floor.CPU))
	t.note("CPU of a whole cycle", millis(c.WholeCycle()))
	t.note("  of which sealing", millis(c.WholeCycle()-c.Core.CPU))
	if toFloor := float64(c.WholeCycle()) / float64(c.Floor.CPU); r.Groups == UsualGroups {
		judge(t, "  times the floor", toFloor, floorTimes, ratio)
	} else {
		t.note("  times the floor", ratio(toFloor))
	}
	if usual != nil {
		judge(t, "  times the usual size", float64(c.WholeCycle())/float64(usual.WholeCycle()), usualTimes, ratio)
	}
	judge(t, "Requests of the dearest cycle", c.Everything.MostRequests, mostRequests, human.Int)
	t.note("  of the floor", human.Int(c.Floor.MostRequests))
	judge(t, "Peak RSS with an hour of history", c.Hour.PeakMemory, goals.memory, mebibytes)
	t.note("  of which the program's own file", mebibytes(c.Hour.Mapped))
	t.added("The offsets topic adds", c.Offsets, c.Core)
	t.added("Client metrics add", c.Everything, c.Offsets)
	t.note("Load of the machine", ratio(c.Load))
}

func (t *table) added(name string, with, without Cost) {
	t.note(name, fmt.Sprintf("%s, %s, %d requests",
		millis(with.CPU-without.CPU), mebibytes(with.PeakMemory-without.PeakMemory), with.MostRequests-without.MostRequests))
}

func (t *table) history(r Result, goals targets) {
	h := r.History
	judge(t, "Bytes of a stored sample", float64(h.DetailBytes)/float64(h.Samples), bytesPerSample, ratio)
	judge(t, "Database at full retention", r.DatabaseBytes(), goals.database, gigabytes)
	t.note(fmt.Sprintf("  the file, with the series of %d groups", min(r.Subjects, r.Groups)), gigabytes(h.FileBytes))
	t.note("  its detail, rollups and cost", gigabytes(h.DetailBytes)+", "+gigabytes(h.RollupBytes)+", "+gigabytes(h.CostBytes))
	judge(t, "Restart to first page", h.Restart, goals.restart, millis)
	judge(t, "A 400-day chart", h.Chart, goals.chart, millis)
	judge(t, "A weekly report", h.Week, goals.week, millis)
	t.note("400 days of cost", millis(h.Costs))
	t.note("A scrape of /metrics", millis(h.Scrape))
	judge(t, fmt.Sprintf("The slowest page with %d readers, p95", r.Readers), h.Pages[0].P95, goals.page, millis)
	for _, page := range h.Pages {
		t.note("  "+page.Path, fmt.Sprintf("%s (median %s)", millis(page.P95), millis(page.Median)))
	}
	t.note("Peak RSS with those readers", mebibytes(h.PeakMemory))
	t.note("Load of the machine", ratio(h.Load))
}

func (t *table) note(name, figure string) { fmt.Fprintf(t, "%s\t%s\t\t\n", name, figure) }

func judge[N ~int64 | ~float64](t *table, name string, figure, most N, spell func(N) string) {
	if !t.judged {
		t.note(name, spell(figure))
		return
	}
	verdict := "met"
	if figure > most {
		verdict = "MISSED"
		t.missed++
	}
	fmt.Fprintf(t, "%s\t%s\t%s\t%s\n", name, spell(figure), spell(most), verdict)
}

func millis(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }
func ratio(r float64) string        { return fmt.Sprintf("%.2f", r) }
func mebibytes(n int64) string      { return fmt.Sprintf("%d MiB", n>>20) }
func gigabytes(n int64) string      { return fmt.Sprintf("%.2f GB", float64(n)/1e9) }
