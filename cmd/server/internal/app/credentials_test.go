package app_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rackpulse/rackpulse/internal/config"
	"github.com/rackpulse/rackpulse/internal/testkit"
)

func TestClusterWhoseSecretIsMissingFailsAloneUntilItIsThere(t *testing.T) {
	t.Parallel()
	broker, dir := startKafka(t).addr, t.TempDir()
	write := func(name, text string) { testkit.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)) }
	load := func(clusters string) (config.Config, error) {
		write("config.yaml", "clusters:\n"+clusters)
		return config.Flags{Config: filepath.Join(dir, "config.yaml")}.Load(func(string) string { return "" })
	}
	const late = "- {name: %s, command_config: late.properties}\n"
	if _, err := load(fmt.Sprintf(late+late, "a", "b")); err == nil {
		t.Error("with no cluster to watch, the config still loads")
	}
	loaded := must(load(fmt.Sprintf("- {name: sound, brokers: [%q]}\n"+late, broker, "late")))
	if err := loaded.MissingCredentials(); err == nil || !strings.Contains(err.Error(), "cluster late: ") {
		t.Errorf("a check of the config gives %v", err)
	}

	cfg := testConfig(t, broker)
	cfg.Clusters = loaded.Clusters
	s := start(t, cfg)
	s.awaitStoredCycle()
	down := s.await("", func(a apiResponse) bool { return a.Clusters[1].Outage != nil })
	if cause := down.Clusters[1].Outage.Cause; !strings.Contains(cause, "late.properties cannot be read") {
		t.Errorf("the outage does not name the file: %s", cause)
	}
	s.wantPush("/ingest/late/v1/metrics", "", http.StatusNotFound, "not watched yet")

	write("late.properties", "bootstrap.servers="+broker)
	s.await("", func(a apiResponse) bool { return a.Clusters[1].Outage == nil })
	s.wantPush("/ingest/late/v1/metrics", "", http.StatusOK, "{}")
}
