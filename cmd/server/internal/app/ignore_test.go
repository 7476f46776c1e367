package app_test

import (
	"slices"
	"testing"

	"github.com/rackpulse/rackpulse/internal/config"
)

func TestIgnoredGroupsAreReloaded(t *testing.T) {
	t.Parallel()
	k := startKafka(t)
	k.produce()
	k.commit("console-1", 5)
	k.commit("billing", 5)
	cfg := testConfig(t, k.addr)
	s := start(t, cfg)
	s.await("/default/groups", func(a apiResponse) bool { return len(a.Groups) == 2 })

	cfg.Clusters = slices.Clone(cfg.Clusters)
	cfg.Clusters[0].IgnoreGroups = []string{"console-*"}
	s.Reload(cfg, config.Digests{})
	s.await("/default/groups", func(a apiResponse) bool { return len(a.Groups) == 1 })
	s.wantPhrases(map[string][]string{
		"/api/v1/clusters/default/groups": {`"billing"`},
		"/clusters/default/sources":       {"ignore.groups leaves out 1 group."},
	})
}
