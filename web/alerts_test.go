package web_test

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/alert/dispatch"
	"github.com/rackpulse/rackpulse/internal/auth"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/testkit/openapitest"
	"github.com/rackpulse/rackpulse/web"
)

const alertsPage = "/clusters/shop/alerts"

type brokenChannel struct{}

func (brokenChannel) Send(context.Context, []alert.Notice) error { return errors.New("no_service") }

// handlerWithAlert serves shopCluster with its finding's alert firing. It also returns
// the alert's id.
func handlerWithAlert(name string) (http.Handler, string) {
	return withAlert(shopCluster(name))
}

func withAlert(c *insight.Cluster, past *fakePast) (http.Handler, string) {
	c.At = time.Now() // acknowledgements and silences use the real clock
	settings := dispatch.Settings{
		Policy:  alert.Policy{Channels: []alert.Channel{{Name: "chat", Service: alert.Slack}}},
		Senders: map[string]dispatch.Sender{"chat": brokenChannel{}},
	}
	tracker := alert.Tracker{Cluster: c.Name}
	queued := alert.Delivery{ID: 1, Notice: tracker.Step(&settings.Policy, c, c.At)[0], Outcome: alert.Queued}
	opts := options(c, past)
	opts.Now = time.Now
	opts.Alerts = dispatch.New(nil, nil, alert.SavedState{Trackers: []alert.Tracker{tracker}, Outbox: []alert.Delivery{queued}}, settings, slog.Default())
	return web.New(opts), tracker.Alerts[0].ID
}

func asVisitor(v auth.Visitor, h http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { h.ServeHTTP(w, r.WithContext(auth.With(r.Context(), v))) })
}

