// Package soak runs the real binary beside real Kafka while groups and topics come
// and go, and reports whether its memory, goroutines and open files stay flat.
package soak

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rackpulse/rackpulse/internal/link"
	"github.com/rackpulse/rackpulse/lab/internal/product"
)

// Options says where and for how long to run.
type Options struct {
	Brokers  string // bootstrap addresses, with commas between
	Scrape   string // a URL of client metrics, if any
	Duration time.Duration
	Interval time.Duration // between collections; a group is replaced every six intervals, and two pages are read in each
	Groups   int           // how many of the soak's own groups run at a time
	Log      *slog.Logger
}

// Result is what a soak did and measured.
type Result struct {
	Samples         []Sample // one for each interval
	Replaced        int      // groups, each with its topic
	Pages, Messages int64    // pages read, and alert messages received
}

const clusterName = "soak"

// pages lists what is read. GROUP is replaced by a running group, which is also a topic.
var pages = []string{
	"/", "/triage", "/timeline", "/teams", "/groups", "/heartbeats", "/polls", "/coordinators", "/group?name=GROUP",
	"/cost", "/batching", "/producers", "/topics", "/topic?name=GROUP", "/brokers", "/sources", "/search?q=GROUP", "/alerts",
}

// Run returns an error if Rackpulse fails to serve a page or to store a cycle.
func Run(ctx context.Context, o Options) (result Result, err error) {
	dir, err := os.MkdirTemp("", "rackpulse-soak-")
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	var messages atomic.Int64
	webhook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { messages.Add(1) }))
	defer webhook.Close()
	webhookFile := filepath.Join(dir, "webhook")
	if err := os.WriteFile(webhookFile, []byte(webhook.URL), 0o600); err != nil {
		return result, err
	}

	w, err := startWorkload(ctx, strings.Split(o.Brokers, ","), o.Groups)
	if err != nil {
		return result, fmt.Errorf("start the workload: %w", err)
	}
	defer func() { err = errors.Join(err, w.close(ctx)) }()
	server, err := product.Start(ctx, product.Config{YAML: o.configuration(webhookFile), Dir: dir})
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, server.Close()) }()
	if err := server.AwaitReady(ctx); err != nil {
		return result, err
	}
	o.Log.Info("running", "url", server.URL, "log", server.LogPath())

	end := time.Now().Add(o.Duration)
	running, runCtx := errgroup.WithContext(ctx)
	repeat := func(every time.Duration, step func() error) {
		running.Go(func() error { return repeatUntil(runCtx, end, every, step) })
	}
	repeat(time.Second, func() error { w.produce(runCtx); return nil })
	repeat(6*o.Interval, func() error { result.Replaced++; return w.replaceOldest(runCtx) })
	repeat(o.Interval/2, func() error { result.Pages++; return readPage(runCtx, server, w.anyName()) })
	repeat(o.Interval, func() error {
		s, err := takeSample(runCtx, server)
		result.Samples = append(result.Samples, s)
		o.Log.Debug("sample", "resident", s.Resident, "goroutines", s.Goroutines, "files", s.Files)
		return err
	})
	err = running.Wait()
	result.Messages = messages.Load()
	return result, err
}

func (o Options) configuration(webhookFile string) string {
	yaml := fmt.Sprintf(`interval: %v
price: {preset: aws}
alerts: {channels: [{type: webhook, webhook_file: %q}]}
clusters:
  - name: %s
    brokers: [%s]
`, o.Interval, webhookFile, clusterName, o.Brokers)
	if o.Scrape != "" {
		yaml += fmt.Sprintf("    scrape: {targets: [%q]}\n", o.Scrape)
	}
	return yaml
}

func repeatUntil(ctx context.Context, end time.Time, every time.Duration, step func() error) error {
	ticker := time.NewTicker(every)
	defer ticker.Stop()
	for time.Now().Before(end) {
		if err := step(); err != nil {
			return err
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// readPage allows a 404, since a new group may not have been collected yet.
func readPage(ctx context.Context, server *product.Server, group string) error {
	page := strings.ReplaceAll(pages[rand.IntN(len(pages))], "GROUP", url.QueryEscape(group))
	_, err := server.Get(ctx, link.Cluster(clusterName)+page)
	if errors.Is(err, product.ErrNotFound) && strings.Contains(page, "name=") {
		return nil
	}
	return err
}
