package scrape

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

func TestTargetFileForms(t *testing.T) {
	const (
		asJSON = "[\n\t{\"targets\": [\"a:1\", \"[::1]:2\"],\n\t \"labels\": {\"__scheme__\": \"https\", \"__metrics_path__\": \"\\/m\", \"__param_x\": \"1\", \"zone\": \"z\"}}\n]\n"
		asYAML = "# ours\n- targets: [a:1, ' [::1]:2']\n  labels:\n    __scheme__: https\n    __metrics_path__: m\n    __param_x: 1\n    zone: z\n"
	)
	for _, clean := range []string{asJSON, asYAML} {
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
		for _, text := range []string{clean, "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"), utf16} {
			got, skipped, err := parseTargetFile([]byte(text))
			if err != nil || skipped != nil || len(got) != 2 || got[0].url != "https://a:1/m?x=1" || got[1].Name != "https://[::1]:2/m" || got[1].labels.Location.Zone != "z" {
				t.Errorf("%q gave %+v, skipped %q, error %v", text, got, skipped, err)
			}
		}
	}
}

func TestBadTargetFiles(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    "empty",
		`[{"targets": ["a:1"`:                 "neither JSON nor YAML",
		"- labels:\n\tzone: a":                "tabs",
		"- labels:\n    zone: caf\xe9":        "line 2 is not valid text",
		"```\n[]\n```":                        "Markdown",
		"\n- secret:1":                        "line 2 does not fit a list",
		`[{"target": ["a:1"]}]`:               `item 1: it has no "targets"`,
		`[{"targets": ["a:1", "u:secret@"]}]`: "target 2 of item 1",
		`[{"targets": ["a:1"], "labels": {"__scheme__": "ftp"}}]`: "http or https",
	} {
		_, skipped, err := parseTargetFile([]byte(text))
		if got := fmt.Sprint(skipped, err); !strings.Contains(got, want) || strings.Contains(got, "secret") {
			t.Errorf("%q gave %s, want %q", text, got, want)
		}
	}
}

func TestTargetsFollowTheirFiles(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, oneClient) })
	dir := t.TempDir()
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	listing := func(pod string) string {
		return fmt.Sprintf(`[{"targets": [%q], "labels": {"pod": %q, "__metrics_path__": %[2]q}}]`, strings.TrimPrefix(url, "http://"), pod)
	}
	s := newScraperOf(t, Config{Files: []string{filepath.Join(dir, "*.json")}})
	awaitPods := func(want ...string) []cluster.Feed {
		t.Helper()
		_, feeds := cycleWhile(t, s, func(clients []cluster.Client, _ []cluster.Feed) bool {
			return !slices.EqualFunc(clients, want, func(c cluster.Client, pod string) bool { return c.Labels.Pod == pod })
		})
		return feeds
	}

	if feeds := awaitPods(); len(feeds) != 1 || feeds[0].Detail != "No file matches it." {
		t.Errorf("feeds are %+v", feeds)
	}
	write("1.json", listing("a"))
	write("2.json", listing("b"))
	write("3.json", listing("b"))
	awaitPods("a", "b")
	write("1.json", listing("c"))
	awaitPods("c", "b")
	write("1.json", "[{")
	if feed := awaitPods("c", "b")[0]; feed.State != cluster.SourcePartial || feed.Clients != 1 {
		t.Errorf("a broken file's feed is %+v", feed)
	}
	if err := os.Remove(filepath.Join(dir, "1.json")); err != nil {
		t.Fatal(err)
	}
	awaitPods("b")
}

func TestTargetsInAFileMayDifferOnlyInAParameter(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, oneClient) })
	var text string
	for _, pod := range []string{"a", "b", "a"} {
		text += fmt.Sprintf("- {targets: [%q], labels: {pod: %s, __param_target: %[2]s}}\n", url, pod)
	}
	path := filepath.Join(t.TempDir(), "targets.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	clients, feeds := cycleWhile(t, newScraperOf(t, Config{Files: []string{path}}), func(_ []cluster.Client, feeds []cluster.Feed) bool {
		return slices.ContainsFunc(feeds, func(f cluster.Feed) bool { return f.State != cluster.SourceOK })
	})
	if len(clients) != 2 || clients[0].Source == clients[1].Source || feeds[0].Clients != 2 {
		t.Errorf("clients are %+v, and feeds %+v", clients, feeds)
	}
}

func FuzzParseTargetFile(f *testing.F) {
	f.Add(`[{"targets": ["u:p@a:1", "https://b/c?d"], "labels": {"__param_e": "f"}}]`)
	f.Add("- targets: [a]\n  labels: {__scheme__: https}")
	f.Fuzz(func(t *testing.T, text string) {
		endpoints, _, _ := parseTargetFile([]byte(text))
		for _, e := range endpoints {
			if !strings.HasPrefix(e.url, "http://") && !strings.HasPrefix(e.url, "https://") || strings.Contains(e.Name, "?") {
				t.Errorf("gave %+v", e)
			}
		}
	})
}