func submit(t *testing.T, h http.Handler, path, body string, status int) *httptest.ResponseRecorder {
	t.Helper()
	request, response := httptest.NewRequest(http.MethodPost, path, strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded") // as curl -d does for JSON too
	h.ServeHTTP(response, request)
	if response.Code != status {
		t.Fatalf("%s with %.80s: status %d, want %d: %s", path, body, response.Code, status, response.Body)
	}
	return response
}

func TestASearchOfAlertsFindsWhatARowShows(t *testing.T) {
	h, _ := handlerWithAlert("orders")
	for _, typed := range []string{"slow+poll", "firing"} {
		get(t, h, alertsPage+"?q="+typed, http.StatusOK).wantNoText("No alert matches")
	}
	get(t, h, alertsPage+"?q=stalled", http.StatusOK).wantText("No alert matches")
}

func TestOperatingAlertsInTheBrowser(t *testing.T) {
	const name, finding = "<script>orders", "/clusters/shop/findings/open1"
	h, id := handlerWithAlert(name)
	get(t, h, alertsPage, http.StatusOK).wantText("1 alert is firing", name+" polls slowly.", "(queued)", "Not used yet")
	get(t, h, finding, http.StatusOK).wantText("Firing", "Acknowledge or silence")

	note := "&by=on-call&for=2h&why=" + url.QueryEscape("<b>restarting")
	if back := submit(t, h, alertsPage, "do=acknowledge&finding=open1&alert="+id+note, http.StatusSeeOther).Header().Get("Location"); back != finding {
		t.Errorf("redirected to %s", back)
	}
	get(t, h, finding, http.StatusOK).wantText("Acknowledged", "Acknowledged by on-call until", "<b>restarting")

	// A signed-in user's name overrides the form's.
	submit(t, asVisitor(auth.Visitor{Name: "lead", Role: auth.Operator}, h), alertsPage, "do=silence&alert="+id+note, http.StatusSeeOther)
	page := get(t, h, alertsPage, http.StatusOK)
	page.wantText("No alert is firing", "1 silenced.", "Silenced by lead until")
	var silence string
	for _, input := range find(page.root, "input") {
		if attr(input, "name") == "silence" {
			silence = attr(input, "value")
		}
	}
	submit(t, h, alertsPage, "do=end&silence="+silence, http.StatusSeeOther)
	submit(t, h, alertsPage, "do=test&channel=chat", http.StatusSeeOther)
	get(t, h, alertsPage, http.StatusOK).wantText("1 acknowledged.", "by an operator", "The channel chat is failing.", "no_service")

	for form, want := range map[string]string{
		"do=silence&groups=*&by=x&for=1h":         "Say why",
		"do=silence&groups=*&by=x&why=y&for=soon": "Say until when",
		"do=silence&team=nobody" + note:           "but must be left out",
		"do=acknowledge&alert=gone" + note:        "no such alert",
		"why=" + strings.Repeat("x", 100_000):     "too large",
	} {
		if got := submit(t, h, alertsPage, form, http.StatusBadRequest).Body.String(); !strings.Contains(got, want) {
			t.Errorf("%.40s does not say %q", form, want)
		}
	}

	viewer := asVisitor(auth.Visitor{Name: "guest", Role: auth.Viewer}, h)
	submit(t, viewer, alertsPage, "do=silence"+note, http.StatusForbidden)
	for _, control := range []string{"Acknowledge or silence", "Send a test", "Silence ahead"} {
		get(t, viewer, alertsPage, http.StatusOK).wantNoText(control)
	}
}

func TestAlertsWithNoChannelSayHowToAddOne(t *testing.T) {
	get(t, newHandler(shopCluster("orders")), alertsPage, http.StatusOK).wantText("No channel is set up", "routing_key_file")
}

func TestOperatingAlertsInTheAPI(t *testing.T) {
	const api = "/api/v1/clusters/shop"
	h, id := handlerWithAlert("bad\xff")
	read := func(path string) []byte {
		response := httptest.NewRecorder()
		h.ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil))
		return response.Body.Bytes()
	}
	contract, err := openapitest.Load(t.Context(), read("/api/v1/openapi.json"))
	if err != nil {
		t.Fatal(err)
	}
	check := func(method, path string, status int, body []byte, want string) {
		t.Helper()
		if err := contract.CheckMethod(method, api+path, status, body); err != nil || !strings.Contains(string(body), want) {
			t.Errorf("%s %s gave %s, want %s (%v)", method, path, body, want, err)
		}
	}
	post := func(path, body string, status int, want string) []byte {
		t.Helper()
		answer := submit(t, h, api+path, body, status).Body.Bytes()
		check(http.MethodPost, path, status, answer, want)
		return answer
	}

	note := `{"by": "job", "why": "a release", "until": "` + time.Now().Add(time.Hour).Format(time.RFC3339) + `"`
	post("/alerts/"+id+"/acknowledge", note+"}", http.StatusOK, `"state":"acknowledged"`)
	post("/alerts/"+id+"/unacknowledge", "", http.StatusOK, `"acknowledgement":null`)
	var silence struct{ ID string }
	if err := json.Unmarshal(post("/silences", note+`, "groups": "other, bad*"}`, http.StatusOK, `"active":true`), &silence); err != nil {
		t.Fatal(err)
	}
	check(http.MethodGet, "/alerts", http.StatusOK, read(api+"/alerts?state=silenced"), `"silence_id":"`+silence.ID)
	check(http.MethodGet, "/alerts", http.StatusOK, read(api+"/alerts?state=firing"), `"total":0`)
	post("/silences/"+silence.ID+"/end", "", http.StatusOK, `"active":false`)
	post("/channels/chat/test", "", http.StatusOK, `"outcome":"failed"`)
	for path, want := range map[string]string{"/silences": `"ended_by":"an operator"`, "/channels": `"failure":"no_service"`, "/messages": `"total":2`} {
		check(http.MethodGet, path, http.StatusOK, read(api+path), want)
	}

	// A program needs no confirmation, and may end each of two equal silences by its own id.
	if first, second := post("/silences", note+"}", http.StatusOK, `"groups":null`), post("/silences", note+"}", http.StatusOK, `"active":true`); string(first) == string(second) {
		t.Errorf("two requests made one silence: %s", first)
	}

	post("/silences", note+`, "group": "a"}`, http.StatusBadRequest, "unknown field")
	post("/silences", "", http.StatusBadRequest, "say who")
	post("/silences", `{"why": "`+strings.Repeat("x", 100_000), http.StatusRequestEntityTooLarge, "16 KiB")
	post("/alerts/gone/acknowledge", note+"}", http.StatusNotFound, "no such alert")
	post("/channels/other/test", "", http.StatusNotFound, "no such channel")
	submit(t, asVisitor(auth.Visitor{Role: auth.Viewer}, h), api+"/silences", note+"}", http.StatusForbidden)
}

