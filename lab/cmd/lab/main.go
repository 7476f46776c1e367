// Command lab runs a real three-broker Kafka cluster until it is interrupted.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/rackpulse/rackpulse/lab/internal/clients"
	"github.com/rackpulse/rackpulse/lab/internal/kafka"
)

const startTimeout = 10 * time.Minute // a first start downloads Kafka

type options struct {
	cluster  kafka.Config
	workload bool
}

func main() {
	clients.Init()
	if err := up(parseOptions(os.Args[1:])); err != nil && !errors.Is(err, context.Canceled) {
		fmt.Fprintln(os.Stderr, "lab:", err)
		os.Exit(1)
	}
}

// parseOptions prints the usage and exits if an argument is invalid.
func parseOptions(args []string) options {
	o := options{cluster: kafka.Config{Properties: map[string]string{}}}
	flags := flag.NewFlagSet("lab up", flag.ExitOnError)
	flags.Usage = func() {
		fmt.Fprint(os.Stderr, "Usage: lab up [flags]\n\nRuns three Kafka brokers on loopback until Ctrl-C.\n\n")
		flags.PrintDefaults()
	}
	flags.BoolVar(&o.workload, "workload", false, "also run sample producers and consumers of every kind")
	flags.StringVar(&o.cluster.Version, "kafka", "",
		fmt.Sprintf("Kafka `version`, or \"oldest\" for %s (default $%s, else %s)", kafka.OldestVersion, kafka.VersionEnv, kafka.DefaultVersion))
	flags.BoolVar(&o.cluster.LeaderOnly, "leader-only", false, "leave out the rack-aware replica selector")
	flags.StringVar(&o.cluster.Dir, "dir", "", "keep data and logs in this empty `directory`")
	flags.Func("set", "broker property as `key=value`; may be repeated", func(property string) error {
		key, value, ok := strings.Cut(property, "=")
		if !ok {
			return errors.New("want key=value")
		}
		o.cluster.Properties[key] = value
		return nil
	})
	flags.Func("jar", "`file` to add to the brokers' class path; may be repeated", func(path string) error {
		o.cluster.Jars = append(o.cluster.Jars, path)
		_, err := os.Stat(path)
		return err
	})

	if len(args) > 0 && args[0] == "up" {
		_ = flags.Parse(args[1:]) // exits on an error
	}
	if !flags.Parsed() || flags.NArg() > 0 {
		flags.Usage()
		os.Exit(2)
	}
	return o
}

func up(o options) (err error) {
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeout(interrupted, startTimeout)
	defer cancel()

	fmt.Println("Starting Kafka. The first run downloads it.")
	began := time.Now()
	cluster, err := kafka.Start(ctx, o.cluster)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Close()) }()
	fmt.Printf("Kafka %s is up after %.1f s. Ctrl-C stops it.\n", cluster.Version, time.Since(began).Seconds())
	fmt.Println("logs:     ", cluster.Dir)
	fmt.Println("bootstrap:", cluster.Bootstrap())

	if o.workload {
		w := workload{}
		defer w.kill()
		if err := w.start(ctx, cluster); err != nil {
			return err
		}
		fmt.Println("metrics:  ", w[clients.JVM].MetricsURL)
	}
	<-interrupted.Done()
	return nil
}
