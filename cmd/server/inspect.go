package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/rackpulse/rackpulse/cmd/server/internal/doctor"
	"github.com/rackpulse/rackpulse/collector"
)

type inspectArgs struct {
	Dump string `arg:"" help:"A file, an http or https URL, or - for standard input."`
	JSON bool   `help:"Print JSON."`
}

func (a inspectArgs) run(ctx context.Context, stdin io.Reader, stdout io.Writer) error {
	found, err := a.read(ctx, stdin)
	switch {
	case err != nil:
		return err
	case a.JSON:
		return doctor.WriteInspectionJSON(stdout, found)
	}
	return doctor.WriteInspection(stdout, found)
}

func (a inspectArgs) read(ctx context.Context, stdin io.Reader) (found collector.Inspection, err error) {
	name := a.Dump
	switch {
	case a.Dump == "-":
		name = "standard input"
		found, err = collector.Inspect(ctx, stdin)
	case strings.Contains(a.Dump, "://"):
		name = "the URL" // which may hold a password
		found, err = collector.InspectURL(ctx, strings.TrimSpace(a.Dump))
	default:
		found, err = inspectFile(ctx, a.Dump)
	}
	if err != nil {
		return found, fmt.Errorf("cannot inspect %s: %w", name, err)
	}
	return found, nil
}

func inspectFile(ctx context.Context, path string) (collector.Inspection, error) {
	file, err := os.Open(path)
	if err != nil {
		return collector.Inspection{}, fmt.Errorf("%w; give a file, a URL with its http://, or -", errors.Unwrap(err))
	}
	defer file.Close()
	return collector.Inspect(ctx, file)
}