func TestAcknowledgementsAndSilencesShowWhereverTheTroubleIsListed(t *testing.T) {
	h, id := handlerWithAlert("orders")
	const note = "&by=kim&for=2h&why=restarting"
	wantOnEveryPage := func(text string, shown bool) {
		t.Helper()
		for _, path := range []string{"", "/triage", "/group?name=orders", "/groups", "/heartbeats", "/topic?name=orders", "/findings/open1", "/alerts"} {
			if got := strings.Contains(textOf(get(t, h, root+path, http.StatusOK).root), text); got != shown {
				t.Errorf("%q is on %s: %t, want %t", text, root+path, got, shown)
			}
		}
	}
	submit(t, h, alertsPage, "do=acknowledge&alert="+id+note, http.StatusSeeOther)
	wantOnEveryPage("Acknowledged by kim", true)
	submit(t, h, alertsPage, "do=unacknowledge&alert="+id, http.StatusSeeOther)
	wantOnEveryPage("by kim", false)
	get(t, h, alertsPage, http.StatusOK).wantText("1 alert is firing")
	submit(t, h, alertsPage, "do=silence&groups=ord*"+note, http.StatusSeeOther)
	wantOnEveryPage("Silenced by kim", true)
}

func TestATeamSeesOnlySilencesThatMayCoverIt(t *testing.T) {
	for scope, shownToOps := range map[string]bool{sales: false, "groups=ord*": false, "alert=": false, "groups=*": true, "confirm=/": true} {
		h, id := withAlert(clusterWithTeams())
		if scope == "alert=" {
			scope += id
		}
		submit(t, h, alertsPage, "do=silence&by=kim&for=2h&why=restarting&"+scope, http.StatusSeeOther)
		for _, path := range []string{root, root + "/triage", alertsPage, "/api/v1" + root + "/silences"} {
			for team, want := range map[string]bool{"": true, sales: true, "team=ops": shownToOps} {
				if got := strings.Contains(get(t, h, path+"?"+team, http.StatusOK).Body.String(), "kim"); got != want {
					t.Errorf("a silence of %s is on %s?%s: %t, want %t", scope, path, team, got, want)
				}
			}
		}
	}
}

func TestTheSilenceFormPreviewsAndRefusesSlips(t *testing.T) {
	h, _ := handlerWithAlert("orders")
	const note = "&by=kim&for=8h&why=upgrading"
	for form, wants := range map[string][]string{
		"do=preview&groups=ord*,+nope":    {"This matches 1 open alert and 1 group:", "Silence “nope” anyway"},
		"do=silence&groups=orders,+nope":  {"No group matches “nope”.", `value="orders, nope"`},
		"do=silence&groups=,":             {"No group matches “,”."},
		"do=silence&groups=+":             {"tick the box to silence the whole cluster"},
		"do=silence&groups=&confirm=/old": {"tick the box to silence the whole cluster"},
	} {
		status := map[bool]int{true: http.StatusOK, false: http.StatusBadRequest}[strings.Contains(form, "preview")]
		page := submit(t, h, alertsPage, form+note, status).Body.String()
		for _, want := range append(wants, `value="upgrading"`, `value="8h" selected`) {
			if !strings.Contains(page, want) {
				t.Errorf("%s does not give %q", form, want)
			}
		}
	}
	get(t, h, alertsPage, http.StatusOK).wantNoText("upgrading")

	for range 2 {
		submit(t, h, alertsPage, "do=silence&confirm=/"+note, http.StatusSeeOther)
	}
	if rows := get(t, h, alertsPage+"?csv=silences-list", http.StatusOK).csvRows(); len(rows) != 2 || rows[1][0] != "The whole cluster" {
		t.Errorf("a double tap made %q", rows)
	}
}
