package channel_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/alert/alerttest"
	"github.com/rackpulse/rackpulse/internal/alert/channel"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/send"
	"github.com/rackpulse/rackpulse/internal/send/sendtest"
)

const (
	base      = "https://rackpulse.example.com/kafka"
	finding   = base + "/clusters/prod/findings/f1"
	manualURL = base + "/clusters/prod/manual/verdicts.md#stalled"
)

var hostileNames = []string{"<!channel> *bold* :smile:", "x\r\nBcc: x@example.com", "bad\xff", strings.Repeat("&", 30_000), strings.Repeat("🙂", 9000)}

func manyNames() (names []string) {
	for i := range 500 {
		names = append(names, fmt.Sprint(i, hostileNames[i%len(hostileNames)][:min(len(hostileNames[i%len(hostileNames)]), 2000)]))
	}
	return names
}

// stallAndRecover returns the notices that a channel gets when groups stall, and when they recover.
func stallAndRecover(service alert.Service, names ...string) (fired, resolved []alert.Notice) {
	policy := &alert.Policy{Channels: []alert.Channel{{Name: "ops", Service: service}}}
	var groups []insight.Group
	for _, name := range names {
		groups = append(groups, alerttest.Stalled(name))
	}
	tracker, end := &alert.Tracker{Cluster: "prod"}, time.Now()
	start := end.Add(-20 * time.Minute)
	return tracker.Step(policy, alerttest.Cluster(start, groups...), start), tracker.Step(policy, alerttest.Cluster(end, alerttest.Well(groups...)...), end)
}

func wantContains(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%.2000s", want, text)
		}
	}
}

func sendToSlack(t *testing.T, notices []alert.Notice) (plain, marked string) {
	t.Helper()
	return sendtest.Slack(t, func(webhook string) error {
		return (&channel.Slack{Webhook: send.Endpoint{URL: webhook}, BaseURL: base}).Send(t.Context(), notices)
	})
}

func TestSlack(t *testing.T) {
	fired, resolved := stallAndRecover(alert.Slack, "billing")
	plain, marked := sendToSlack(t, fired)
	wantContains(t, plain, "Critical: billing, stalled (prod)", "The group billing is stalled.", "billing has a backlog. (measured)", "max.poll.records=100", "Team: Payments.")
	wantContains(t, marked, "<"+finding+"|")

	plain, marked = sendToSlack(t, resolved)
	wantContains(t, plain+marked, "Resolved: billing (prod)", "The trouble (stalled) lasted 20 min.", finding)

	fired, _ = stallAndRecover(alert.Slack, manyNames()...)
	plain, marked = sendToSlack(t, fired)
	wantContains(t, plain+marked, "500 alerts firing (prod)", "<"+base+"/clusters/prod/alerts|And 490 more>")
}

func TestNamesInSlackArePlainText(t *testing.T) {
	for _, name := range hostileNames {
		fired, _ := stallAndRecover(alert.Slack, name)
		if plain, marked := sendToSlack(t, fired); strings.ContainsAny(plain, "<>\r") || marked != "*What to do*\n<"+finding+"|Open in Rackpulse>\n<"+manualURL+"|What this means>\n" {
			t.Errorf("plain:\n%s\nmarked:\n%s", plain, marked)
		}
	}
}

func TestMail(t *testing.T) {
	mailer, received := sendtest.SMTP(t, false)
	mail := func(notices []alert.Notice) string {
		if err := (&channel.Mail{Mailer: mailer, To: []string{"ops@example.com"}, BaseURL: base}).Send(t.Context(), notices); err != nil {
			t.Fatal(err)
		}
		envelope := <-received
		subject, parts := envelope.Parse(t)
		if strings.Contains(string(envelope.Data), "\nBcc") || !slices.Equal(envelope.To, []string{"ops@example.com"}) {
			t.Errorf("went to %q as:\n%s", envelope.To, envelope.Data)
		}
		return "Subject: " + subject + "\n" + parts["text/plain"]
	}
	fired, resolved := stallAndRecover(alert.Mail, "заказы")
	wantContains(t, mail(fired), "Subject: Critical: заказы, stalled (prod)\n", "- заказы has a backlog. (measured)", "- Take a thread dump.", finding, "What this means: "+manualURL)
	wantContains(t, mail(resolved), "Subject: Resolved: заказы (prod)\n", finding)
	fired, _ = stallAndRecover(alert.Mail, hostileNames[1])
	wantContains(t, mail(fired), `Subject: Critical: x\u000d\u000aBcc`)
	fired, _ = stallAndRecover(alert.Mail, manyNames()...)
	wantContains(t, mail(fired), "Subject: Critical: 500 alerts firing (prod)\n", "And 450 more: "+base+"/clusters/prod/alerts")
}

