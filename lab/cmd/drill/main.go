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

// options are those of either drill.
type options struct {
	drill.DefaultsOptions
	defaults bool
}

// result is the score of either drill.
type result interface {
	Report() string
	Missed() []string
}

func main() {
	clients.Init()
	o, err := parseOptions()
	if err != nil {
		fmt.Fprintln(os.Stderr, "drill:", err)
		os.Exit(2)
	}
	score, err := run(o)
	if score != nil {
		fmt.Print(score.Report())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "drill: the run is incomplete:", err)
		os.Exit(2)
	}
	if len(score.Missed()) > 0 {
		os.Exit(1)
	}
}

func parseOptions() (options, error) {
	var o options
	o.ExtraWait, o.Log = 20*time.Second, slog.Default()
	o.Interim = func(r drill.DefaultsResult) { fmt.Println(r.Report()) }
	flag.BoolVar(&o.defaults, "defaults", false, "run the second drill: brokers, clients and Rackpulse at their default settings")
	flag.DurationVar(&o.Watch, "watch", 30*time.Minute, "how long to watch the healthy groups in all; 0 ends after the faults")
	flag.StringVar(&o.TraceDir, "trace", "", "write a trace and keep all logs in this new or empty `directory`")
	flag.DurationVar(&o.WarmUp, "warm-up", drill.FullTimeline.WarmUp, "with -defaults, how long to watch before the faults")
	flag.DurationVar(&o.Hold, "hold", drill.FullTimeline.Hold, "with -defaults, how long the faults last")
	flag.DurationVar(&o.Recovery, "recovery", drill.FullTimeline.Recovery, "with -defaults, how long to watch the healed groups")
	faultNames := flag.String("faults", "", subsetUsage(drill.Faults(), drill.DefaultsFaults()))
	kindNames := flag.String("clients", "", subsetUsage(clients.Kinds(), drill.DefaultsKinds()))
	flag.Parse()
	if flag.NArg() > 0 {
		return o, fmt.Errorf("unexpected argument %q; -h lists the flags", flag.Arg(0))
	}

	faults, kinds := drill.Faults(), clients.Kinds()
	if o.defaults {
		faults, kinds = drill.DefaultsFaults(), drill.DefaultsKinds()
	}
	faults, faultsErr := subset(faults, *faultNames)
	kinds, kindsErr := subset(kinds, *kindNames)
	o.Healthy = kinds
	for _, fault := range faults {
		for _, kind := range kinds {
			o.Cells = append(o.Cells, drill.Cell{Fault: fault, Client: kind})
		}
	}
	return o, errors.Join(faultsErr, kindsErr)
}

func subsetUsage[T ~string](first, defaults []T) string {
	return fmt.Sprintf("only these `names`, with commas between, out of %v\nor, with -defaults, out of %v", first, defaults)
}

// subset returns the items that a comma-separated list names, or all if it is empty.
func subset[T ~string](all []T, names string) ([]T, error) {
	if names == "" {
		return all, nil
	}
	var chosen []T
	for word := range strings.SplitSeq(strings.ToLower(names), ",") {
		item := T(strings.TrimSpace(word))
		if !slices.Contains(all, item) {
			return nil, fmt.Errorf("%q is not one of %v", item, all)
		}
		if !slices.Contains(chosen, item) {
			chosen = append(chosen, item)
		}
	}
	return chosen, nil
}

// run returns no result if the cluster did not start.
func run(o options) (_ result, err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	var config kafka.Config
	if o.defaults { // its internal topics have 50 partitions each, which need a larger heap
		config = kafka.Config{Defaults: true, JavaOptions: []string{"-Xmx768m"}}
	}
	if o.TraceDir != "" {
		if files, _ := os.ReadDir(o.TraceDir); len(files) > 0 {
			return nil, fmt.Errorf("%s is not empty", o.TraceDir)
		}
		config.Dir = filepath.Join(o.TraceDir, "lab")
	}
	o.Log.Info("building Rackpulse")
	if _, err := product.Build(); err != nil {
		return nil, err
	}
	o.Log.Info("starting Kafka")
	starting, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	cluster, err := kafka.Start(starting, config)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, cluster.Close()) }()
	if o.defaults {
		return drill.RunDefaults(ctx, cluster, o.DefaultsOptions)
	}
	return drill.Run(ctx, cluster, o.Options)
}
