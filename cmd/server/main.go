// Command server is Rackpulse, a dashboard that says why Kafka consumers are in
// trouble and what they cost. Build it with go build -o rackpulse ./cmd/server.
package main

import (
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

// gcPercent is how far the heap may outgrow what is live, unless GOGC says. It is half
// of Go's default, as a monitor is sized by its memory and its cores are mostly idle.
const gcPercent = 50

func main() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(run(ctx, os.Args[1:], os.Getenv, os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, getenv func(string) string, stdout, stderr io.Writer) int {
	cli, command, err := parse(args, stdout)
	switch {
	case err != nil:
		fmt.Fprintf(stderr, "rackpulse: %v\n\"rackpulse --help\" lists every flag.\n", err)
		return exitUsage
	case command == helpCommand:
		return exitOK
	case command == versionCommand:
		fmt.Fprintln(stdout, "rackpulse", version())
		return exitOK
	case command == reportCommand:
		return cli.Report.run(ctx, cli.Flags, getenv, stdout, stderr)
	case command == backupCommand:
		return cli.Backup.run(ctx, cli.Flags, getenv, stdout, stderr)
	case command == hashPasswordCommand:
		return exitStatus(hashPassword(os.Stdin, stdout, stderr), stderr)
	case command == inspectCommand:
		return exitStatus(cli.Inspect.run(ctx, os.Stdin, stdout), stderr)
	}

	cfg, err := cli.Load(getenv)
	if err == nil && command == doctorCommand {
		err = cfg.MissingCredentials()
	}
	if err == nil && cli.Doctor.ConfigOnly {
		err = app.ForeseeExposure(cfg)
	}
	switch {
	case errors.Is(err, config.ErrNoCluster):
		fmt.Fprint(stderr, howToStart)
		return exitUsage
	case err != nil:
		fmt.Fprintln(stderr, "rackpulse:", err)
		return exitUsage
	case command == doctorCommand && cli.Doctor.ConfigOnly:
		fmt.Fprintln(stdout, "The settings are valid.")
		return exitOK
	case command == doctorCommand:
		return exitStatus(doctor.Run(ctx, cfg, stdout), stderr)
	}
	return exitStatus(serve(ctx, cfg, cli.Flags, getenv, stdout, stderr), stderr)
}

// exitStatus reports how a command ended. Its error may quote Kafka or a client.
func exitStatus(err error, stderr io.Writer) int {
	if err != nil {
		for line := range strings.SplitSeq(err.Error(), "\n") {
			fmt.Fprintln(stderr, "rackpulse:", human.Terminal(line))
		}
		return exitFailed
	}
	return exitOK
}

// version is the tag or commit that the go command stamped into the binary.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
