// Package definitions asks real Kafka clients which settings they have, and which
// configs they refuse. Its programs also print the tables of internal/configcheck.
package definitions

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/lab/internal/cache"
	"github.com/rackpulse/rackpulse/lab/internal/clients"
	"github.com/rackpulse/rackpulse/lab/internal/proc"
)

var (
	//go:embed Definitions.java
	javaDefinitions string
	//go:embed Starts.java
	javaStarts string
	//go:embed definitions.py
	pythonDefinitions string
	//go:embed starts.py
	pythonStarts string
)

const heapMiB = 256

// Results is what a client library reports about its settings and the given configs.
type Results struct {
	// Rows has a tab-separated line for each setting: version, name, role, type, default
	// and further columns.
	Rows []string
	// Outcomes has a line for each config: "starts", or the client's error.
	Outcomes []string
}

// QueryJava queries that version of kafka-clients. Each config is a role followed by
// key=value pairs, separated by spaces.
func QueryJava(ctx context.Context, version string, configs []string) (r Results, err error) {
	jars, err := cache.Jars(ctx, "kafka-clients-"+version, cache.Artifact{Group: "org.apache.kafka", Name: "kafka-clients", Version: version})
	if err != nil {
		return r, err
	}
	named := func(prefix string) []string {
		return slices.DeleteFunc(slices.Clone(jars), func(jar string) bool { return !strings.HasPrefix(filepath.Base(jar), prefix) })
	}
	run := func(class, source string, args ...string) ([]string, error) {
		classes, err := cache.Classes(ctx, class, source, jars)
		if err != nil {
			return nil, err
		}
		return outputLines(proc.Java(ctx, heapMiB, append([]string{classes}, jars...), append([]string{class}, args...)...), configs)
	}
	r.Rows, err = run("Definitions", javaDefinitions, slices.Concat(named("slf4j-api"), named("kafka-clients"))...)
	if err == nil {
		r.Outcomes, err = run("Starts", javaStarts)
	}
	return r, err
}

// QueryLibrdkafka queries the lab's version of librdkafka.
func QueryLibrdkafka(ctx context.Context, configs []string) (r Results, err error) {
	python, err := clients.PythonInterpreter(ctx)
	if err != nil {
		return r, err
	}
	r.Rows, err = outputLines(exec.CommandContext(ctx, python, "-c", pythonDefinitions), nil)
	if err == nil {
		r.Outcomes, err = outputLines(exec.CommandContext(ctx, python, "-c", pythonStarts), configs)
	}
	return r, err
}

func outputLines(cmd *exec.Cmd, input []string) ([]string, error) {
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(strings.Join(input, "\n")), &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", cmd.Path, err, &stderr)
	}
	return strings.Split(strings.TrimSuffix(string(out), "\n"), "\n"), nil
}
