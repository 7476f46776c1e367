package main

import (
	"context"
	"fmt"
	"io"

	"github.com/rackpulse/rackpulse/internal/config"
	"github.com/rackpulse/rackpulse/store"
)

const backupCommand = "backup <file>"

// backupArgs is the command line of "rackpulse backup", tagged for kong.
type backupArgs struct {
	File string `arg:"" help:"The copy, which must not exist yet."`
}

// run reads only the database, which a server may have open, and never Kafka.
func (a backupArgs) run(ctx context.Context, flags config.Flags, getenv func(string) string, stdout, stderr io.Writer) int {
	cfg, err := flags.LoadOffline(getenv)
	if err != nil {
		fmt.Fprintln(stderr, "rackpulse:", err)
		return exitUsage
	}
	if err := store.Backup(ctx, cfg.DB, a.File); err != nil {
		return exitStatus(err, stderr)
	}
	fmt.Fprintf(stdout, "Copied %s to %s.\n", cfg.DB, a.File)
	return exitOK
}
