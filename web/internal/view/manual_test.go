package view

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rackpulse/rackpulse/docs"
	"github.com/rackpulse/rackpulse/internal/insight"
)

func byFile(t *testing.T) map[string]ManualEntry {
	t.Helper()
	pages, err := ManualPages()
	if err != nil {
		t.Fatal(err)
	}
	found := map[string]ManualEntry{}
	for _, p := range pages {
		found[p.File] = p
	}
	return found
}

func TestTheManualServesEveryPage(t *testing.T) {
	files, _ := fs.Glob(docs.Pages, "*.md")
	if listed := slices.Sorted(slices.Values(manualOrder)); !slices.Equal(listed, files) {
		t.Errorf("manualOrder has %q, want %q", listed, files)
	}
}

func TestServedLinksLeadSomewhere(t *testing.T) {
	pages := byFile(t)
	for file, p := range pages {
		for _, m := range regexp.MustCompile(`href="([^":#]*)#?([^":]*)"`).FindAllStringSubmatch(p.HTML, -1) {
			target, ok := pages[cmp.Or(m[1], file)]
			if !ok || m[2] != "" && !strings.Contains(target.HTML, ` id="`+m[2]+`"`) {
				t.Errorf("%s: %s leads nowhere", file, m[0])
			}
		}
	}
}

func TestLinksInTheRepositoryLeadSomewhere(t *testing.T) {
	repository := os.DirFS("../../..")
	files, _ := fs.Glob(repository, "docs/*.md")
	for _, file := range append(files, "README.md") {
		source, err := fs.ReadFile(repository, file)
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range regexp.MustCompile(`\]\(([^):#\s]+)[#)]`).FindAllSubmatch(source, -1) {
			if _, err := fs.Stat(repository, path.Join(path.Dir(file), string(m[1]))); err != nil {
				t.Errorf("%s: %v", file, err)
			}
		}
	}
}

func TestEveryVerdictAndCauseIsExplained(t *testing.T) {
	subjects := []string{string(insight.BrokerDown), string(insight.SharedCoordinator), string(insight.OpenTransaction), string(insight.NodeFailure)}
	for _, v := range insight.Verdicts {
		subjects = append(subjects, string(v))
	}
	for _, subject := range subjects {
		if !strings.Contains(byFile(t)["verdicts.md"].HTML, ` id="`+subject+`"`) {
			t.Errorf("verdicts.md has no section on %s", subject)
		}
	}
}
