package config

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestIgnore(t *testing.T) {
	read := func(ignore string) (Config, error) {
		cfg := Default()
		err := walkText("r.yaml", []byte("clusters:\n  - brokers: k:9092\n    ignore: "+ignore), settings(&cfg))
		return cfg, err
	}
	cfg, err := read(`{groups: [console-*, "a, b"], topics: _confluent-*}`)
	if err != nil || !slices.Equal(cfg.Clusters[0].IgnoreGroups, []string{"console-*", "a, b"}) || !slices.Equal(cfg.Clusters[0].IgnoreTopics, []string{"_confluent-*"}) {
		t.Errorf("got %+v, %v", cfg.Clusters, err)
	}
	for text, want := range map[string]string{`{topics: ["^tmp-.+$"]}`: "can match no topic", `{groups: [""]}`: "cannot be empty", `{group: [a]}`: "groups"} {
		if _, err := read(text); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
