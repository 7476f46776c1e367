package instrumented

import (
	"context"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/rackpulse/rackpulse/lab/internal/cache"
	"github.com/rackpulse/rackpulse/lab/internal/clients"
)

// recipeCommands returns a command per consumer that runs an unmodified example from recipes/.
func recipeCommands(ctx context.Context, spec Spec, _ string) ([]*exec.Cmd, error) {
	example, err := prepareExample(ctx, spec.Method)
	if err != nil {
		return nil, err
	}
	var cmds []*exec.Cmd
	for _, id := range spec.ClientIDs {
		cmds = append(cmds, exec.Command(example[0], slices.Concat(example[1:], []string{
			"--rackpulse", spec.IngestURL, "--brokers", spec.Bootstrap,
			"--topic", spec.Topic, "--group", spec.Group, "--rack", spec.Rack, "--client-id", id,
		})...))
	}
	return cmds, nil
}

// prepareExample returns the start of the example's command line.
func prepareExample(ctx context.Context, method Method) ([]string, error) {
	root, err := cache.ModuleRoot()
	if err != nil {
		return nil, err
	}
	if method == PythonRecipe {
		python, err := clients.PythonInterpreter(ctx)
		return []string{python, "-B", filepath.Join(root, "recipes", "python", "example.py")}, err
	}
	// The path is the same in every run, so go build links only after a change.
	dir, err := cache.Ensure("sarama-recipe", []string{root}, func(string) error { return nil })
	if err != nil {
		return nil, err
	}
	binary := filepath.Join(dir, "example")
	return []string{binary}, cache.Run(ctx, root, "go", "build", "-buildvcs=false", "-o", binary, "./recipes/sarama")
}
