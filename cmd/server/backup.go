package main

import (
	"context"
	"fmt"
	"io"

	"github.com/rackpulse/rackpulse/internal/config"
	"github.com/rackpulse/rackpulse/store"
)

// backupArgs is the command line of "rackpulse backup", tagged for kong.
type backupArgs struct {
	File string `arg:"" help:"The file to write. It must not exist yet."`
}

// run reads only the database, which a server may have open, and never Kafka.
func (a backupArgs) run(ctx context.Context, flags config.Flags, getenv func(string) string, stdout io.Writer) error {
	cfg, err := flags.LoadOffline(getenv)
	if err != nil {
		return usageError{err}
	}
	if err := store.Backup(ctx, cfg.DB, a.File); err != nil {
		return err
	}
	fmt.Fprintf(stdout, "Copied %s to %s.\n", cfg.DB, a.File)
	return nil
}
