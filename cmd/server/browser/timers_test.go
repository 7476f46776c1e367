//go:build browser

package browser_test

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// readTimers goes from the heat map of groups to the member that was evicted, on a phone.
func (u user) readTimers(t *testing.T) {
	u.Do(t, chromedp.EmulateViewport(360, 740))
	defer u.Do(t, chromedp.EmulateViewport(viewportWidth, viewportHeight))
	for _, page := range []string{"polls", "heartbeats"} {
		u.Open(t, "/clusters/demo/"+page)
		hidden := eval[[]string](t, u.Tab, `[...document.querySelectorAll(":is(.timer-map, .timer-list) :is(.timer, .cells)")]
			.filter(e => { const box = e.getBoundingClientRect(); return !box.width || box.left < 0 || box.right > innerWidth }).map(e => e.outerHTML.slice(0, 200))`)
		if len(hidden) > 0 {
			t.Errorf("%s has figures off the screen: %q", page, hidden)
		}
		if !eval[bool](t, u.Tab, `parseInt(document.querySelector("h1").innerText + " ") === document.querySelectorAll(".timer-map .badge").length ||
			!/^\d/.test(document.querySelector("h1").innerText.trim()) && !document.querySelector(".timer-map .badge")`) {
			t.Errorf("the headline of %s does not count the rows in trouble", page)
		}
	}
	if !eval[bool](t, u.Tab, `[...document.querySelectorAll(".timer-map .cells")].map(e => e.lastElementChild.getBoundingClientRect().left.toFixed()).every((x, _, all) => x === all[0])`) {
		t.Error("the rows are not in line with the time axis")
	}

	// The demo's email-sender hung in the hour before the start.
	const eviction = `.timer-map a[href*="group=email-sender"]:has(.evicted)`
	u.Do(t, chromedp.Focus(chromedp.CSS(eviction)), chromedp.KeyEvent(kb.Enter))
	u.Await(t, `location.search.includes("to=") && document.querySelector("h1").innerText.includes("eviction")`)
	u.Await(t, fmt.Sprintf(`document.querySelector(%q).closest("tr").innerText.includes("email-sender-")`, eviction))
	u.audit(t)
}
