// Package demo runs a make-believe online shop for Rackpulse to watch: a Kafka
// cluster in three zones on loopback, the shop's services as live clients of it,
// and a simulated past that leads up to them.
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
	log     *slog.Logger
	kafka   *kafka.Cluster
	setting past.Setting

	metricsURL string
	metrics    *http.ServeMux
	targets    []string

	running sync.WaitGroup
	close   func() error
}

// Start opens the shop. It trades until ctx ends, and its brokers answer until
// Close, which must be called either way.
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
	if err := d.open(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("start the demo: %w", err), d.Close())
	}
	return d, nil
}

// Close stops the clients and the brokers, and waits for them.
func (d *Demo) Close() error { return d.close() }

// History yields two simulated weeks of the shop, oldest first and ending at
// until, each snapshot with the interval that it stands for. Its offsets do not
// lead on to the live cluster's, so that needs a fresh analysis state.
func (d *Demo) History(until time.Time) iter.Seq2[*cluster.Snapshot, time.Duration] {
	return past.Snapshots(d.setting, until)
}

// spawn runs a part of the demo. The rest goes on if it fails.
func (d *Demo) spawn(run func() error) {
	d.running.Go(func() {
		if err := run(); err != nil {
			d.log.Error("a part of the demo has stopped", "error", err)
		}
	})
}
