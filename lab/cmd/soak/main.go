// Command soak runs Rackpulse for hours beside the cluster of "lab up". It exits with 1
// if memory, goroutines or open files grow, and 2 if it could not finish.
package main

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/rackpulse/rackpulse/lab/internal/soak"
)

func main() {
	o := soak.Options{Log: slog.Default()}
	flag.StringVar(&o.Brokers, "brokers", "", "the bootstrap `addresses` that \"lab up\" printed; the soak creates and deletes topics there")
	flag.StringVar(&o.Scrape, "scrape", "", "the metrics `URL` that \"lab up -workload\" printed")
	flag.DurationVar(&o.Duration, "for", 2*time.Hour, "how long to run")
	flag.DurationVar(&o.Interval, "interval", 10*time.Second, "the time between collections")
	flag.IntVar(&o.Groups, "groups", 10, "how many groups to run at a time")
	verbose := flag.Bool("v", false, "log each sample")
	flag.Parse()
	if flag.NArg() > 0 || o.Brokers == "" || o.Groups < 1 || o.Duration <= 0 || o.Interval < time.Second {
		flag.Usage()
		os.Exit(2)
	}
	if *verbose {
		slog.SetLogLoggerLevel(slog.LevelDebug)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	result, err := soak.Run(ctx, o)
	stop()
	text, flat := result.Report()
	fmt.Print(text)
	if err != nil {
		fmt.Fprintln(os.Stderr, "soak: the run is incomplete:", err)
		os.Exit(2)
	}
	if !flat {
		os.Exit(1)
	}
}
