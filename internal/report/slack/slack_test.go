package slack

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/rackpulse/rackpulse/internal/report"
	"github.com/rackpulse/rackpulse/internal/report/reporttest"
)

const secretPath = "/services/T0/B0/s3cr3t"

// post returns the plain and the marked-up text that a stand-in for Slack accepted.
func post(t *testing.T, r *report.Report) (plain, marked string) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		var m struct {
			Text   string
			Blocks []struct {
				Type string
				Text struct{ Type, Text string }
			}
		}
		valid := json.NewDecoder(req.Body).Decode(&m) == nil && req.URL.Path == secretPath && len(m.Blocks) <= 50
		marked = m.Text
		for _, b := range m.Blocks {
			length := utf8.RuneCountInString(b.Text.Text)
			valid = valid && length > 0 && length <= map[string]int{"header": 150, "section": 3000}[b.Type]
			if b.Text.Type == "plain_text" {
				plain += b.Text.Text + "\n"
			} else {
				marked += b.Text.Text + "\n"
			}
		}
		if !valid {
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprint(w, "invalid_blocks")
		}
	}))
	defer server.Close()
	if err := (&Channel{Webhook: server.URL + secretPath, BaseURL: "https://rackpulse.example.com"}).Send(t.Context(), r); err != nil {
		t.Fatal(err)
	}
	return plain, marked
}

func TestNamesAreOnlyInPlainText(t *testing.T) {
	for names := range slices.Chunk(reporttest.Hostile, 6) {
		plain, marked := post(t, reporttest.Sample(t, names...))
		if strings.ContainsAny(plain, "<>\r") || !strings.Contains(marked, "<https://rackpulse.example.com/clusters/prod/reports/2026-03-09?revision=1|") {
			t.Errorf("plain:\n%s\nmarked:\n%s", plain, marked)
		}
		for _, name := range names {
			if spelled := escape(report.Text(name).String()); !strings.Contains(plain, spelled) || strings.Contains(marked, spelled) {
				t.Errorf("%q is not in the plain text alone", name)
			}
		}
	}
}

func TestTheLargestAndSmallestReportsFit(t *testing.T) {
	var names []string
	for i := range 500 {
		names = append(names, strings.Repeat("&", 1000)+fmt.Sprint(i))
	}
	large := reporttest.Sample(t, names...)
	large.Revision, large.Reason = 2, report.Text(strings.Repeat("<", 500))
	if plain, _ := post(t, large); !strings.Contains(plain, "$1,680.00  &amp;") {
		t.Errorf("the dearest team is missing:\n%s", plain)
	}
	if _, marked := post(t, reporttest.Sample(t)); !strings.Contains(marked, "unknown") {
		t.Error(marked)
	}
}

func TestFailuresNameTheCauseAndNotTheWebhook(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"410 Gone: channel_is_archived": func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusGone)
			fmt.Fprint(w, "channel_is_archived")
		},
		"404 Not Found":     func(w http.ResponseWriter, r *http.Request) { http.Error(w, r.URL.Path, http.StatusNotFound) },
		"302 Found":         func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/", http.StatusFound) },
		"cannot be reached": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		server := httptest.NewServer(handler)
		got := fmt.Sprint((&Channel{Webhook: server.URL + secretPath}).Send(t.Context(), reporttest.Sample(t, "a")))
		server.Close()
		if !strings.Contains(got, want) || strings.Contains(got, "s3cr3t") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
