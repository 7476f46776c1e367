//go:build browser

package web_test

import (
	"fmt"
	"net/http/httptest"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/rackpulse/rackpulse/internal/auth/oidc/oidctest"
)

func TestSignInInABrowser(t *testing.T) {
	settings := withUsers()
	settings.OIDC = oidctest.Start(t, oidctest.Script{}).Settings()
	server := httptest.NewUnstartedServer(nil)
	origin := "http://" + server.Listener.Addr().String()
	server.Config.Handler = gatedSite(t, "orders", origin+prefix, settings)
	server.Start()
	t.Cleanup(server.Close)
	b := startBrowser(t, origin)

	const page = prefix + root + "/groups?range=6h"
	const refresh = `document.dispatchEvent(new Event("visibilitychange"))`
	arrivedAs := func(name string) string {
		return fmt.Sprintf(`location.pathname + location.search === %q && document.querySelector(".account bdi").textContent === %q`, page, name)
	}

	b.step(t, "a link leads through the form to its page, which fits a phone", func(t *testing.T) {
		b.do(t, chromedp.EmulateViewport(360, 740))
		defer b.do(t, chromedp.EmulateViewport(wide, tall))
		b.open(t, page)
		b.do(t, chromedp.SendKeys(chromedp.CSS("[name=name]"), "viewer"), chromedp.SendKeys(chromedp.CSS("[name=password]"), password+kb.Enter))
		b.await(t, arrivedAs("viewer"))
		if !eval[bool](t, b, `document.documentElement.scrollWidth === innerWidth && document.cookie === ""`) {
			t.Error("the page scrolls sideways, or a script can read the session")
		}
		for _, menu := range []string{"#account", "#time-picker"} {
			b.do(t, chromedp.Click(chromedp.CSS(menu+" summary")))
			if !b.shows(t, menu+" button") {
				t.Errorf("%s opens off the screen, or under something", menu)
			}
		}
	})

	// The browser rightly notes the 401 and the visit to the provider, so faults are not checked.
	t.Run("a page says when its session has ended, and recovers", func(t *testing.T) {
		post := func(path, form string) {
			eval[string](t, b, fmt.Sprintf(`fetch(%q, {method: "POST", redirect: "manual", body: new URLSearchParams(%q)}).then(() => String(%s))`, prefix+path, form, refresh))
		}
		const ended = `document.body.classList.contains("stale") && !document.querySelector("#signed-out").hidden && document.querySelector("#offline").hidden`
		post("/sign-out", "")
		b.await(t, ended)
		post("/sign-in", "name=operator&password="+password)
		b.await(t, arrivedAs("operator")+` && !document.body.classList.contains("stale") && document.querySelector("#signed-out").hidden`)

		post("/sign-out", "")
		b.await(t, ended)
		b.do(t, chromedp.Click(chromedp.CSS("#signed-out a")))
		b.await(t, `document.querySelector(".door")`)
		b.do(t, chromedp.Click(chromedp.CSS(".door a.primary")))
		b.await(t, arrivedAs("on-call"))

		b.do(t, chromedp.Click(chromedp.CSS(".account summary")), chromedp.Click(chromedp.CSS(".account button")))
		b.await(t, `document.body.innerText.includes("You are signed out")`)
	})
}
