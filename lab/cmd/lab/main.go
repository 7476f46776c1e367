// Command lab runs a real three-broker Kafka cluster until it is interrupted.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/rackpulse/rackpulse/lab/internal/kafka"
)

func main() {
	var config kafka.Config
	flags := flag.NewFlagSet("lab up", flag.ExitOnError)
	flags.StringVar(&config.Version, "kafka", "", "Kafka version")
	flags.StringVar(&config.Dir, "dir", "", "keep data and logs here")
	if len(os.Args) < 2 || os.Args[1] != "up" {
		flags.Usage()
		os.Exit(2)
	}
	_ = flags.Parse(os.Args[2:])
	if err := up(config); err != nil {
		fmt.Fprintln(os.Stderr, "lab:", err)
		os.Exit(1)
	}
}

func up(config kafka.Config) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	began := time.Now()
	cluster, err := kafka.Start(ctx, config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Close()) }()
	fmt.Printf("Kafka %s is up after %.1f s.\nbootstrap: %s\n", cluster.Version, time.Since(began).Seconds(), cluster.Bootstrap())
	<-ctx.Done()
	return nil
}
