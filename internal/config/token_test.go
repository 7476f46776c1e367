package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// withToken writes a config file and, beside it, the token file that it names.
func withToken(t *testing.T, token string) Flags {
	t.Helper()
	path := writeFile(t, "ingest: {token_file: token}\nclusters: {brokers: a:1, scrape: {files: sd/*.json}}")
	if err := os.WriteFile(filepath.Join(filepath.Dir(path), "token"), []byte(token), 0o600); err != nil {
		t.Fatal(err)
	}
	return Flags{Config: path}
}

func TestTokenAndTargetFilesLieBesideTheConfig(t *testing.T) {
	flags := withToken(t, "\uFEFFhunter2 \r\n")
	cfg := mustLoad(t, flags, nil)
	if cfg.IngestToken != "hunter2" || !slices.Equal(cfg.Clusters[0].ScrapeFiles, []string{filepath.Join(filepath.Dir(flags.Config), "sd/*.json")}) {
		t.Errorf("the token is %q in %+v", string(cfg.IngestToken), cfg)
	}
	if printed := fmt.Sprintf("%v %+[1]v %#[1]v", cfg); strings.Contains(printed, "hunter2") {
		t.Errorf("printed the token: %s", printed)
	}
	if got := mustLoad(t, flags, env{"RACKPULSE_INGEST_TOKEN": "other\n"}).IngestToken; got != "other" {
		t.Errorf("with the variable, the token is %q", string(got))
	}
}

func TestBadTokensAndPatterns(t *testing.T) {
	for want, flags := range map[string]Flags{
		"the token is empty":      withToken(t, "\n"),
		"one word":                withToken(t, "Bearer hunter2"),
		"ingest.token_file":       {Config: writeFile(t, "ingest: {token_file: absent}")},
		`files: "[a" is not a fi`: {Config: writeFile(t, "clusters: {brokers: a:1, scrape: {files: '[a'}}")},
	} {
		_, err := flags.Load(env{}.get)
		if got := fmt.Sprint(err); !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("the error is %q, want %q", got, want)
		}
	}
}
