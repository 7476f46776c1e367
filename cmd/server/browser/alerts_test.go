//go:build browser

package browser_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/alert/alerttest"
	"github.com/rackpulse/rackpulse/internal/alert/dispatch"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/pricing"
	"github.com/rackpulse/rackpulse/internal/testkit"
	"github.com/rackpulse/rackpulse/store"
	"github.com/rackpulse/rackpulse/web"
)

// alertServer serves the pages of a cluster whose groups the test sets.
type alertServer struct {
	*httptest.Server
	alerts  *dispatch.Dispatcher
	groups  atomic.Pointer[[]insight.Group]
	offline atomic.Bool // every connection is dropped
}

func (s *alertServer) Ready() bool { return true }

func (s *alertServer) Clusters() []*insight.Cluster {
	c := alerttest.Cluster(time.Now(), *s.groups.Load()...)
	for i := range c.Findings {
		f := &c.Findings[i]
		f.ID, c.Group(f.Title).FindingID = f.Title, f.Title
	}
	return []*insight.Cluster{c}
}

// stall stalls some of three groups, and lets the others recover.
func (s *alertServer) stall(names ...string) {
	groups := []insight.Group{alerttest.Stalled("billing"), alerttest.Stalled("ledger"), alerttest.Stalled("search")}
	for i := range groups {
		if !slices.Contains(names, groups[i].Name) {
			groups[i] = alerttest.Well(groups[i])[0]
		}
	}
	s.groups.Store(&groups)
}

func startAlertServer(t *testing.T) *alertServer {
	db, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "r.db"), store.Retention{})
	testkit.Must(t, err)
	s, log := &alertServer{}, slog.New(slog.DiscardHandler)
	s.stall("billing")
	s.alerts = dispatch.New(s.Clusters, db, alert.SavedState{}, dispatch.Settings{}, log)
	pages := web.New(web.Options{Present: s, Past: db, Price: pricing.Default, Alerts: s.alerts, Logger: log})
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.offline.Load() {
			panic(http.ErrAbortHandler)
		}
		pages.ServeHTTP(w, r)
	}))
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { s.alerts.Run(ctx) })
	t.Cleanup(func() {
		stop()
		running.Wait()
		s.Close()
		db.Close()
	})
	return s
}

