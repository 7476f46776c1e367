//go:build browser

// Package browser_test tests the demo's pages in Chromium.
package browser_test

import (
	"fmt"
	"log/slog"
	"maps"
	"math"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/rackpulse/rackpulse/cmd/server/internal/app"
	"github.com/rackpulse/rackpulse/internal/config"
)

func TestDemoInABrowser(t *testing.T) {
	demo := startDemo(t, config.Default())
	b := startBrowser(t, demo.URL())
	const overview = "/clusters/demo"

	b.Step(t, "an open finding's summary is copied", func(t *testing.T) {
		b.Open(t, overview+"/triage")
		b.Await(t, `document.querySelector("#list .findings a")`) // put there by live refresh
		finding := eval[string](t, b, `document.querySelector("#list .findings a").pathname`)
		b.Open(t, finding)
		b.Do(t, chromedp.Click(chromedp.CSS("#copy-summary")))
		b.Await(t, `document.querySelector(".toast").textContent === "Copied"`)
		copied := eval[string](t, b, `navigator.clipboard.readText()`)
		if !strings.Contains(copied, "**What is the evidence?**") || !strings.Contains(copied, demo.URL()+finding) {
			t.Errorf("the clipboard holds:\n%s", copied)
		}
	})

	b.Step(t, "every page opens, and fits a phone", func(t *testing.T) {
		b.Do(t, chromedp.EmulateViewport(360, 740))
		defer b.Do(t, chromedp.EmulateViewport(viewportWidth, viewportHeight))
		kinds := crawl(t, b)
		// The search page is absent: a form leads there, which teamLead tests.
		for _, path := range []string{
			"", "/triage", "/timeline", "/groups", "/group", "/heartbeats", "/polls", "/coordinators", "/cost", "/batching",
			"/batching/topic", "/producers", "/producer", "/topics", "/topic", "/brokers", "/sources", "/findings/{id}",
			"/alerts", "/teams", "/services", "/service", "/reports", "/config-check", "/placement", "/manual/verdicts.md",
		} {
			if !kinds[overview+path] {
				t.Errorf("no link leads to %s", overview+path)
			}
		}
	})

	b.Step(t, "the team menu fits a phone, and links keep the chosen team", func(t *testing.T) {
		b.Do(t, chromedp.EmulateViewport(360, 740))
		defer b.Do(t, chromedp.EmulateViewport(viewportWidth, viewportHeight))
		b.Open(t, overview+"/groups")
		b.Do(t, chromedp.Click(chromedp.CSS("#team-picker summary")), chromedp.KeyEvent(kb.Escape))
		b.Await(t, `!document.querySelector("#team-picker").open`)

		b.Do(t, chromedp.Click(chromedp.CSS("#team-picker summary")))
		if !b.IsVisible(t, "#team-picker a") {
			t.Error("the menu leaves the screen")
		}
		team := eval[string](t, b, `document.querySelector("#team-picker a:nth-child(2)").textContent`)
		b.Do(t, chromedp.Click(chromedp.CSS("#team-picker a:nth-child(2)")))
		b.Await(t, `location.search.includes("team=")`)
		if shown := eval[[]string](t, b, `[...new Set([...document.querySelectorAll("td .team")].map(a => a.textContent))]`); !slices.Equal(shown, []string{team}) {
			t.Errorf("the groups of %s belong to %v", team, shown)
		}
		b.Do(t, chromedp.Click(chromedp.CSS(".sidebar nav a")))
		b.Await(t, fmt.Sprintf(`document.querySelector("h1").innerText.trim().startsWith(%q)`, team+":"))
	})

	b.Step(t, "refresh keeps scroll, focus and typing", func(t *testing.T) {
		b.Do(t, chromedp.EmulateViewport(viewportWidth, viewportHeight/2)) // so that there is room to scroll
		defer b.Do(t, chromedp.EmulateViewport(viewportWidth, viewportHeight))
		b.Open(t, overview+"/timeline?q=r&range=7d") // a short list has a search box only while searched
		b.Await(t, `(document.querySelector("main input[type=search]").value = "") === ""`)
		b.Do(t, chromedp.Click(chromedp.CSS(".events summary")), chromedp.SendKeys(chromedp.CSS("main input[type=search]"), "rebal"))
		rendered := eval[string](t, b, `scrollTo(0, 120), document.body.dataset.rendered`)
		b.Await(t, `document.body.dataset.rendered > `+rendered)
		state := eval[string](t, b, `[scrollY, document.activeElement.value, document.querySelectorAll("details[open]").length].join()`)
		if state != "120,rebal,1" {
			t.Errorf("scroll, typing and open details are %s", state)
		}

		b.Do(t, chromedp.KeyEvent(kb.Enter))
		b.Await(t, `location.search === "?q=rebal&range=7d"`)
	})

	b.Step(t, "charts share a crosshair, and a drag zooms", func(t *testing.T) {
		b.Open(t, overview)
		track := eval[struct{ Left, Width, Y, From, To float64 }](t, b, `{
			const track = document.querySelector(".track");
			track.scrollIntoView({block: "center"});
			const box = track.getBoundingClientRect();
			({Left: box.left, Width: box.width, Y: box.top + 20, From: +track.dataset.from, To: +track.dataset.to})
		}`)
		at := func(share float64) float64 { return track.Left + share*track.Width }
		b.Do(t, chromedp.MouseEvent("mouseMoved", at(0.25), track.Y))
		b.Await(t, `document.querySelectorAll(".track[data-cursor]").length === 2`)
		b.Await(t, `[...document.querySelectorAll("[data-readings]")].every((label) => /^\d/.test(label.textContent))`)

		b.Do(t,
			chromedp.MouseEvent(chromedp.MousePressed, at(0.25), track.Y, chromedp.ButtonLeft),
			chromedp.MouseEvent("mouseMoved", at(0.75), track.Y, chromedp.ButtonLeft),
			chromedp.MouseEvent("mouseReleased", at(0.75), track.Y, chromedp.ButtonLeft))
		b.Await(t, `location.search.includes("from=") && document.querySelector(".track")`)
		zoomed := eval[float64](t, b, `document.querySelector(".track").dataset.to - document.querySelector(".track").dataset.from`)
		if share := zoomed / (track.To - track.From); math.Abs(share-0.5) > 0.01 {
			t.Errorf("a drag over half the chart shows %.2f of it", share)
		}
	})

	b.Step(t, "charts and their labels share one time axis", func(t *testing.T) {
		b.Open(t, overview)
		if !eval[bool](t, b, `[...document.querySelectorAll(".chart")].map(chart => [".track", ".times"].map(part => chart.querySelector(part).getBoundingClientRect()))
			.every(([plot, labels]) => plot.left === labels.left && plot.right === labels.right)`) {
			t.Error("the overview's labels are not under their plots")
		}
		b.Open(t, overview+"/groups")
		b.Open(t, eval[string](t, b, `document.querySelector("td a").getAttribute("href")`))
		edges := eval[[]string](t, b, `[...document.querySelectorAll(".track, .times")].map(e => e.getBoundingClientRect()).map(box => box.left + " to " + box.right)`)
		if len(edges) < 4 || len(slices.Compact(slices.Clone(edges))) != 1 {
			t.Errorf("they run from %v", edges)
		}
	})

	b.Step(t, "the keyboard zooms too", func(t *testing.T) {
		b.Open(t, overview)
		left := chromedp.KeyEvent(strings.Repeat(kb.ArrowLeft, 10), chromedp.KeyModifiers(kb.ModifierShift))
		b.Do(t, chromedp.Focus(chromedp.CSS(".track")), left, chromedp.KeyEvent(kb.Enter))
		b.Await(t, `location.search.includes("from=")`)
	})

	u := user{b, fetchAxe(t)}
	b.Step(t, "a team lead finds the team's dashboard", u.teamLead)
	b.Step(t, "a finance reader finds the largest saving", u.finance)
	b.Step(t, "a service's owner finds its pods and savings", u.serviceOwner)
	b.Step(t, "a heat map leads to the evicted member", u.readTimers)
	b.Step(t, "a step of the plan is copied as a ticket", u.copyTicket)
	b.Step(t, "every page is accessible, and explains its figures", u.auditAllPages)
	b.Step(t, "an on-call engineer gets from a link to the fix", u.onCall)
	t.Run("views", u.views)

	b.Step(t, "a typed range is read in the chosen zone", func(t *testing.T) {
		b.Open(t, overview+"?tz=Asia/Tokyo")
		defer u.forgetZone(t)
		b.Do(t, chromedp.Click(chromedp.CSS("#time-picker summary")))
		from := time.Now().Add(-3 * time.Hour).Truncate(time.Minute)
		typed := from.In(time.FixedZone("", 9*3600)).Format("2006-01-02T15:04")
		eval[string](t, b, fmt.Sprintf(`document.querySelector("#time-picker [name=from]").value = %q`, typed))
		b.Do(t, chromedp.Click(chromedp.CSS("#time-picker .primary")))
		b.Await(t, `location.search.includes("from=")`)
		if got := eval[int64](t, b, `+document.querySelector(".track").dataset.from`); got != from.UnixMilli() {
			t.Errorf("the chart begins at %v, want %v", time.UnixMilli(got), from)
		}
	})

	t.Run("a page says when the server has stopped", func(t *testing.T) {
		b.Open(t, overview)
		if err := demo.Stop(); err != nil {
			t.Fatal(err)
		}
		b.Await(t, `document.body.classList.contains("stale") && !document.querySelector("#offline").hidden`)
		if len(b.TakeErrors()) == 0 {
			t.Error("the failed refresh went unnoticed, so other failed requests would too")
		}
	})
}

