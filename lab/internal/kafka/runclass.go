package kafka

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/rackpulse/rackpulse/lab/internal/proc"
)

// WriteRunClass writes a replacement for Kafka's kafka-run-class.sh, which is not in
// Maven Central, and returns its path.
func (c *Cluster) WriteRunClass(ctx context.Context) (string, error) {
	script := "#!/bin/sh\nexec"
	for _, arg := range proc.Java(ctx, toolHeapMiB, c.classpath).Args {
		script += " '" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
	}
	path := filepath.Join(c.Dir, "kafka-run-class.sh")
	return path, os.WriteFile(path, []byte(script+` "$@"`+"\n"), 0o700)
}
