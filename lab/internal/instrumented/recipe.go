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
	if method != PythonRecipe {
		binary, err := cache.GoBuild(ctx, "sarama-recipe", "example", "./recipes/sarama")
		return []string{binary}, err
	}
	root, err := cache.ModuleRoot()
	if err != nil {
		return nil, err
	}
	python, err := clients.PythonInterpreter(ctx)
	return []string{python, "-B", filepath.Join(root, "recipes", "python", "example.py")}, err
}
