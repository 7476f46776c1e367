//go:build browser

package browser_test

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

const demoPages = "/clusters/demo"

// views tests how a view is chosen, kept and shared: its range, zone and search.
func (u user) views(t *testing.T) {
	u.Step(t, "a past range is shown as it was", u.pastRange)
	u.Step(t, "a finger zooms a finding, and its link keeps the view", u.zoomByTouch)
	u.Step(t, "a mistake in the Time menu leaves the page as it was", u.timeMistakes)
	u.Step(t, "a search finds what a row shows", u.searchRows)
	u.Step(t, "the members table fits a laptop, and downloads", u.membersTable)
}

type endedFinding struct {
	URL, Verdict string
	Groups       []string
	Since        time.Time
	EndedAt      time.Time `json:"ended_at"`
}

// endedFinding returns one of the demo's past findings that has a verdict.
func (u user) endedFinding(t *testing.T) endedFinding {
	t.Helper()
	u.Open(t, "/")
	u.Await(t, `document.querySelector(".age")`) // the demo's history is stored before its first collection
	return eval[endedFinding](t, u.Tab, `fetch("/api/v1/clusters/demo/findings?state=all&limit=1000").then(r => r.json())
		.then(r => r.findings.find(f => f.ended_at && f.verdict))`)
}

func (u user) forgetZone(t *testing.T) {
	t.Helper()
	if _, err := chromedp.Call(u.Context, network.ClearBrowserCookies, cdp.Empty{}); err != nil {
		t.Fatal(err)
	}
}

// submit sends the form of a field of the Time menu, and waits for the next page.
func (u user) submit(t *testing.T, field string) {
	t.Helper()
	eval[bool](t, u.Tab, fmt.Sprintf(`window.left = true, document.querySelector("#time-picker [name=%s]").form.requestSubmit(), true`, field))
	u.Await(t, `!window.left`)
}

func (u user) fill(t *testing.T, field, value string) {
	t.Helper()
	eval[string](t, u.Tab, fmt.Sprintf(`document.querySelector("#time-picker [name=%s]").value = %q`, field, value))
}

func (u user) pastRange(t *testing.T) {
	f := u.endedFinding(t)
	during := url.Values{"from": {f.Since.Format(time.RFC3339)}, "to": {f.EndedAt.Format(time.RFC3339)}}.Encode()
	u.Do(t, chromedp.EmulateViewport(360, 740))
	defer u.Do(t, chromedp.EmulateViewport(viewportWidth, viewportHeight))

	u.Open(t, demoPages+"?"+during)
	for _, want := range []string{"needed attention", f.Groups[0] + ":"} {
		if answer := u.text(t, "h1"); !strings.Contains(answer, want) || !eval[bool](t, u.Tab, `!!document.querySelector("h1 :is(.warning, .critical)")`) {
			t.Errorf("during a finding, the page says %q", answer)
		}
		if extra := eval[int](t, u.Tab, `document.documentElement.scrollWidth - document.documentElement.clientWidth`); extra > 0 {
			t.Errorf("the page scrolls sideways by %d px", extra)
		}
		u.audit(t)
		if want == "needed attention" {
			u.follow(t, "#past-groups-list tbody", f.Groups[0])
		}
	}
	u.follow(t, ".banners", "Go to the present")
	u.Await(t, `document.querySelector(".age")`)
}

func (u user) zoomByTouch(t *testing.T) {
	f := u.endedFinding(t)
	defer u.forgetZone(t)
	u.Do(t, chromedp.EmulateViewport(360, 740, chromedp.EmulateTouch))
	defer u.Do(t, chromedp.EmulateViewport(viewportWidth, viewportHeight))
	u.Open(t, f.URL+"?tz=Asia/Tokyo")
	u.Open(t, f.URL)
	u.Await(t, `location.search === "?tz=Asia%2FTokyo"`)

	track := eval[struct{ Left, Width, Y float64 }](t, u.Tab, `{
		const track = document.querySelector(".track:has(.plot)");
		track.scrollIntoView({block: "center"});
		const box = track.getBoundingClientRect();
		({Left: box.left, Width: box.width, Y: box.top + 20})
	}`)
	touch := func(kind string, shares ...float64) {
		points := []*input.TouchPoint{}
		for _, share := range shares {
			points = append(points, &input.TouchPoint{X: track.Left + share*track.Width, Y: track.Y})
		}
		if _, err := chromedp.Call(u.Context, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: input.DispatchTouchEventType(kind), TouchPoints: points}); err != nil {
			t.Fatal(err)
		}
	}
	touch("touchStart", 0.4)
	touch("touchMove", 0.5)
	touch("touchMove", 0.6)
	touch("touchEnd")
	u.Await(t, `location.search.includes("from=")`)

	const charted = `JSON.stringify([document.querySelector(".track").dataset.from, document.querySelector(".track").dataset.to])`
	zoomed := eval[string](t, u.Tab, charted)
	eval[bool](t, u.Tab, `scrollTo(0, 0), document.querySelector("#time-picker").open = true`)
	if !u.IsVisible(t, "#time-picker [name=from]") {
		t.Error("the range fields are not on the screen")
	}
	u.submit(t, "from")
	if again := eval[string](t, u.Tab, charted); again != zoomed {
		t.Errorf("the prefilled form leads from %s to %s", zoomed, again)
	}

	address := eval[string](t, u.Tab, `location.href`)
	if summary := eval[string](t, u.Tab, `document.querySelector("#copy-summary").dataset.copy`); !strings.Contains(summary, "<"+address+">") || strings.Contains(summary, " UTC") {
		t.Errorf("the summary of %s is:\n%s", address, summary)
	}
	u.follow(t, ".sidebar", "Triage")
	u.Await(t, `location.search === "?tz=Asia%2FTokyo"`)
}

