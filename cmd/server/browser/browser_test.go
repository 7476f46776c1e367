//go:build browser

package web_test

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
	demo := startDemo(t)
	b := startBrowser(t, demo.URL())
	const overview = "/clusters/demo"

	b.step(t, "an open finding's summary is copied", func(t *testing.T) {
		b.open(t, overview+"/triage")
		b.await(t, `document.querySelector("#list .findings a")`) // put there by live refresh
		finding := eval[string](t, b, `document.querySelector("#list .findings a").pathname`)
		b.open(t, finding)
		b.do(t, chromedp.Click(chromedp.CSS("#copy-summary")))
		b.await(t, `document.querySelector(".toast").textContent === "Copied"`)
		copied := eval[string](t, b, `navigator.clipboard.readText()`)
		if !strings.Contains(copied, "**Is it real?**") || !strings.Contains(copied, demo.URL()+finding) {
			t.Errorf("the clipboard holds:\n%s", copied)
		}
	})

	b.step(t, "every page opens, and fits a phone", func(t *testing.T) {
		b.do(t, chromedp.EmulateViewport(360, 740))
		defer b.do(t, chromedp.EmulateViewport(wide, tall))
		kinds := walk(t, b)
		kinds[overview+"/search"] = true // a form leads there, as the team lead finds
		for _, path := range pages("") {
			if kind := kindOf(strings.Replace(path, "shop", "demo", 1)); !kinds[kind] {
				t.Errorf("no link leads to %s", kind)
			}
		}
	})

	b.step(t, "the team menu fits a phone, and its choice outlasts a link", func(t *testing.T) {
		b.do(t, chromedp.EmulateViewport(360, 740))
		defer b.do(t, chromedp.EmulateViewport(wide, tall))
		b.open(t, overview+"/groups")
		b.do(t, chromedp.Click(chromedp.CSS("#team-picker summary")), chromedp.KeyEvent(kb.Escape))
		b.await(t, `!document.querySelector("#team-picker").open`)

		b.do(t, chromedp.Click(chromedp.CSS("#team-picker summary")))
		if !b.shows(t, "#team-picker a") {
			t.Error("the menu leaves the screen")
		}
		team := eval[string](t, b, `document.querySelector("#team-picker a:nth-child(2)").textContent`)
		b.do(t, chromedp.Click(chromedp.CSS("#team-picker a:nth-child(2)")))
		b.await(t, `location.search.includes("team=")`)
		if shown := eval[[]string](t, b, `[...new Set([...document.querySelectorAll("td .team")].map(a => a.textContent))]`); !slices.Equal(shown, []string{team}) {
			t.Errorf("the groups of %s belong to %v", team, shown)
		}
		b.do(t, chromedp.Click(chromedp.CSS(".sidebar nav a")))
		b.await(t, fmt.Sprintf(`document.querySelector("h1").innerText.trim().startsWith(%q)`, team+":"))
	})

	b.step(t, "refresh keeps scroll, focus and typing", func(t *testing.T) {
		b.do(t, chromedp.EmulateViewport(wide, tall/2)) // so that there is room to scroll
		defer b.do(t, chromedp.EmulateViewport(wide, tall))
		b.open(t, overview+"/timeline?q=r&range=7d") // a short list has a search box only while searched
		b.await(t, `(document.querySelector("main input[type=search]").value = "") === ""`)
		b.do(t, chromedp.Click(chromedp.CSS(".events summary")), chromedp.SendKeys(chromedp.CSS("main input[type=search]"), "rebal"))
		rendered := eval[string](t, b, `scrollTo(0, 120), document.body.dataset.rendered`)
		b.await(t, `document.body.dataset.rendered > `+rendered)
		state := eval[string](t, b, `[scrollY, document.activeElement.value, document.querySelectorAll("details[open]").length].join()`)
		if state != "120,rebal,1" {
			t.Errorf("scroll, typing and open details are %s", state)
		}

		b.do(t, chromedp.KeyEvent(kb.Enter))
		b.await(t, `location.search === "?q=rebal&range=7d"`)
	})

	b.step(t, "charts share a crosshair, and a drag zooms", func(t *testing.T) {
		b.open(t, overview)
		track := eval[struct{ Left, Width, Y, From, To float64 }](t, b, `{
			const track = document.querySelector(".track");
			track.scrollIntoView({block: "center"});
			const box = track.getBoundingClientRect();
			({Left: box.left, Width: box.width, Y: box.top + 20, From: +track.dataset.from, To: +track.dataset.to})
		}`)
		at := func(share float64) float64 { return track.Left + share*track.Width }
		b.do(t, chromedp.MouseEvent("mouseMoved", at(0.25), track.Y))
		b.await(t, `document.querySelectorAll(".track[data-cursor]").length === 2`)
		b.await(t, `[...document.querySelectorAll("[data-readings]")].every((label) => /^\d/.test(label.textContent))`)

		b.do(t,
			chromedp.MouseEvent(chromedp.MousePressed, at(0.25), track.Y, chromedp.ButtonLeft),
			chromedp.MouseEvent("mouseMoved", at(0.75), track.Y, chromedp.ButtonLeft),
			chromedp.MouseEvent("mouseReleased", at(0.75), track.Y, chromedp.ButtonLeft))
		b.await(t, `location.search.includes("from=") && document.querySelector(".track")`)
		zoomed := eval[float64](t, b, `document.querySelector(".track").dataset.to - document.querySelector(".track").dataset.from`)
		if share := zoomed / (track.To - track.From); math.Abs(share-0.5) > 0.01 {
			t.Errorf("a drag over half the chart shows %.2f of it", share)
		}
	})

	b.step(t, "charts and their labels share one time axis", func(t *testing.T) {
		b.open(t, overview)
		if !eval[bool](t, b, `[...document.querySelectorAll(".chart")].map(chart => [".track", ".times"].map(part => chart.querySelector(part).getBoundingClientRect()))
			.every(([plot, labels]) => plot.left === labels.left && plot.right === labels.right)`) {
			t.Error("the overview's labels are not under their plots")
		}
		b.open(t, overview+"/groups")
		b.open(t, eval[string](t, b, `document.querySelector("td a").getAttribute("href")`))
		edges := eval[[]string](t, b, `[...document.querySelectorAll(".track, .times")].map(e => e.getBoundingClientRect()).map(box => box.left + " to " + box.right)`)
		if len(edges) < 4 || len(slices.Compact(slices.Clone(edges))) != 1 {
			t.Errorf("they run from %v", edges)
		}
	})

	b.step(t, "the keyboard zooms too", func(t *testing.T) {
		b.open(t, overview)
		left := chromedp.KeyEvent(strings.Repeat(kb.ArrowLeft, 10), chromedp.KeyModifiers(kb.ModifierShift))
		b.do(t, chromedp.Focus(chromedp.CSS(".track")), left, chromedp.KeyEvent(kb.Enter))
		b.await(t, `location.search.includes("from=")`)
	})

	readers := journey{b, fetchAxe(t)}
	b.step(t, "a team lead finds the team's dashboard", readers.teamLead)
	b.step(t, "a finance reader finds the largest saving", readers.finance)
	b.step(t, "every page is accessible, and explains its figures", readers.everyone)
	b.step(t, "an on-call engineer gets from a link to the fix", readers.onCall)

	b.step(t, "a typed range is read in the chosen zone", func(t *testing.T) {
		b.open(t, overview+"?tz=Asia/Tokyo")
		defer b.open(t, overview+"?tz=UTC")
		b.do(t, chromedp.Click(chromedp.CSS("#time-picker summary")))
		from := time.Now().Add(-3 * time.Hour).Truncate(time.Minute)
		typed := from.In(time.FixedZone("", 9*3600)).Format("2006-01-02T15:04")
		eval[string](t, b, fmt.Sprintf(`document.querySelector("#time-picker [name=from]").value = %q`, typed))
		b.do(t, chromedp.Click(chromedp.CSS("#time-picker .primary")))
		b.await(t, `location.search.includes("from=")`)
		if got := eval[int64](t, b, `+document.querySelector(".track").dataset.from`); got != from.UnixMilli() {
			t.Errorf("the chart begins at %v, want %v", time.UnixMilli(got), from)
		}
	})

	t.Run("a page says when the server has gone", func(t *testing.T) {
		b.open(t, overview)
		if err := demo.Stop(); err != nil {
			t.Fatal(err)
		}
		b.await(t, `document.body.classList.contains("stale") && !document.querySelector("#offline").hidden`)
		if len(b.takeFaults()) == 0 {
			t.Error("the failed refresh went unnoticed, so other failed requests would too")
		}
	})
}

