// Package demo runs an imaginary online shop for Rackpulse to watch: a three-zone Kafka
// cluster on loopback, the shop's services as live clients, and simulated history.
package demo

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/rackpulse/rackpulse/cmd/server/internal/demo/company"
	"github.com/rackpulse/rackpulse/cmd/server/internal/demo/kafka"
	"github.com/rackpulse/rackpulse/cmd/server/internal/demo/past"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// Demo is the running shop. Its methods are safe for concurrent use.
type Demo struct {
	log      *slog.Logger
	kafka    *kafka.Cluster
	topology past.Topology

	metricsURL string
	metrics    *http.ServeMux
	targets    []string

	running sync.WaitGroup
	close   func() error
}

// Start starts the brokers and the clients. The clients run until ctx ends and the
// brokers until Close, which must always be called.
func Start(ctx context.Context, log *slog.Logger) (*Demo, error) {
	var racks []string
	for _, zone := range company.Zones {
		racks = append(racks, zone.Name)
	}
	brokers, err := kafka.Start(racks)
	if err != nil {
		return nil, fmt.Errorf("start the demo: %w", err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		brokers.Close()
		return nil, fmt.Errorf("start the demo: %w", err)
	}

	d := &Demo{log: log, kafka: brokers, metricsURL: "http://" + listener.Addr().String(), metrics: http.NewServeMux()}
	server := &http.Server{Handler: d.metrics, ReadHeaderTimeout: 5 * time.Second}
	ctx, stop := context.WithCancel(ctx)
	d.close = sync.OnceValue(func() error {
		stop()
		err := server.Close()
		d.running.Wait()
		brokers.Close()
		return err
	})
	d.spawn(func() error {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return fmt.Errorf("serve client metrics: %w", err)
		}
		return nil
	})
	if err := d.setUp(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("start the demo: %w", err), d.Close())
	}
	return d, nil
}

// Close stops the clients and the brokers, and waits for them.
func (d *Demo) Close() error { return d.close() }

// History yields two simulated weeks, oldest first and ending at until, each snapshot
// with its collection interval. Its offsets are unrelated to the live cluster's, so
// that needs a fresh analysis state.
func (d *Demo) History(until time.Time) iter.Seq2[*cluster.Snapshot, time.Duration] {
	return past.Snapshots(d.topology, until)
}

// spawn calls run in a goroutine. An error is logged, and the rest of the demo continues.
func (d *Demo) spawn(run func() error) {
	d.running.Go(func() {
		if err := run(); err != nil {
			d.log.Error("a part of the demo has stopped", "error", err)
		}
	})
}
