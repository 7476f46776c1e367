package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/configcheck"
	"github.com/rackpulse/rackpulse/internal/configcheck/checkedjson"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// The exit statuses of a check that read every file. They follow exitUsage.
const (
	exitWarning  = 3
	exitCritical = 4
)

// fileNames is no []string, which takeValue would fill with one argument.
type fileNames []string

type checkArgs struct {
	Files         fileNames `arg:"" name:"file" help:"A config file or a start-up log, or - for standard input."`
	JSON          bool      `help:"Print JSON."`
	FailOn        string    `placeholder:"SEVERITY" enum:"warning,critical" default:"warning" help:"The lowest severity that fails the check: warning (exit status 3) or critical (4). Exit status 1 means that a file could not be checked."`
	Form          string    `placeholder:"FORM" help:"The kind of config in the files: client, spring, quarkus, streams, connect, dotnet or log."`
	Library       string    `placeholder:"NAME" help:"The client library: java or librdkafka."`
	ClientVersion string    `placeholder:"VERSION" help:"The client library's version, such as 3.7 (default: the newest known)."`
	Role          string    `placeholder:"ROLE" help:"The client's role: producer or consumer."`
}

// checkedFile has either a report or an error.
type checkedFile struct {
	name   string
	report *configcheck.Report
	err    error
}

// run checks every file, even after one has failed, and returns the exit status.
func (a checkArgs) run(stdin io.Reader, stdout, stderr io.Writer) int {
	opts := configcheck.Options{Form: configcheck.Form(a.Form), Library: cluster.Library(a.Library), Version: a.ClientVersion, Role: cluster.Role(a.Role)}
	if err := opts.Validate(); err != nil {
		return exitStatus(usageError{err}, stderr)
	}
	var (
		files    []checkedFile
		worst    insight.Severity
		failures []error
	)
	for _, name := range a.Files {
		file := checkedFile{name: name}
		file.report, file.err = checkFile(name, stdin, opts)
		if file.err != nil {
			failures = append(failures, fmt.Errorf("cannot check %s: %w", name, file.err))
		} else {
			worst = max(worst, file.report.Severity())
		}
		files = append(files, file)
	}

	if a.JSON {
		failures = append(failures, writeChecksJSON(stdout, files, worst))
	} else {
		failures = append(failures, writeChecks(stdout, files))
	}
	switch err := errors.Join(failures...); {
	case err != nil:
		return exitStatus(err, stderr)
	case worst == insight.Critical:
		return exitCritical
	case worst == insight.Warning && a.FailOn == "warning":
		return exitWarning
	}
	return exitOK
}

func checkFile(name string, stdin io.Reader, opts configcheck.Options) (*configcheck.Report, error) {
	config, err := readConfig(name, stdin)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, pathErr.Err
	} else if err != nil {
		return nil, err
	}
	return configcheck.Check(config, opts)
}

func readConfig(name string, from io.Reader) ([]byte, error) {
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		from = file
	}
	return io.ReadAll(io.LimitReader(from, configcheck.MaxBytes+1))
}

// writeChecks writes each problem as file:line, which editors and build servers link.
func writeChecks(out io.Writer, files []checkedFile) error {
	var text strings.Builder
	linef := func(format string, args ...any) { fmt.Fprintln(&text, human.Terminal(fmt.Sprintf(format, args...))) }
	for _, file := range files {
		if file.err != nil {
			continue
		}
		linef("%s: %s", file.name, strings.Join(slices.Insert(slices.Clone(file.report.Notes), 0, file.report.TakenFor()), " "))
		for _, c := range file.report.Clients {
			verdict := "no fault found"
			if c.Severity() != insight.None {
				verdict = c.Severity().String()
			}
			linef("  %s, %s: %s", c.Title(), human.Count(len(c.Settings), "setting"), verdict)
			for _, s := range c.Settings {
				for _, p := range s.Problems {
					linef("    %s:%d: %s: %s: %s", file.name, s.Line, p.Severity, s.Key, p.Text)
				}
			}
		}
	}
	_, err := io.WriteString(out, text.String())
	return err
}

func writeChecksJSON(out io.Writer, files []checkedFile, worst insight.Severity) error {
	type fileJSON struct {
		File  string  `json:"file"`
		Error *string `json:"error"`
		*checkedjson.Report
	}
	document := struct {
		Severity string     `json:"severity"`
		Files    []fileJSON `json:"files"`
	}{Severity: worst.String()}
	for _, file := range files {
		item := fileJSON{File: file.name}
		if file.err != nil {
			item.Error = new(file.err.Error())
		} else {
			item.Report = new(checkedjson.Of(file.report))
		}
		document.Files = append(document.Files, item)
	}
	encoded, err := json.MarshalIndent(document, "", "  ")
	if err == nil {
		_, err = fmt.Fprintln(out, human.TerminalJSON(encoded))
	}
	return err
}
