// Command bench measures Rackpulse's speed and size. It exits with 1 if a target
// is missed, and 2 if it could not run.
package main

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/rackpulse/rackpulse/lab/internal/bench"
)

func main() {
	results, shapes, err := run(parseOptions())
	text, missed := bench.Report(results, shapes)
	fmt.Print(text)
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench: the run is incomplete:", err)
		os.Exit(2)
	}
	if missed > 0 {
		os.Exit(1)
	}
}

// parseOptions prints the usage and exits if an argument is invalid.
func parseOptions() (o bench.Options, sizes []int, shapes []bench.Shape) {
	o.Log = slog.Default()
	flag.Func("shapes", "the `names` of other shapes to measure, with commas between: "+bench.ShapeNames(), func(value string) error {
		for name := range strings.SplitSeq(value, ",") {
			shape, err := bench.ShapeNamed(strings.TrimSpace(name))
			if err != nil {
				return err
			}
			shapes = append(shapes, shape)
		}
		return nil
	})
	flag.Func("groups", "the `sizes` to measure, with commas between (default 500,5000 without -shapes)", func(value string) error {
		for word := range strings.SplitSeq(value, ",") {
			groups, err := strconv.Atoi(strings.TrimSpace(word))
			if err != nil || groups < 4 || groups > 50_000 || groups%2 != 0 {
				return fmt.Errorf("%q is not an even number from 4 to 50000", word)
			}
			sizes = append(sizes, groups)
		}
		return nil
	})
	flag.DurationVar(&o.Interval, "interval", 10*time.Second, "the time between collections; a shorter one understates work that is done by the minute")
	flag.IntVar(&o.Cycles, "cycles", 12, "how many cycles to measure; 0 leaves them out")
	flag.IntVar(&o.HistoryGroups, "history", bench.UsualGroups, "how many groups get series for all of retention; 0 leaves out history and pages")
	flag.IntVar(&o.Pods, "pods", bench.UsualPods, "how many pods Kubernetes has, at the first size; 0 leaves them out")
	flag.StringVar(&o.Baseline, "baseline", "", "another Rackpulse `binary`, to compare memory with while Kubernetes is off")
	flag.IntVar(&o.Readers, "readers", 20, "how many read pages at once")
	flag.DurationVar(&o.Pause, "pause", time.Second, "a reader's mean pause between pages")
	flag.IntVar(&o.Loads, "loads", 40, "how often each page is loaded")
	flag.Parse()
	if flag.NArg() > 0 || min(o.Cycles, o.HistoryGroups, o.Pods) < 0 || min(o.Readers, o.Loads) < 1 || o.Interval <= 0 || o.Pause < 0 {
		flag.Usage()
		os.Exit(2)
	}
	if len(sizes)+len(shapes) == 0 {
		sizes = []int{bench.UsualGroups, 10 * bench.UsualGroups}
	}
	return o, sizes, shapes
}

func run(o bench.Options, sizes []int, shapes []bench.Shape) (results []bench.Result, shapeResults []bench.ShapeResult, err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	for _, o.Groups = range sizes {
		result, err := bench.Run(ctx, o)
		results = append(results, result)
		if err != nil {
			return results, nil, err
		}
		o.Pods = 0
	}
	for _, shape := range shapes {
		result, err := bench.RunShape(ctx, shape, o.Cycles, o.Log)
		if err != nil {
			return results, shapeResults, fmt.Errorf("%s: %w", shape.Name, err)
		}
		shapeResults = append(shapeResults, result)
	}
	return results, shapeResults, nil
}
