package config

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestConnectURLs(t *testing.T) {
	read := func(urls string) (Config, error) {
		cfg := Default()
		err := walkText("r.yaml", []byte("clusters:\n  - brokers: k:9092\n    connect:\n      urls: "+urls), settings(&cfg))
		return cfg, err
	}
	for _, text := range []string{"[http://a:8083, https://me:pw@b/kc]", "http://a:8083,https://me:pw@b/kc", `" HTTP://a:8083  https://me:pw@b/kc "`} {
		if cfg, err := read(text); err != nil || !slices.Equal(cfg.Clusters[0].ConnectURLs, []string{"http://a:8083", "https://me:pw@b/kc"}) {
			t.Errorf("%s: got %+v, %v", text, cfg.Clusters, err)
		}
	}
	const want = `r.yaml:4: clusters[0].connect.urls[0]: "…@a:8083" is not the URL of a Connect worker`
	if _, err := read("[me:pw@a:8083]"); !strings.HasPrefix(fmt.Sprint(err), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}
