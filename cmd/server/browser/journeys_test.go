//go:build browser

package web_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// journey is one reader's job in the demo, with an audit of each page on the way.
type journey struct {
	*browser
	axe string
}

func (j journey) audit(t *testing.T) {
	t.Helper()
	for _, violation := range j.violations(t, j.axe) {
		t.Error(violation)
	}
}

// follow clicks the link within a part of the page that has these words.
func (j journey) follow(t *testing.T, within, words string) {
	t.Helper()
	link := fmt.Sprintf(`[...document.querySelectorAll(%q)].find(a => a.textContent.includes(%q))`, within+" a", words)
	j.await(t, link)
	eval[bool](t, j.browser, `window.left = true, `+link+`.click(), true`)
	j.await(t, `!window.left`)
}

func (j journey) text(t *testing.T, selector string) string {
	t.Helper()
	return eval[string](t, j.browser, fmt.Sprintf(`document.querySelector(%q)?.innerText.trim() ?? ""`, selector))
}

func (j journey) prefer(t *testing.T, scheme string) {
	t.Helper()
	if _, err := chromedp.Call(j.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	}); err != nil {
		t.Fatal(err)
	}
}

// teamLead finds the team's dashboard, and leaves it on a dark wall screen.
func (j journey) teamLead(t *testing.T) {
	j.prefer(t, "dark")
	defer j.prefer(t, "light")
	j.open(t, "/")
	// KeyEvent would type the slash even though the page prevents that.
	eval[bool](t, j.browser, `document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "/", bubbles: true}))`)
	j.do(t, chromedp.KeyEvent("payments"+kb.Enter))
	j.await(t, `location.search === "?q=payments"`)
	j.audit(t)
	j.follow(t, "tbody tr:first-child", "Payments")
	if answer := j.text(t, "h1"); !strings.HasPrefix(answer, "Payments:") {
		t.Fatalf("the dashboard says %q", answer)
	}
	j.audit(t)

	named := eval[[]string](t, j.browser, `[...document.querySelectorAll("main a[href*='/group?']")].map(a => a.innerText)`)
	owned := eval[[]string](t, j.browser, `fetch("/api/v1/clusters/demo/groups").then(r => r.json())
		.then(r => r.groups.filter(g => g.team === "Payments").map(g => g.name))`)
	if len(named) == 0 || slices.ContainsFunc(named, func(name string) bool { return !slices.Contains(owned, name) }) {
		t.Errorf("the dashboard names %q, and the team owns %q", named, owned)
	}

	eval[bool](t, j.browser, `window.onTheWall = true`)
	for range 2 {
		j.await(t, `document.body.dataset.rendered > `+eval[string](t, j.browser, `document.body.dataset.rendered`))
	}
	if !eval[bool](t, j.browser, `window.onTheWall === true`) || !strings.HasPrefix(j.text(t, "h1"), "Payments:") {
		t.Error("the wall screen was reloaded, or lost its team")
	}
}

// fault is a finding as the API has it. An alert links to the same URL.
type fault struct{ URL, Summary, Fix string }

// onCall opens the link that an alert holds, for five kinds of fault. The cause and
// the fix take no click, and the reasoning one. Ended findings stand in for open
// ones, of which the demo would take minutes to show five kinds.
func (j journey) onCall(t *testing.T) {
	const faults = `fetch("/api/v1/clusters/demo/findings?state=all&limit=1000").then(r => r.json())
		.then(r => Object.fromEntries(r.findings.filter(f => f.ended_at)
			.map(f => [f.verdict ?? f.cause, {URL: f.url, Summary: f.summary, Fix: f.advice[0].text}])))`
	j.open(t, "/")
	j.await(t, `document.querySelector(".age")`) // the demo's past is stored before its first collection
	byKind := eval[map[string]fault](t, j.browser, faults)
	if len(byKind) < 5 {
		t.Fatalf("the demo has only these faults: %v", byKind)
	}
	for i, kind := range slices.Sorted(maps.Keys(byKind)) {
		want := byKind[kind]
		j.open(t, want.URL)
		if cause, fix := j.text(t, ".answer p"), j.text(t, ".advice p"); !strings.HasSuffix(cause, want.Summary) || fix != want.Fix {
			t.Errorf("%s: the cause is %q, and the fix %q; want %+v", kind, cause, fix, want)
		}
		if !j.shows(t, ".sequels h2, .advice p") { // trouble that has followed comes before the fix
			t.Errorf("%s: the fix is not on the first screen", kind)
		}
		if i == 0 {
			j.audit(t)
		}
		j.follow(t, ".actions", "What this means")
		if section := j.text(t, ":target"); !strings.EqualFold(section, strings.ReplaceAll(kind, "-", " ")) {
			t.Errorf("%s: the manual opens at %q", kind, section)
		}
	}
	j.audit(t)
}

// finance finds the largest saving of last week's report, and its owner.
func (j journey) finance(t *testing.T) {
	j.open(t, "/")
	j.follow(t, ".sidebar", "Reports")
	j.await(t, `document.querySelector("tbody a")`)
	j.audit(t)
	j.follow(t, ".actions", "Open the report")
	j.audit(t)
	first := eval[[]string](t, j.browser, `[...document.querySelector("td.wide").parentElement.cells].map(cell => cell.innerText)`)
	// The demo's archiver reads its busiest topic with no rack.
	if len(first) != 3 || !strings.Contains(first[0], "clickstream-archiver") || first[1] != "Data Platform" || !strings.HasPrefix(first[2], "$") {
		t.Errorf("the largest saving is %q", first)
	}
	if !j.shows(t, "td.wide") {
		t.Error("the largest saving is not on the first screen")
	}
	cents := eval[[]int](t, j.browser, `[...document.querySelectorAll(".actions h3 span")]
		.filter(worth => worth.innerText.startsWith("$")).map(worth => +worth.innerText.replace(/\D/g, ""))`)
	if len(cents) < 2 || fmt.Sprintf("$%.2f", float64(slices.Max(cents))/100) != first[2] {
		t.Errorf("the first saving is %s, of these in cents: %v", first[2], cents)
	}
}

// everyone audits each page of the navigation, after showing that an audit can fail.
func (j journey) everyone(t *testing.T) {
	j.open(t, "/")
	paths := eval[[]string](t, j.browser, `[...document.querySelectorAll(".sidebar nav a")].map(a => a.pathname)`)
	eval[bool](t, j.browser, `document.querySelector("html").removeAttribute("lang"), true`)
	if len(j.violations(t, j.axe)) == 0 {
		t.Error("a page with no language passes the audit")
	}
	for _, path := range append(paths, "/clusters/demo/group?name=invoice-renderer", "/clusters/demo/topic?name=inventory-changes") {
		j.open(t, path)
		j.audit(t)
		if bare := eval[[]string](t, j.browser, `[...document.querySelectorAll("table:not(.matrix) th.right, .stats dt")].filter(e => !e.title).map(e => e.innerText)`); len(bare) > 0 {
			t.Errorf("%s has figures with no help: %q", path, bare)
		}
	}
}
