//go:build browser

package web_test

import (
	"fmt"
	"net/http/httptest"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/rackpulse/rackpulse/internal/auth/oidc/oidctest"
	"github.com/rackpulse/rackpulse/internal/testkit/chromium"
)

func TestSignInInABrowser(t *testing.T) {
	settings := withUsers()
	settings.OIDC = oidctest.Start(t, oidctest.Behavior{}).Settings()
	server := httptest.NewUnstartedServer(nil)
	origin := "http://" + server.Listener.Addr().String()
	server.Config.Handler = handlerWithSignIn(t, "orders", origin+prefix, settings)
	server.Start()
	t.Cleanup(server.Close)
	b := chromium.Start(t, origin)

	const page = prefix + root + "/groups?range=6h"
	const refresh = `document.dispatchEvent(new Event("visibilitychange"))`
	arrivedAs := func(name string) string {
		return fmt.Sprintf(`location.pathname + location.search === %q && document.querySelector(".account bdi").textContent === %q`, page, name)
	}

	b.Step(t, "a link leads through the form to its page, which fits a phone", func(t *testing.T) {
		b.Do(t, chromedp.EmulateViewport(360, 740))
		defer b.Do(t, chromedp.EmulateViewport(chromium.Width, chromium.Height))
		b.Open(t, page)
		b.Do(t, chromedp.SendKeys(chromedp.CSS("[name=name]"), "viewer"), chromedp.SendKeys(chromedp.CSS("[name=password]"), password+kb.Enter))
		b.Await(t, arrivedAs("viewer"))
		if !chromium.Eval[bool](t, b, `document.documentElement.scrollWidth === innerWidth && document.cookie === ""`) {
			t.Error("the page scrolls sideways, or a script can read the session")
		}
		for _, menu := range []string{"#account", "#time-picker"} {
			b.Do(t, chromedp.Click(chromedp.CSS(menu+" summary")))
			if !b.IsVisible(t, menu+" button") {
				t.Errorf("%s opens off the screen, or under something", menu)
			}
		}
		b.Do(t, chromedp.KeyEvent(kb.Escape)) // an open menu could cover a link that the next step clicks
	})

	// The 401 and the visit to the provider are expected, so the tab's errors are not checked.
	t.Run("a page says when its session has ended, and recovers", func(t *testing.T) {
		post := func(path, form string) {
			chromium.Eval[string](t, b, fmt.Sprintf(`fetch(%q, {method: "POST", redirect: "manual", body: new URLSearchParams(%q)}).then(() => String(%s))`, prefix+path, form, refresh))
		}
		const ended = `document.body.classList.contains("stale") && !document.querySelector("#signed-out").hidden && document.querySelector("#offline").hidden`
		post("/sign-out", "")
		b.Await(t, ended)
		post("/sign-in", "name=operator&password="+password)
		b.Await(t, arrivedAs("operator")+` && !document.body.classList.contains("stale") && document.querySelector("#signed-out").hidden`)

		post("/sign-out", "")
		b.Await(t, ended)
		b.Do(t, chromedp.Click(chromedp.CSS("#signed-out a")))
		b.Await(t, `document.querySelector(".standalone")`)
		b.Do(t, chromedp.Click(chromedp.CSS(".standalone a.primary")))
		b.Await(t, arrivedAs("on-call"))

		b.Do(t, chromedp.Click(chromedp.CSS(".account summary")), chromedp.Click(chromedp.CSS(".account button")))
		b.Await(t, `document.body.innerText.includes("You are signed out")`)
	})
}