// crawl follows links from the home page. It opens every group, a few topics and services, and one of
// each other kind of link. It returns the routes of the pages that it opened.
func crawl(t *testing.T, b *Tab) map[string]bool {
	const perKind, perSubject = 1, 3
	// The manual may cite other sites, and a table may be gone by the time that its CSV is asked for.
	// The config check hides its link to the sign-in, which the demo lacks.
	const links = `[...document.links].filter(a => !a.matches(".manual a[href^='https:'], .toolbar [download], #config-signed-out a")).map(a => a.href)`
	// A heading of one word takes one line.
	const squeezedCells = `[...document.querySelectorAll("th:not(.manual th)")].filter(th => {
		const text = document.createTreeWalker(th, NodeFilter.SHOW_TEXT).nextNode(), range = new Range();
		return /^\w+$/.test(text?.data ?? "") && (range.selectNode(text), range.getClientRects().length > 1);
	}).map(th => th.textContent)`
	kinds, queued, count := map[string]bool{}, map[string]bool{}, map[string]int{}
	for queue := []string{"/"}; len(queue) > 0; queue = queue[1:] {
		if !isPage(t, b.Origin+queue[0]) {
			continue
		}
		b.Open(t, queue[0])
		kinds[routeOf(eval[string](t, b, `location.pathname`))] = true
		if extra := eval[int](t, b, `document.documentElement.scrollWidth - document.documentElement.clientWidth`); extra > 0 {
			t.Errorf("%s scrolls sideways by %d px", queue[0], extra)
		}
		if squeezed := eval[[]string](t, b, squeezedCells); len(squeezed) > 0 {
			t.Errorf("%s breaks words in the columns %q", queue[0], squeezed)
		}
		text := eval[string](t, b, `document.body.innerText`)
		unreadable := strings.Contains(text, "History cannot be read") && !strings.Contains(queue[0], "/manual/") // the manual quotes it
		if unreadable || !strings.Contains(text, "This is the demo.") {
			t.Errorf("%s reads:\n%s", queue[0], text)
		}

		for _, href := range eval[[]string](t, b, links) {
			path, ours := strings.CutPrefix(href, b.Origin)
			u, err := url.Parse(path)
			if !ours || err != nil {
				t.Fatalf("%s links to %s", queue[0], href)
			}
			path, query := u.RequestURI(), u.Query()
			subject := len(query) == 1 && query.Has("name")
			query.Del("name")
			query.Del("source") // a producer's id and source count as one
			route := routeOf(u.Path)
			if len(query) > 0 && strings.Contains(route, "/manual/") {
				route = "manual" // its pages all treat a parameter alike
			}
			kind := route + fmt.Sprint(slices.Sorted(maps.Keys(query)))
			wanted := len(query) <= 1 && count[kind] < perKind
			if subject {
				wanted = strings.HasSuffix(u.Path, "/group") || count[kind] < perSubject
			}
			if wanted && !queued[path] {
				queued[path], queue = true, append(queue, path)
				count[kind]++
			}
		}
	}
	t.Logf("opened %d pages", len(queued))
	return kinds
}

// isPage reports whether an address serves HTML. It fails the test unless the status is 200.
func isPage(t *testing.T, address string) bool {
	t.Helper()
	response, err := http.Get(address)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		t.Errorf("%s gave %s", address, response.Status)
	}
	return strings.HasPrefix(response.Header.Get("Content-Type"), "text/html")
}

// routeOf reduces a link to its route.
func routeOf(path string) string {
	path, _, _ = strings.Cut(path, "?")
	return regexp.MustCompile(`/findings/[^/]+`).ReplaceAllString(path, "/findings/{id}")
}

func startDemo(t *testing.T, cfg config.Config) *app.App {
	cfg.Demo, cfg.Listen, cfg.Interval = true, "127.0.0.1:0", 2*time.Second
	demo, err := app.Start(t.Context(), cfg, app.Options{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := demo.Stop(); err != nil {
			t.Error(err)
		}
	})
	return demo
}
