// Package prometheus runs a real Prometheus server, found on PATH.
package prometheus

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/rackpulse/rackpulse/lab/internal/proc"
)

const oneTarget = `global: {scrape_interval: 3s, scrape_timeout: 3s}
scrape_configs:
  - job_name: applications
    static_configs: [{targets: [%q]}]
`

// Start serves on addr, and scrapes /metrics of the target, a HOST:PORT. Its
// files go in a new directory under parent. It does not wait for the server.
func Start(parent, addr, target string) (*proc.Process, error) {
	return StartWith(parent, addr, fmt.Sprintf(oneTarget, target))
}

// StartWith is Start with a whole configuration file.
func StartWith(parent, addr, config string) (*proc.Process, error) {
	dir, err := os.MkdirTemp(parent, "prometheus-")
	if err != nil {
		return nil, err
	}
	configPath := filepath.Join(dir, "prometheus.yml")
	if err := os.WriteFile(configPath, []byte(config), 0o600); err != nil {
		return nil, err
	}
	cmd := exec.Command("prometheus", "--config.file", configPath,
		"--storage.tsdb.path", filepath.Join(dir, "data"), "--web.listen-address", addr)
	return proc.Start(cmd, filepath.Join(dir, "prometheus.log"))
}
