//go:build browser

package browser_test

import (
	"os/exec"
	"path/filepath"
	"testing"
)

const axeVersion = "4.14.1"

// fetchAxe returns the source of axe-core, which npm keeps in its cache.
func fetchAxe(t *testing.T) string {
	dir := t.TempDir()
	if out, err := exec.CommandContext(t.Context(), "npm", "pack", "--prefer-offline", "--pack-destination", dir, "axe-core@"+axeVersion).CombinedOutput(); err != nil {
		t.Fatalf("npm could not fetch axe-core: %v\n%s", err, out)
	}
	source, err := exec.CommandContext(t.Context(), "tar", "-xzOf", filepath.Join(dir, "axe-core-"+axeVersion+".tgz"), "package/axe.min.js").Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(source)
}

// violations returns axe-core's serious and critical findings on the open page.
func (u user) violations(t *testing.T) []string {
	t.Helper()
	return eval[[]string](t, u.Tab, u.axe+`;
		axe.run({resultTypes: ["violations"], preload: false}).then(result => result.violations
			.filter(v => ["serious", "critical"].includes(v.impact))
			.map(v => location.pathname + ": " + v.id + ", " + v.nodes.length + " times, as at " + v.nodes[0].html.slice(0, 200) + ": " + v.nodes[0].failureSummary))`)
}