func TestMessageIDChangesWithSeverityButNotOnARepeat(t *testing.T) {
	mailer, received := sendtest.SMTP(t, false)
	fired, _ := stallAndRecover(alert.Mail, "billing")
	ids := map[string]bool{}
	for _, severity := range []insight.Severity{insight.Warning, insight.Warning, insight.Critical} {
		fired[0].Severity = severity
		if err := (&channel.Mail{Mailer: mailer, To: []string{"ops@example.com"}}).Send(t.Context(), fired); err != nil {
			t.Fatal(err)
		}
		ids[regexp.MustCompile(`(?i)Message-ID:\s+\S+`).FindString(string((<-received).Data))] = true
	}
	if len(ids) != 2 {
		t.Errorf("the ids are %v", ids)
	}
}

// posted returns the one request that post makes.
func posted(t *testing.T, post func(url string) error) (header http.Header, body []byte) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header = r.Header
		body, _ = io.ReadAll(r.Body)
		w.WriteHeader(http.StatusAccepted)
	}))
	err := post(server.URL)
	server.Close()
	if err != nil {
		t.Fatal(err)
	}
	return header, body
}

type event struct {
	RoutingKey string `json:"routing_key"`
	Action     string `json:"event_action"`
	DedupKey   string `json:"dedup_key"`
	Payload    struct {
		Summary, Source, Severity string
		Timestamp                 time.Time
		Details                   json.RawMessage `json:"custom_details"`
	}
	Links []struct{ Href string }
}

// sendToPagerDuty returns the posted event, after checking it against the documented rules of the
// Events API v2.
func sendToPagerDuty(t *testing.T, notices ...alert.Notice) (e event) {
	t.Helper()
	key := strings.Repeat("k", 32)
	_, body := posted(t, func(url string) error {
		return (&channel.PagerDuty{API: send.Endpoint{URL: url}, RoutingKey: key, BaseURL: base}).Send(t.Context(), notices)
	})
	valid := json.Unmarshal(body, &e) == nil && len(body) <= 512_000 && e.RoutingKey == key && e.DedupKey != "" && len(e.DedupKey) <= 255
	if p := e.Payload; e.Action == "trigger" {
		valid = valid && p.Summary != "" && len(p.Summary) <= 1024 && p.Source != "" && slices.Contains([]string{"critical", "error", "warning", "info"}, p.Severity)
	} else {
		valid = valid && (e.Action == "acknowledge" || e.Action == "resolve")
	}
	if !valid {
		t.Fatalf("PagerDuty would refuse %.2000s", body)
	}
	return e
}

func TestPagerDuty(t *testing.T) {
	fired, resolved := stallAndRecover(alert.PagerDuty, "billing")
	trigger := sendToPagerDuty(t, fired...)
	wantContains(t, fmt.Sprintf("%s %s %s %s", trigger.Action, trigger.Payload.Severity, trigger.Payload.Summary, trigger.Payload.Details)+trigger.Links[0].Href,
		"trigger critical Critical: billing, stalled (prod). The group billing is stalled.", "max.poll.records=100", finding)
	if resolve := sendToPagerDuty(t, resolved...); resolve.Action != "resolve" || resolve.DedupKey != trigger.DedupKey {
		t.Errorf("%+v does not resolve %s", resolve, trigger.DedupKey)
	}
	fired[0].State = alert.Acknowledged
	wantContains(t, sendToPagerDuty(t, fired...).Action, "acknowledge")
	wantContains(t, sendToPagerDuty(t, alert.TestNotice("prod", "ops", "on-call", time.Now())).Payload.Summary, "Test message", "by on-call")

	for _, name := range hostileNames {
		fired, _ = stallAndRecover(alert.PagerDuty, name)
		sendToPagerDuty(t, fired...)
	}
	fired, resolved = stallAndRecover(alert.PagerDuty, manyNames()...)
	storm := sendToPagerDuty(t, fired...)
	wantContains(t, storm.Payload.Summary+string(storm.Payload.Details), "500 alerts firing", "And 450 more")
	if len(resolved) != 1 || sendToPagerDuty(t, resolved...).DedupKey != storm.DedupKey {
		t.Errorf("the storm ends with %d events", len(resolved))
	}
}

func TestPagerDutysReasonIsShownWithoutTheRoutingKey(t *testing.T) {
	key := strings.Repeat("k", 32)
	for body, want := range map[string]string{
		"Invalid routing key": ": Invalid routing key",
		`{"message": "Bad", "errors": ["` + key + ` is unknown", "a\nb"]}`: `: Bad ([secret] is unknown; a\u000ab)`,
		`{"message": "` + strings.Repeat("x", 495) + key + `"}`:            ": " + strings.Repeat("x", 495) + "[sec…",
		`{"errors": 7}`: "",
		"<p>" + key:     "",
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, body, http.StatusBadRequest) }))
		t.Cleanup(server.Close)
		err := (&channel.PagerDuty{API: send.Endpoint{URL: server.URL}, RoutingKey: key}).Send(t.Context(), []alert.Notice{alert.TestNotice("prod", "ops", "on-call", time.Now())})
		if fmt.Sprint(err) != "the service answered 400 Bad Request"+want {
			t.Errorf("%s gave %v", body, err)
		}
	}
}

