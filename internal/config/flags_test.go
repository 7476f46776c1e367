package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

type env map[string]string

func (e env) get(name string) string { return e[name] }

func writeFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "r.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func mustLoad(t *testing.T, flags Flags, variables env) Config {
	t.Helper()
	cfg, err := flags.Load(variables.get)
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func TestFlagOverridesVariableOverridesFile(t *testing.T) {
	file := writeFile(t, "listen: file:1\ndb: file.db\ninterval: 7s\nclusters: [{name: prod, brokers: file:1}]")
	got := mustLoad(t,
		Flags{Listen: "flag:1", Brokers: []string{"flag:1, flag:2", "flag:3"}},
		env{"RACKPULSE_CONFIG": file, "RACKPULSE_LISTEN": "not an address", "RACKPULSE_DB": " env.db\r", "RACKPULSE_BROKERS": "env:1"})

	want := Default()
	want.Listen, want.DB, want.Interval = "flag:1", "env.db", 7*time.Second
	want.Clusters = []Cluster{{Name: "prod", Brokers: []string{"flag:1", "flag:2", "flag:3"}, SampleBytes: 1 << 20}}
	wantConfig(t, got, want)
}

func TestScrapeTargetsSplitOnlyBetweenURLs(t *testing.T) {
	flags := Flags{Brokers: []string{"a:1"}, Scrape: []string{"http://a/m?x=1,2", "http://b/m, HTTPS://c/m"}}
	got := mustLoad(t, flags, nil).Clusters[0].ScrapeTargets
	if want := []string{"http://a/m?x=1,2", "http://b/m", "https://c/m"}; !slices.Equal(got, want) {
		t.Errorf("targets = %q, want %q", got, want)
	}
}

func TestDemoNeverUsesARealDatabase(t *testing.T) {
	want := Default()
	want.Demo, want.DB, want.Interval = true, "", 0
	production := env{"RACKPULSE_DB": "real.db", "RACKPULSE_BROKERS": "a:1", "RACKPULSE_CONFIG": writeFile(t, "db: real.db")}
	wantConfig(t, mustLoad(t, Flags{Demo: new(true)}, production), want)
	wantConfig(t, mustLoad(t, Flags{}, env{"RACKPULSE_DEMO": "TRUE", "RACKPULSE_DB": "real.db"}), want)
}

func TestFlagsForARealClusterOverrideTheDemoVariable(t *testing.T) {
	want := Default()
	want.Clusters = []Cluster{DefaultCluster("a:1")}
	wantConfig(t, mustLoad(t, Flags{Brokers: []string{"a:1"}}, env{"RACKPULSE_DEMO": "1"}), want)
	wantConfig(t, mustLoad(t, Flags{Demo: new(false)}, env{"RACKPULSE_DEMO": "1", "RACKPULSE_BROKERS": "a:1"}), want)
}

func TestRefusedOptions(t *testing.T) {
	one, demo := []string{"a:1"}, new(true)
	two := writeFile(t, "clusters: [{name: a, brokers: a:1}, {name: b, brokers: b:1}]")
	for _, c := range []struct {
		flags     Flags
		variables env
		want      string
	}{
		{Flags{}, env{"RACKPULSE_BROKERS": " "}, ErrNoCluster.Error()},
		{Flags{Demo: demo, DB: "x.db"}, nil, "--demo cannot be combined with --db: "},
		{Flags{Demo: demo, Brokers: one}, nil, "--demo cannot be combined with --brokers: "},
		{Flags{Demo: demo, Config: two}, nil, "--demo cannot be combined with --config: "},
		{Flags{}, env{"RACKPULSE_DEMO": "1", "RACKPULSE_BROKERS": "a:1"}, "RACKPULSE_DEMO cannot be combined with RACKPULSE_BROKERS"},
		{Flags{}, env{"RACKPULSE_DEMO": "sure"}, `RACKPULSE_DEMO: "sure" is neither`},
		{Flags{Brokers: one}, env{"RACKPULSE_INTERVAL": "often"}, `RACKPULSE_INTERVAL: "often" is not a duration`},
		{Flags{Brokers: []string{"kafka"}}, nil, `--brokers: "kafka" is not a broker's address`},
		{Flags{Brokers: []string{"a:70000"}}, nil, `--brokers: "a:70000" is not a broker's address`},
		{Flags{Brokers: []string{"https://a:1"}}, nil, "write HOST:PORT"},
		{Flags{Brokers: []string{"me:hunter2@a:1"}}, nil, "takes no user or password"},
		{Flags{Brokers: one, Scrape: []string{"me:hunter2@a/m?token=hunter2"}}, nil, `--scrape: "…@a/m?…" is not a URL`},
		{Flags{Config: two, Brokers: one}, nil, "--brokers is for one cluster"},
		{Flags{Config: writeFile(t, "# nothing yet")}, nil, "lists no clusters"},
	} {
		_, err := c.flags.Load(c.variables.get)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
