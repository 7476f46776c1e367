package product

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/rackpulse/rackpulse/lab/internal/cache"
)

// BinaryEnv names the variable that supplies a prebuilt binary.
const BinaryEnv = "RACKPULSE_LAB_BINARY"

// Build returns the path of the binary, compiled from the module of the working
// directory on the first call. Start calls it; call it earlier to keep the
// compiler from competing with brokers.
func Build() (string, error) { return buildOnce() }

var buildOnce = sync.OnceValues(func() (string, error) {
	if path := os.Getenv(BinaryEnv); path != "" {
		return filepath.Abs(path)
	}
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("find the module to build Rackpulse from: %w", err)
	}
	root := filepath.Dir(strings.TrimSpace(string(goMod)))

	// The path is the same in every run, so go build links only after a change.
	dir, err := cache.Ensure("product", []string{root}, func(string) error { return nil })
	if err != nil {
		return "", err
	}
	binary := filepath.Join(dir, "rackpulse")
	if err := cache.Run(context.Background(), root, "go", "build", "-buildvcs=false", "-o", binary, "./cmd/server"); err != nil {
		return "", fmt.Errorf("build Rackpulse: %w", err)
	}
	return binary, nil
})
