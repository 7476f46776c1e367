package web_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

func TestGroupsFoldSearchSortAndPage(t *testing.T) {
	c := healthyCluster(120)
	c.Groups[3].Diagnosis = insight.Diagnosis{Verdict: insight.Stalled, Severity: insight.Critical}
	c.Groups[5].Records = cluster.Missing[int64]("no commit")
	h := newHandler(c, &fakePast{})
	expect := func(d *document, rows int, first, last string) {
		t.Helper()
		if got := d.firstColumn(); len(got) != rows || got[0] != first || got[rows-1] != last {
			t.Errorf("%s lists %v, want %d from %s to %s", d.path, got, rows, first, last)
		}
	}
	follow := func(d *document, label string) *document { return get(t, h, d.link(label), http.StatusOK) }

	folded := get(t, h, root+"/groups", http.StatusOK)
	expect(folded, 12, "group-00003", "group-00109")
	expect(follow(folded, "108 more groups with nothing wrong"), 50, "group-00003", "group-00071")
	expect(follow(folded, "Stalled"), 1, "group-00003", "group-00003")

	byLag := follow(folded, "Lag")
	expect(byLag, 50, "group-00119", "group-00070")
	expect(follow(byLag, "Lag"), 50, "group-00000", "group-00050")
	lastPage := follow(follow(byLag, "Next"), "Next")
	lastPage.wantText("101–120 of 120")
	expect(lastPage, 20, "group-00019", "group-00005")

	expect(get(t, h, root+"/groups?q=+GROUP-0011&sort=group", http.StatusOK), 10, "group-00110", "group-00119")
	get(t, h, root+"/groups?q=10.0.0.1", http.StatusOK).wantText("1–50 of 120")
	get(t, h, root+"/groups?q=nothing", http.StatusOK).wantText("No group matches “nothing”.")
}

func TestStoredListPastItsEndShowsTheLastPage(t *testing.T) {
	p := &fakePast{}
	for i := range 60 {
		p.events = append(p.events, insight.Event{ID: strconv.Itoa(i), At: now, Summary: fmt.Sprintf("Change %d.", i)})
	}
	d := get(t, newHandler(healthyCluster(1), p), root+"/timeline?page=9&q=change", http.StatusOK)
	d.wantText("51–60 of 60", "Change 59.")
	d.wantNoText("Change 49.")
	if p.eventQuery.Search != "change" {
		t.Errorf("the store was asked for %q", p.eventQuery.Search)
	}
}

func TestPagesDoNotGrowWithTheCluster(t *testing.T) {
	small, large := newHandler(healthyCluster(100), &fakePast{}), newHandler(healthyCluster(10_000), &fakePast{})
	for _, path := range []string{"", "/groups?all=1", "/heartbeats?all=1", "/polls?sort=lag", "/coordinators"} {
		few, many := get(t, small, root+path, http.StatusOK).Body.Len(), get(t, large, root+path, http.StatusOK).Body.Len()
		if many > few*11/10 {
			t.Errorf("%s has %d bytes with 100 groups and %d with 10,000", path, few, many)
		}
	}
}

func BenchmarkPages(b *testing.B) {
	for _, n := range []int{100, 10_000} {
		h := newHandler(healthyCluster(n), &fakePast{})
		for name, path := range map[string]string{
			"overview": "", "groups": "/groups?all=1", "sorted": "/groups?sort=-lag", "search": "/groups?q=99", "polls": "/polls?all=1",
		} {
			b.Run(fmt.Sprintf("%s/groups=%d", name, n), func(b *testing.B) {
				req := httptest.NewRequestWithContext(b.Context(), http.MethodGet, root+path, nil)
				b.ReportAllocs()
				for b.Loop() {
					w := httptest.NewRecorder()
					h.ServeHTTP(w, req)
					if w.Code != http.StatusOK {
						b.Fatal(w.Code)
					}
				}
			})
		}
	}
}
