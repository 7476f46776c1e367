package web_test

import (
	"maps"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"
)

func TestAMistakeShowsBesideItsFieldAndThePageStays(t *testing.T) {
	h := handlerWithReports(t)
	for _, c := range []struct {
		path, field, mistake, stays string
		typed                       map[string]string
	}{
		{
			"/timeline?carried=range%3D6h%26tz%3DEurope%2FBerlin&from=2026-03-10T10:00&to=2026-03-09T10:00:30", "from", "This must be before the end of the range.", "CET.",
			map[string]string{"from": "2026-03-10T10:00", "to": "2026-03-09T10:00:30"},
		},
		{
			"/timeline?from=2026-03-10T09:00:00Z&to=0026-03-11T09:00:00Z", "to", "This must be a date and time from the year 2000 on.", "recorded",
			map[string]string{"from": "2026-03-10T09:00:00", "to": "0026-03-11T09:00:00"},
		},
		{"/timeline?carried=tz%3DAsia%2FTokyo&tz=Berlinn", "tz", "This must be UTC or a zone such as Europe/Berlin.", "JST.", map[string]string{"tz": "Berlinn"}},
		{
			"/reports/range?first_day=2026-03-12&last_day=2026-03-10", "last_day", "This must be a date such as 2026-03-31, from the first day on.", "Archive",
			map[string]string{"first_day": "2026-03-12", "last_day": "2026-03-10"},
		},
		{
			"/reports/range?first_day=2027-03-12&last_day=2026-03-10", "first_day", "This must be a date such as 2026-03-31, up to today.", "Archive",
			map[string]string{"first_day": "2027-03-12", "last_day": "2026-03-10"},
		},
	} {
		d := get(t, h, "/clusters/prod"+c.path, http.StatusBadRequest)
		if main := textOf(find(d.root, "main")[0]); !strings.Contains(main, c.stays) {
			t.Errorf("%s has lost %q: %s", c.path, c.stays, main)
		}
		typed := map[string]string{}
		for _, label := range find(find(d.root, ".mistake")[0].Parent.Parent, "label") {
			input, mistake := find(label, "input")[0], ""
			typed[attr(input, "name")] = attr(input, "value")
			for _, n := range find(label, ".mistake") {
				mistake = textOf(n)
			}
			if want := map[string]string{c.field: c.mistake}[attr(input, "name")]; mistake != want {
				t.Errorf("%s says %q beside %s, want %q", c.path, mistake, attr(input, "name"), want)
			}
		}
		if !maps.Equal(typed, c.typed) {
			t.Errorf("the form of %s holds %v, want %v", c.path, typed, c.typed)
		}
	}
}

func TestTheRangeFormOfAShortZoomCanBeSentAsItIs(t *testing.T) {
	h := newHandler(shopCluster("orders"))
	for _, path := range []string{"/timeline", "/findings/open1"} {
		zoomed := root + path + "?from=2026-03-09T11%3A50%3A05Z&to=2026-03-09T11%3A50%3A20Z&tz=Asia%2FKolkata"
		fields := url.Values{}
		for _, input := range find(find(get(t, h, zoomed, http.StatusOK).root, ".time-form")[0], "input") {
			fields.Set(attr(input, "name"), attr(input, "value"))
		}
		get(t, h, root+path+"?"+fields.Encode(), http.StatusSeeOther).wantRedirect(zoomed)
	}
}

func TestACostSaysWhyItCoversMoreThanItsRange(t *testing.T) {
	c, p := shopCluster("orders")
	p.traffic.Range.From, p.traffic.Observed = now.Add(-time.Hour), time.Hour
	for _, path := range []string{root, root + "/cost"} {
		get(t, newHandler(c, p), path+"?range=15m&tz=Europe/Berlin", http.StatusOK).wantText("stored in whole hours", "so this covers 9 Mar 12:00 to 13:00 CET.")
		get(t, newHandler(c, p), path+"?range=1h", http.StatusOK).wantNoText("whole hours")
	}
}