func TestAlertsInABrowser(t *testing.T) {
	s := startAlertServer(t)
	b := startBrowser(t, s.URL)
	const cluster = "/clusters/prod"
	click := func(t *testing.T, selector string) { t.Helper(); b.Do(t, chromedp.Click(chromedp.CSS(selector))) }
	fill := func(t *testing.T, selector, text string) {
		t.Helper()
		b.Do(t, chromedp.SendKeys(chromedp.CSS(selector), text))
	}
	says := func(selector, text string) string {
		return fmt.Sprintf(`document.querySelector(%q)?.innerText.replace(/\s+/g, " ").includes(%q)`, selector, text)
	}
	refreshUntil := func(t *testing.T, script string) {
		t.Helper()
		b.Await(t, script+` || !document.dispatchEvent(new Event("visibilitychange"))`)
	}
	wantTyping := func(t *testing.T, want string) {
		t.Helper()
		if got := eval[string](t, b, `document.activeElement.value ?? "no field has the focus"`); got != want {
			t.Errorf("the focused field holds %q, want %q", got, want)
		}
	}

	b.Step(t, "a half-typed note outlasts a row that moves, and one that leaves", func(t *testing.T) {
		b.Open(t, cluster+"/alerts")
		refreshUntil(t, says(".alerts", "billing"))
		click(t, ".alerts summary")
		fill(t, ".alerts [name=by]", "kim")
		fill(t, ".alerts [name=why]", "restar")
		s.stall("billing", "ledger")
		refreshUntil(t, says(".alerts > li:first-child", "ledger"))
		wantTyping(t, "restar")
		s.stall("billing")
		refreshUntil(t, says(".alerts > li:first-child", "billing"))
		wantTyping(t, "restar")

		silence, err := s.alerts.Silence("prod", alert.Silence{Groups: "billing", Note: alert.Note{By: "lee", Why: "known", Until: time.Now().Add(time.Hour)}}, "")
		testkit.Must(t, err)
		refreshUntil(t, says(".draft", "Your note on billing is not saved."))
		wantTyping(t, "restar")
		_, err = s.alerts.EndSilence("prod", silence.ID, "lee")
		testkit.Must(t, err)
		refreshUntil(t, `!document.querySelector(".draft")`)
		b.Do(t, chromedp.KeyEvent("ting"))
		wantTyping(t, "restarting")
	})

	t.Run("saving while offline loses nothing", func(t *testing.T) {
		s.offline.Store(true)
		b.Do(t, chromedp.KeyEvent(kb.Enter))
		b.Await(t, says(".alerts .form-failure", "Rackpulse did not answer."))
		wantTyping(t, "restarting")
		fill(t, ".search-box [type=search]", "ledg"+kb.Enter)
		b.Await(t, says(".toast", "Rackpulse did not answer."))
		wantTyping(t, "ledg")

		s.offline.Store(false)
		click(t, ".alerts [value=acknowledge]")
		b.Await(t, says(".alert-status", "Acknowledged by kim"))
		fill(t, ".search-box [type=search]", kb.Enter)
		b.Await(t, `location.search === "?q=ledg"`)
		b.TakeErrors() // the failed requests
	})

	b.Step(t, "an acknowledgement shows on other pages, and is taken back on the group's", func(t *testing.T) {
		for _, path := range []string{"", "/triage", "/groups", "/group?name=billing"} {
			b.Open(t, cluster+path)
			if !eval[bool](t, b, says("main", "Acknowledged by kim")) {
				t.Errorf("%s does not show it", cluster+path)
			}
		}
		click(t, "[value=unacknowledge]")
		b.Await(t, says("#alert", "Firing")+` && location.pathname.endsWith("/group")`)
	})

	t.Run("a silence is previewed, a blank one is confirmed, and a double tap makes one", func(t *testing.T) {
		b.Do(t, chromedp.EmulateViewport(360, 740))
		b.Open(t, cluster+"/alerts")
		click(t, "#new-silence summary")
		fill(t, "#new-silence [name=by]", "kim")
		fill(t, "#new-silence [name=why]", "upgrading")
		click(t, "#new-silence .primary")
		b.Await(t, says("#new-silence label .mistake", "tick the box to silence the whole cluster"))
		if errs := b.TakeErrors(); !strings.Contains(fmt.Sprint(errs), "status 400") {
			t.Errorf("the refusal gave %q", errs)
		}

		click(t, "#new-silence [name=confirm]")
		fill(t, "#new-silence [name=groups]", "bill*, serch")
		b.Await(t, says("#silence-preview", "1 open alert and 1 group: billing Silence “serch” anyway")+` && !document.querySelector("[name=confirm]").checked`)
		b.Do(t, chromedp.KeyEvent(strings.Repeat(kb.Backspace, 3)+"arch"))
		b.Await(t, says("#silence-preview", "2 groups: billing search"))
		if extra := eval[int](t, b, `document.documentElement.scrollWidth - innerWidth`); extra > 0 {
			t.Errorf("the form is %d px wider than a phone", extra)
		}
		eval[bool](t, b, `[1, 2].every(() => (document.querySelector("#new-silence .primary").click(), true))`)
		b.Await(t, says("#silences tbody", "bill*, search"))
		if silences := s.alerts.Marks("prod", time.Now()).Silences; len(silences) != 1 || silences[0].Why != "upgrading" {
			t.Errorf("the silences are %+v", silences)
		}
		b.Open(t, cluster+"/group?name=search")
		b.Await(t, says(".alert-mark", "Silenced by kim"))
	})
}