func (u user) timeMistakes(t *testing.T) {
	defer u.forgetZone(t)
	u.Open(t, demoPages+"/timeline?range=6h")
	for _, c := range []struct{ field, typed string }{{"from", "2199-01-01T09:00"}, {"tz", "Berlinn"}} {
		u.fill(t, c.field, c.typed)
		u.submit(t, c.field)
		kept := eval[string](t, u.Tab, `document.querySelector("[aria-invalid]").value`)
		if kept != c.typed || !u.IsVisible(t, ".mistake") || u.text(t, ".segments [aria-current]") != "6h" || !strings.Contains(u.text(t, "h1"), "recorded") {
			t.Errorf("after %q in %s, the field holds %q and the page reads:\n%.400s", c.typed, c.field, kept, u.text(t, ".page"))
		}
	}
	if others := slices.DeleteFunc(u.TakeErrors(), func(text string) bool { return strings.Contains(text, "400") }); len(others) > 0 {
		t.Error(others)
	}
	for _, typed := range []string{"europe/berlin", "CET"} {
		u.fill(t, "tz", typed)
		u.submit(t, "tz")
		u.Await(t, `location.search === "?range=6h&tz=Europe%2FBerlin"`)
	}
}

func (u user) searchRows(t *testing.T) {
	f := u.endedFinding(t)
	u.Open(t, demoPages+"/triage")
	row := fmt.Sprintf(`document.querySelector("#ended-list a[href='%s']")?.closest("li")`, f.URL)
	for _, shown := range eval[[]string](t, u.Tab, `[...`+row+`.querySelectorAll(".badge, .team")].map(e => e.innerText.trim())`) {
		u.Open(t, demoPages+"/triage?ended-q="+url.QueryEscape(shown))
		if !eval[bool](t, u.Tab, `!!`+row) {
			t.Errorf("Triage shows %q, and does not find it", shown)
		}
	}

	u.Open(t, demoPages+"/timeline?kind=rebalance&range=7d")
	cause := eval[string](t, u.Tab, `document.querySelector(".events .badge").textContent.trim()`)
	u.Do(t, chromedp.SendKeys(chromedp.CSS("main input[type=search]"), cause+kb.Enter))
	u.Await(t, `location.search.includes("q=")`)
	if !eval[bool](t, u.Tab, `!!document.querySelector(".events .badge")`) {
		t.Errorf("the Timeline shows %q, and does not find it", cause)
	}
}

func (u user) membersTable(t *testing.T) {
	u.Do(t, chromedp.EmulateViewport(1300, 740))
	defer u.Do(t, chromedp.EmulateViewport(viewportWidth, viewportHeight))
	for _, group := range []string{"payment-ledger", "invoice-renderer"} {
		u.Open(t, demoPages+"/group?name="+group)
		u.Await(t, `document.querySelector("#members-list .scroll")`)
		if extra := eval[int](t, u.Tab, `[...document.querySelectorAll("#members-list .scroll")].map(e => e.scrollWidth - e.clientWidth)[0]`); extra > 0 {
			t.Errorf("the members of %s scroll sideways by %d px", group, extra)
		}
		file := eval[string](t, u.Tab, `fetch(document.querySelector("#members-list [download]").href).then(r => r.headers.get("Content-Disposition"))`)
		if !strings.Contains(file, "-"+group+"-members-") {
			t.Errorf("the members of %s download as %s", group, file)
		}
	}
}
