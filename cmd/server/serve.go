package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/rackpulse/rackpulse/cmd/server/internal/app"
	"github.com/rackpulse/rackpulse/internal/config"
)

// serve runs Rackpulse until ctx ends. SIGHUP reloads the config.
func serve(ctx context.Context, flags config.Flags, getenv func(string) string, stdout, stderr io.Writer) error {
	cfg, err := flags.Load(getenv)
	if err != nil {
		return usageError{err}
	}
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)

	log := slog.New(slog.NewTextHandler(stderr, nil))
	running, err := app.Start(ctx, cfg, app.Options{Version: version(), Digests: flags.Digests(getenv), Logger: log})
	if err != nil {
		return err
	}
	fmt.Fprintln(stdout, "Rackpulse is at", running.URL())
	for {
		select {
		case <-hangups:
			if cfg, err := flags.Load(getenv); err != nil {
				running.RefuseReload(err)
			} else {
				running.Reload(cfg, flags.Digests(getenv))
			}
		case <-ctx.Done():
			return running.Stop()
		case err := <-running.Failed():
			return errors.Join(err, running.Stop())
		}
	}
}
