// Command server is Rackpulse, a dashboard that says why Kafka consumers are in
// trouble and what they cost. Build it with go build -o rackpulse ./cmd/server.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/rackpulse/rackpulse/cmd/server/internal/app"
	"github.com/rackpulse/rackpulse/cmd/server/internal/doctor"
	"github.com/rackpulse/rackpulse/cmd/server/internal/wiring"
	"github.com/rackpulse/rackpulse/internal/config"
	"github.com/rackpulse/rackpulse/internal/human"
)

const howToStart = `Rackpulse needs a Kafka cluster to watch. Start it in one of three ways:

  rackpulse --demo                    an embedded cluster with live clients
  rackpulse --brokers localhost:9092  your own cluster
  rackpulse --config rackpulse.yaml   several clusters, zones and prices

Then open http://127.0.0.1:8080. "rackpulse --help" lists every flag.
`

const (
	exitOK = iota
	exitFailed
	exitUsage
)

func main() {
	tuneGarbageCollector()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(run(ctx, os.Args[1:], os.Getenv, os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, getenv func(string) string, stdout, stderr io.Writer) int {
	cli, command, err := parse(args, stdout)
	if err != nil {
		fmt.Fprintf(stderr, "rackpulse: %v\n\"rackpulse --help\" lists every flag.\n", err)
		return exitUsage
	}
	switch command {
	case helpCommand: // parse has printed it
	case versionCommand:
		fmt.Fprintln(stdout, "rackpulse", version())
	case reportCommand:
		err = cli.Report.run(ctx, cli.Flags, getenv, stdout)
	case backupCommand:
		err = cli.Backup.run(ctx, cli.Flags, getenv, stdout)
	case hashPasswordCommand:
		err = hashPassword(os.Stdin, stdout, stderr)
	case inspectCommand:
		err = cli.Inspect.run(ctx, os.Stdin, stdout)
	case checkCommand:
		return cli.Check.run(os.Stdin, stdout, stderr)
	case doctorCommand:
		err = cli.Doctor.run(ctx, cli.Flags, getenv, stdout)
	default:
		err = serve(ctx, cli.Flags, getenv, stdout, stderr)
	}
	return exitStatus(err, stderr)
}

func (a doctorArgs) run(ctx context.Context, flags config.Flags, getenv func(string) string, stdout io.Writer) error {
	cfg, err := flags.Load(getenv)
	if err := cmp.Or(err, cfg.MissingCredentials()); err != nil {
		return usageError{err}
	}
	if _, err := wiring.Kubernetes(cfg); err != nil {
		return usageError{err}
	}
	if !a.ConfigOnly {
		return doctor.Run(ctx, cfg, stdout)
	}
	if err := app.CheckListenAddress(cfg); err != nil {
		return usageError{err}
	}
	fmt.Fprintln(stdout, "The settings are valid.")
	return nil
}

// usageError is a mistake in the flags or the config, which ends with exitUsage.
type usageError struct{ error }

// exitStatus prints a command's error, if any, and returns the process's exit status.
func exitStatus(err error, stderr io.Writer) int {
	usage, isUsage := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return exitOK
	case errors.Is(usage.error, config.ErrNoCluster):
		fmt.Fprint(stderr, howToStart)
		return exitUsage
	case isUsage:
		fmt.Fprintln(stderr, "rackpulse:", err)
		return exitUsage
	}
	for line := range strings.SplitSeq(err.Error(), "\n") {
		fmt.Fprintln(stderr, "rackpulse:", human.Terminal(line)) // it may quote Kafka or a client
	}
	return exitFailed
}

// version is the tag or commit that the go command stamped into the binary.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
