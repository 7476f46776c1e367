package main

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"

	"github.com/alecthomas/kong"

	"github.com/rackpulse/rackpulse/internal/config"
)

const about = `Usage: rackpulse [command] [flags]

Shows why Kafka consumers are in trouble, and what they cost.

Each flag can also be set by an environment variable: RACKPULSE_BROKERS for --brokers, and so on. A flag overrides its variable, and both override the config file.`

const (
	helpCommand         = "help"
	versionCommand      = "version"
	doctorCommand       = "doctor"
	inspectCommand      = "inspect <dump>"
	checkCommand        = "check <file>"
	reportCommand       = "report"
	backupCommand       = "backup <file>"
	hashPasswordCommand = "hash-password"
)

type commandLine struct {
	config.Flags
	VersionFlag bool `name:"version" hidden:""`

	Serve        struct{}    `cmd:"" default:"1" hidden:""`
	Doctor       doctorArgs  `cmd:"" help:"Show what Rackpulse can read from Kafka, and how to give it the rest."`
	Inspect      inspectArgs `cmd:"" help:"Show what Rackpulse finds in a file or URL of client metrics."`
	Check        checkArgs   `cmd:"" help:"Check Kafka client config files for mistakes. No server is needed."`
	Report       reportArgs  `cmd:"" help:"Print, list or revise the weekly cost report."`
	Backup       backupArgs  `cmd:"" help:"Copy the database to a new file, even while a server runs."`
	HashPassword struct{}    `cmd:"" help:"Hash a local user's password, for the config file."`
	Version      struct{}    `cmd:"" help:"Print the version."`
}

type doctorArgs struct {
	ConfigOnly bool `help:"Check the settings and the files that they name, and do not connect."`
}

// oneDash matches a long flag written with one dash, as Go's own tools allow.
var oneDash = regexp.MustCompile(`^-[a-z]{2}`)

// parse returns the command line and its command. For helpCommand it has already
// written the help.
func parse(args []string, help io.Writer) (cli commandLine, command string, err error) {
	normalized := make([]string, len(args))
	for i, arg := range args {
		normalized[i] = oneDash.ReplaceAllString(arg, "-$0")
	}
	var helped bool
	parsed, err := kong.Must(&cli,
		kong.Name("rackpulse"),
		kong.Description(about),
		kong.HelpOptions{NoAppSummary: true, Compact: true},
		kong.TypeMapper(reflect.TypeFor[string](), kong.MapperFunc(takeValue)),
		kong.TypeMapper(reflect.TypeFor[[]string](), kong.MapperFunc(takeValue)),
		kong.Writers(help, help),
		kong.Exit(func(int) { helped = true }),
	).Parse(normalized)
	switch {
	case helped:
		return cli, helpCommand, nil
	case err != nil:
		return cli, "", err
	case cli.VersionFlag && parsed.Command() == checkCommand: // or a pipeline would pass with nothing checked
		return cli, "", errors.New("give the client's version as --client-version")
	case cli.VersionFlag:
		return cli, versionCommand, nil
	}
	return cli, parsed.Command(), nil
}

// takeValue replaces kong's own mappers, whose errors mention tokens and Go types.
func takeValue(ctx *kong.DecodeContext, target reflect.Value) error {
	token := ctx.Scan.Pop()
	switch {
	case token.IsEOL():
		return errors.New("a value must follow")
	case !token.IsValue():
		return fmt.Errorf("a value must follow, not %q", token)
	case target.Kind() == reflect.Slice:
		target.Set(reflect.Append(target, reflect.ValueOf(token.String())))
	default:
		target.SetString(token.String())
	}
	return nil
}
