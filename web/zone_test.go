package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web"
	"github.com/rackpulse/rackpulse/web/internal/query"
)

func TestTimesInSentencesFollowTheZone(t *testing.T) {
	const killed = "billing-7d9f was OOM-killed at 11:50 UTC"
	c, past := shopCluster("orders")
	g, f, e := c.Group("orders"), &c.Findings[0], &past.events[0]
	g.Summary, g.Symptoms[0].Summary, g.Facts[0].Text, f.Summary, f.Latest.Summary, e.Summary = killed, killed, killed, killed, killed+" again", killed
	g.Departures[0].Basis, g.Departures[0].Stop = killed, &insight.PodStop{Reason: insight.OOMKilled}
	e.Rebalance.Left, past.findings[0].Summary = g.Departures, killed

	h := newHandler(c, past)
	for _, path := range []string{"?", "/triage?", "/timeline?", "/group?name=orders&", "/findings/open1?", "/findings/open1/summary.md?", "/findings/ended1?", "/findings/ended1/summary.md?"} {
		page := get(t, h, root+path+"tz=Asia/Kolkata", http.StatusOK).Body.String()
		if !strings.Contains(page, "OOM-killed at 17:20 IST") || strings.Contains(page, " UTC") {
			t.Errorf("%s does not have the time in the chosen zone", path)
		}
	}
}

func TestTimeZone(t *testing.T) {
	h := newHandler(shopCluster("orders"))
	const finding = root + "/findings/open1"
	chosen := get(t, h, finding+"?tz=Asia/Kolkata", http.StatusOK)
	withCookie := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.AddCookie(chosen.Result().Cookies()[0])
		h.ServeHTTP(w, r)
	})
	// The trouble began at 11:50 UTC, and Kolkata is five and a half hours ahead.
	if text := textOf(chosen.root); !strings.Contains(text, "17:20:00 IST") {
		t.Errorf("the onset is not in the chosen zone: %s", text)
	}
	for _, path := range pages("orders") {
		if page := get(t, withCookie, path, http.StatusOK).Body.String(); strings.Contains(page, " UTC") {
			t.Errorf("%s still has a time in UTC", path)
		}
	}
	if ticks := textOf(get(t, withCookie, root+"?from=2026-03-08T12:00:00Z", http.StatusOK).root); !strings.Contains(ticks, "04:00") || strings.Contains(ticks, "05:30") {
		t.Errorf("the ticks are not on round hours of the chosen zone: %s", ticks)
	}

	typed := get(t, withCookie, root+"/timeline?carried=q%3Da&from=2026-03-09T09:00&to=", http.StatusSeeOther)
	if got, want := typed.Header().Get("Location"), root+"/timeline?from=2026-03-09T03%3A30%3A00Z&q=a&tz=Asia%2FKolkata"; got != want {
		t.Errorf("a typed range leads to %s, want %s", got, want)
	}
	for _, name := range []string{"Local", "IST", "Mars/Olympus", "../../etc"} {
		if refused := get(t, h, root+"?tz="+name, http.StatusBadRequest); len(refused.Result().Cookies()) > 0 {
			t.Errorf("%s was remembered", name)
		}
	}
}

func TestAZoneIsReadAsPeopleTypeIt(t *testing.T) {
	h := newHandler(shopCluster("orders"))
	for typed, want := range map[string]string{
		"europe/berlin": "Europe/Berlin", " EUROPE/BERLIN ": "Europe/Berlin", "CET": "Europe/Berlin", "utc": "UTC", "gmt": "UTC",
		"america/new york": "America/New_York", "america/port-au-prince": "America/Port-au-Prince", "etc/gmt+5": "Etc/GMT+5",
	} {
		d := get(t, h, root+"?carried=&tz="+url.QueryEscape(typed), http.StatusSeeOther)
		d.wantRedirect(root + "?tz=" + url.QueryEscape(want))
		if cookies := d.Result().Cookies(); len(cookies) != 1 || cookies[0].Value != want {
			t.Errorf("%q is remembered as %v", typed, cookies)
		}
	}
}

func TestTheAddressBarAndLinksHoldTheZone(t *testing.T) {
	h := web.New(fullOptions(t, "orders"))
	browser := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Accept", "text/html")
		r.AddCookie(&http.Cookie{Name: "rackpulse_tz", Value: "Asia/Tokyo"})
		h.ServeHTTP(w, r)
	})
	get(t, browser, root+"/group?name=orders", http.StatusSeeOther).wantRedirect(root + "/group?name=orders&tz=Asia%2FTokyo")

	for _, path := range append(pages("orders"), "/", root+"/alerts", root+"/teams", root+"/services", root+"/placement") {
		page, _ := url.Parse(path)
		page, _ = url.Parse(query.With(page, "tz", "Europe/Berlin"))
		d := get(t, browser, page.String(), http.StatusOK)
		if len(d.Result().Cookies()) > 0 {
			t.Errorf("%s replaces the zone that the browser remembers", page)
		}
		for _, a := range find(d.root, "a") {
			if target, _ := page.Parse(attr(a, "href")); target.Host == "" && target.Query().Get("tz") != "Europe/Berlin" {
				t.Errorf("%s leads to %s", page, target)
			}
		}
	}
}

func TestACopiedFindingKeepsItsView(t *testing.T) {
	const view = "/findings/ended1?from=2026-03-09T11%3A50%3A00Z&group=steady&to=2026-03-09T11%3A52%3A00Z&tz=Asia%2FTokyo"
	h := newHandler(shopCluster("orders"))
	d := get(t, h, root+view, http.StatusOK)
	copied, asText := attr(find(find(d.root, ".actions")[0], "button")[0], "data-copy"), get(t, h, d.link("View as text"), http.StatusOK).Body.String()
	if !strings.Contains(copied, "<http://example.com"+root+view+">") || copied != asText {
		t.Errorf("the page copies\n%s\nand the text is\n%s", copied, asText)
	}
	for _, a := range find(d.root, "a") {
		if href := attr(a, "href"); strings.Contains(href, "/triage") && href != root+"/triage?tz=Asia%2FTokyo" {
			t.Errorf("the zoom leaks into %s", href)
		}
	}
}