// walk follows links from the start. It opens every group and topic, and a few of
// each other kind of link. It returns the kinds of page that it saw.
func walk(t *testing.T, b *browser) map[string]bool {
	const perKind = 1
	// The manual may cite other sites, and a table may be gone by the time that its CSV is asked for.
	const links = `[...document.links].filter(a => !a.matches(".manual a[href^='https:'], .toolbar [download]")).map(a => a.href)`
	kinds, queued, count := map[string]bool{}, map[string]bool{}, map[string]int{}
	for queue := []string{"/"}; len(queue) > 0; queue = queue[1:] {
		if !isPage(t, b.origin+queue[0]) {
			continue
		}
		b.open(t, queue[0])
		kinds[kindOf(eval[string](t, b, `location.pathname`))] = true
		if extra := eval[int](t, b, `document.documentElement.scrollWidth - document.documentElement.clientWidth`); extra > 0 {
			t.Errorf("%s scrolls sideways by %d px", queue[0], extra)
		}
		if text := eval[string](t, b, `document.body.innerText`); !strings.Contains(text, "This is the demo.") || strings.Contains(text, "History cannot be read") {
			t.Errorf("%s reads:\n%s", queue[0], text)
		}

		for _, href := range eval[[]string](t, b, links) {
			path, ours := strings.CutPrefix(href, b.origin)
			u, err := url.Parse(path)
			if !ours || err != nil {
				t.Fatalf("%s links to %s", queue[0], href)
			}
			path, query := u.RequestURI(), u.Query()
			subject := len(query) == 1 && query.Has("name")
			query.Del("name")
			query.Del("source") // a producer's id and source count as one
			kind := kindOf(u.Path) + fmt.Sprint(slices.Sorted(maps.Keys(query)))
			if !queued[path] && (subject || len(query) <= 1 && count[kind] < perKind) {
				queued[path], queue = true, append(queue, path)
				count[kind]++
			}
		}
	}
	t.Logf("opened %d pages", len(queued))
	return kinds
}

// isPage tells a page from text or a download, and fails unless it is served.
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

// kindOf reduces a link to its route.
func kindOf(path string) string {
	path, _, _ = strings.Cut(path, "?")
	return regexp.MustCompile(`/findings/[^/]+`).ReplaceAllString(path, "/findings/{id}")
}

func startDemo(t *testing.T) *app.App {
	cfg := config.Default()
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
