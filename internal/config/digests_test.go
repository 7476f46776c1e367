package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestChangedKeys(t *testing.T) {
	dir := t.TempDir()
	written := func(text, token string) Digests {
		for name, contents := range map[string]string{"r.yaml": text, "token": strings.Repeat(token, 8)} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(contents), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		return Flags{Config: filepath.Join(dir, "r.yaml")}.Digests(func(string) string { return "" })
	}
	const rest = "tokens: {scope: ingest, token_file: token}\nclusters: [{brokers: [a:1]}]\n"
	before := written("db: a.db\n"+rest, "one")

	for _, c := range []struct {
		text, token string
		want        []string
	}{
		{"# Only the layout differs.\r\n" + rest + "db:   'a.db'\r\nlisten:\r\n", "one", nil},
		{"db: a.db\nTeams: [{name: a}]\n" + rest, "one", nil},
		{"db: a.db\n" + rest, "two", []string{"tokens.token_file"}},
		{"db: a.db\ntokens: {scope: ingest, token_file: token}\nclusters: [{brokers: [a:1], Jobs: [{group: g, every: 1h}]}]", "one", nil},
		{"interval: 5s\n" + rest, "one", []string{"db", "interval"}},
		{"db: a.db\ntokens: {scope: ingest, token_file: token}\nclusters: [{brokers: [a:1, b:1]}]", "one", []string{"clusters[0].brokers[1]"}},
	} {
		if got := before.Changed(written(c.text, c.token), "teams", "clusters.jobs"); !slices.Equal(got, c.want) {
			t.Errorf("%q with token %s: got %q, want %q", c.text, c.token, got, c.want)
		}
	}
}
