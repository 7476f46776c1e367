// Command drill injects faults into real Kafka clients and scores Rackpulse's
// verdicts. It exits with 1 if a target is missed, and 2 if it could not run.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/rackpulse/rackpulse/lab/internal/clients"
	"github.com/rackpulse/rackpulse/lab/internal/drill"
	"github.com/rackpulse/rackpulse/lab/internal/kafka"
	"github.com/rackpulse/rackpulse/lab/internal/product"
)

const startTimeout = 10 * time.Minute // a first start downloads Kafka

func main() {
	clients.Init()
	result, err := run(parseOptions())
	if len(result.Scorecards) > 0 {
		fmt.Print(result.Report())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "drill: the run is incomplete:", err)
		os.Exit(2)
	}
	if len(result.Missed()) > 0 {
		os.Exit(1)
	}
}

// parseOptions prints the usage and exits if an argument is invalid.
func parseOptions() drill.Options {
	o := drill.Options{ExtraWait: 20 * time.Second, Log: slog.Default()}
	faults, kinds := drill.Faults(), clients.Kinds()
	flag.DurationVar(&o.Watch, "watch", 30*time.Minute, "how long to watch the healthy groups in all; 0 ends after the faults")
	flag.StringVar(&o.TraceDir, "trace", "", "write a trace and keep all logs in this new or empty `directory`")
	subsetFlag("faults", &faults)
	subsetFlag("clients", &kinds)
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}

	o.Healthy = kinds
	for _, fault := range faults {
		for _, kind := range kinds {
			o.Cells = append(o.Cells, drill.Cell{Fault: fault, Client: kind})
		}
	}
	return o
}

// subsetFlag defines a flag that replaces list with a comma-separated subset of it.
func subsetFlag[T ~string](name string, list *[]T) {
	all := *list
	flag.Func(name, fmt.Sprintf("only these `names`, with commas between, out of %v", all), func(value string) error {
		*list = nil
		for word := range strings.SplitSeq(strings.ToLower(value), ",") {
			item := T(strings.TrimSpace(word))
			if !slices.Contains(all, item) {
				return fmt.Errorf("%q is not one of %v", item, all)
			}
			if !slices.Contains(*list, item) {
				*list = append(*list, item)
			}
		}
		return nil
	})
}

func run(o drill.Options) (result drill.Result, err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	var config kafka.Config
	if o.TraceDir != "" {
		if files, _ := os.ReadDir(o.TraceDir); len(files) > 0 {
			return result, fmt.Errorf("%s is not empty", o.TraceDir)
		}
		config.Dir = filepath.Join(o.TraceDir, "lab")
	}
	o.Log.Info("building Rackpulse")
	if _, err := product.Build(); err != nil {
		return result, err
	}
	o.Log.Info("starting Kafka")
	starting, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	cluster, err := kafka.Start(starting, config)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, cluster.Close()) }()
	return drill.Run(ctx, cluster, o)
}
