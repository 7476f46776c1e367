package product

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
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
	binary, err := cache.GoBuild(context.Background(), "product", "rackpulse", "./cmd/server")
	if err != nil {
		return "", fmt.Errorf("build Rackpulse: %w", err)
	}
	return binary, nil
})
