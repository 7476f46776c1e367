package web_test

import (
	"net/http"
	"strings"
	"testing"
)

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
	if ticks := textOf(get(t, withCookie, root+"?range=24h", http.StatusOK).root); !strings.Contains(ticks, "04:00") || strings.Contains(ticks, "05:30") {
		t.Errorf("the ticks are not on round hours of the chosen zone: %s", ticks)
	}

	typed := get(t, withCookie, root+"/timeline?carried=q%3Da&from=2026-03-09T09:00&to=", http.StatusSeeOther)
	if got, want := typed.Header().Get("Location"), root+"/timeline?from=2026-03-09T03%3A30%3A00Z&q=a"; got != want {
		t.Errorf("a typed range leads to %s, want %s", got, want)
	}
	for _, name := range []string{"Local", "EST", "Mars/Olympus", "../../etc"} {
		if refused := get(t, h, root+"?tz="+name, http.StatusBadRequest); len(refused.Result().Cookies()) > 0 {
			t.Errorf("%s was remembered", name)
		}
	}
}