func TestOnlyAFindingLinksToTheManual(t *testing.T) {
	fired, _ := stallAndRecover(alert.PagerDuty, "billing")
	for want, n := range map[int]alert.Notice{1: fired[0], 0: alert.TestNotice("prod", "ops", "on-call", time.Now())} {
		if links := sendToPagerDuty(t, n).Links[1:]; len(links) != want || want == 1 && links[0].Href != manualURL {
			t.Errorf("%s: PagerDuty's further links are %v", n.Kind, links)
		}
		_, body := posted(t, func(url string) error {
			return (&channel.Alertmanager{API: send.Endpoint{URL: url}, BaseURL: base}).Send(t.Context(), []alert.Notice{n})
		})
		if strings.Count(string(body), "runbook_url") != want || strings.Count(string(body), manualURL) != want {
			t.Errorf("Alertmanager got %s", body)
		}
	}
}

func TestWebhook(t *testing.T) {
	fired, resolved := stallAndRecover(alert.Webhook, "billing")
	header, body := posted(t, func(url string) error {
		return (&channel.Webhook{Endpoint: send.Endpoint{URL: url, Token: "t0ken"}, BaseURL: base}).Send(t.Context(), slices.Concat(fired, resolved))
	})
	stamp := func(t time.Time) string { return `"` + t.UTC().Format(time.RFC3339Nano) + `"` }
	item := func(state, text, ended string) string {
		return `{"id":"` + fired[0].AlertID + `","state":"` + state + `","test":false,"cluster":"prod","title":"billing","kind":"stalled","severity":"critical",` +
			text + `,"teams":["Payments"],"groups":["billing"],"group_count":1,` +
			`"since":` + stamp(fired[0].At) + `,"ended_at":` + ended + `,"url":"` + finding + `","manual_url":"` + manualURL + `"}`
	}
	const trouble = `"summary":"The group billing is stalled.","facts":[{"text":"billing has a backlog.","evidence":"measured"}],"advice":["Take a thread dump. max.poll.records=100"]`
	const recovery = `"summary":"The group has recovered. The group billing is healthy.","facts":[],"advice":[]`
	want := `{"version":1,"text":"Resolved: billing (prod)","alerts":[` + item("firing", trouble, "null") + "," + item("resolved", recovery, stamp(resolved[0].At)) + "]}"
	if string(body) != want || header.Get("Authorization") != "Bearer t0ken" || header.Get("Content-Type") != "application/json" {
		t.Errorf("got %v\n%s\nwant\n%s", header, body, want)
	}
}

func TestAResolutionSaysWhatIsTrueNowOnEveryChannel(t *testing.T) {
	_, resolved := stallAndRecover(alert.Webhook, "billing")
	plain, marked := sendToSlack(t, resolved)
	mailer, received := sendtest.SMTP(t, false)
	if err := (&channel.Mail{Mailer: mailer, To: []string{"ops@example.com"}}).Send(t.Context(), resolved); err != nil {
		t.Fatal(err)
	}
	_, mail := (<-received).Parse(t)
	_, webhook := posted(t, func(url string) error {
		return (&channel.Webhook{Endpoint: send.Endpoint{URL: url}}).Send(t.Context(), resolved)
	})
	_, alertmanager := posted(t, func(url string) error {
		return (&channel.Alertmanager{API: send.Endpoint{URL: url}}).Send(t.Context(), resolved)
	})
	for _, text := range []string{plain + marked, mail["text/plain"], string(webhook), string(alertmanager)} {
		wantContains(t, text, "The group has recovered. The group billing is healthy.")
		if trouble := regexp.MustCompile(`is stalled|has a backlog|thread dump`).FindString(text); trouble != "" {
			t.Errorf("%q is in:\n%s", trouble, text)
		}
	}
}

func TestADigestsTitle(t *testing.T) {
	notices := func(count, firingInAll int, n alert.Notice) []alert.Notice {
		n.Cluster, n.FiringInCluster, n.Path = "prod", firingInAll, "/"
		return slices.Repeat([]alert.Notice{n}, count)
	}
	warning := alert.Notice{State: alert.Firing, Content: alert.Content{Title: "billing", Cause: insight.GroupCause, Severity: insight.Warning}}
	critical, escalated, resolved := warning, warning, warning
	critical.Severity, escalated.Severity, escalated.Escalated, resolved.State = insight.Critical, insight.Critical, true, alert.Resolved
	lostSight := alert.Notice{State: alert.Firing, Content: alert.Content{Title: "Cluster prod", Kind: alert.LostSight, Severity: insight.Critical}}
	for want, digest := range map[string][]alert.Notice{
		"2,000 alerts firing (prod)":                          notices(2000, 2000, warning),
		"300 new alerts firing, 2,000 firing in total (prod)": notices(300, 2000, warning),
		"2,000 alerts now critical (prod)":                    notices(2000, 2000, escalated),
		"5 alerts resolved, 20 firing in total (prod)":        notices(5, 20, resolved),

		"Critical: Cluster prod, cannot be read (prod)": slices.Concat(notices(20, 21, critical), notices(1, 21, lostSight)), // listed, though it came last
		"21 alerts firing, 1 of them critical (prod)":   slices.Concat(notices(20, 21, warning), notices(1, 21, critical)),
	} {
		plain, _ := sendToSlack(t, digest)
		wantContains(t, plain, want)
	}
}
