package web_test

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/query"
)

// clusterWithTeams gives the slow poller to "sales & more", and the healthy group to "ops".
func clusterWithTeams() (*insight.Cluster, *fakePast) {
	c, p := shopCluster("orders")
	c.Teams = attribution.Teams{
		{Name: "ops", Groups: []string{"steady", "gone-*"}},
		{Name: "sales & more", Groups: []string{"orders"}, Topics: []string{"orders"}, Clients: []string{"orders"}},
	}
	c.Feeds = nil // feeds belong to no team
	p.traffic.Routes[0].Team = "sales & more"
	p.findings = append(p.findings, insight.Finding{
		ID: "ended2", Title: "gone-away", Groups: []string{"gone-away"}, End: now, Diagnosis: insight.Diagnosis{Verdict: insight.Stalled},
	})
	p.events = append(p.events,
		insight.Event{ID: "e2", Kind: insight.BrokerChange, Summary: "A broker came."},
		insight.Event{ID: "e3", Kind: insight.TrafficJump, Topic: "orders", Summary: "Traffic tripled."},
		insight.Event{ID: "e4", Kind: insight.OffsetReset, Group: "gone-away", Topic: "orders", Summary: "It was reset."})
	return c, p
}

const sales = "team=sales+%26+more"

func TestATeamSeesOnlyItsOwn(t *testing.T) {
	h := newHandler(clusterWithTeams())
	for _, path := range []string{"", "/groups", "/heartbeats", "/polls", "/coordinators", "/batching", "/producers", "/topics", "/sources"} {
		get(t, h, root+path+"?"+sales, http.StatusOK).wantText("orders")
		get(t, h, root+path+"?"+sales, http.StatusOK).wantNoText(" steady")
	}
	for _, path := range []string{"", "/groups", "/heartbeats", "/polls", "/batching", "/producers", "/topics", "/sources"} {
		for _, a := range find(find(get(t, h, root+path+"?team=ops", http.StatusOK).root, "main")[0], ".name") {
			if textOf(a) == "orders" {
				t.Errorf("%s shows another team's item to ops", path)
			}
		}
	}
	get(t, h, root+"?"+sales, http.StatusOK).wantText("sales & more: 1 of 1 group needs attention", "$146 a month", "Lag of the worst groups")
	ops := get(t, h, root+"?team=+OPS", http.StatusOK)
	ops.wantText("ops: No group needs attention")
	ops.wantNoText("$146")
	ops.wantNoText("All groups")
	get(t, h, root+"/topics?team=ops", http.StatusOK).wantText("ops has no topics")
	get(t, h, root+"/group?name=orders&team=ops", http.StatusOK).wantText("Team sales & more")
	get(t, h, root+"/groups?team=nobody", http.StatusBadRequest).wantText("one of ops, sales & more, unattributed")
	get(t, newHandler(shopCluster("orders")), root+"/groups?team=ops", http.StatusBadRequest).wantText("no team is configured")
}

func TestThereIsNoPickerWithoutTeams(t *testing.T) {
	if strings.Contains(get(t, newHandler(shopCluster("orders")), root, http.StatusOK).Body.String(), "team-picker") {
		t.Error("there is a picker with no team to pick")
	}
}

func TestStoredHistoryFiltersByTeamAndKind(t *testing.T) {
	h := newHandler(clusterWithTeams())
	get(t, h, root+"/timeline?team=ops", http.StatusOK).wantText("2 changes recorded", "A broker came.", "It was reset.")
	get(t, h, root+"/timeline?"+sales, http.StatusOK).wantText("3 changes recorded", "A broker came.", "Traffic tripled.")
	get(t, h, get(t, h, root+"/timeline", http.StatusOK).link("Traffic jump"), http.StatusOK).wantText("1 change recorded", "Traffic tripled.")
	get(t, h, root+"/timeline?kind=odd", http.StatusBadRequest).wantText("one of rebalance")

	get(t, h, root+"/triage?team=ops", http.StatusOK).wantText("No finding is open", "gone-away", "2 groups")
	get(t, h, root+"/triage?"+sales, http.StatusOK).wantNoText("gone-away")
	stalled := get(t, h, root+"/triage?kind=stalled", http.StatusOK)
	stalled.wantText("gone-away")
	stalled.wantNoText("2 groups")
	get(t, h, root+"/findings/ended1/summary.md", http.StatusOK).wantText("- Team: `ops` - Team: `sales & more`")
}

func TestAFilterSaysWhenItIsTruncated(t *testing.T) {
	c, p := clusterWithTeams()
	p.events = nil
	for i := range query.FilterDepth + 1 {
		p.events = append(p.events, insight.Event{ID: strconv.Itoa(i), Group: []string{"steady", "orders"}[i%2]})
	}
	get(t, newHandler(c, p), root+"/timeline?team=ops&page=2", http.StatusOK).wantText("At least 5,000 changes", "51–100 of 5,000", "only the newest 10,000")
	get(t, newHandler(c, p), "/api/v1"+root+"/events?team=ops&offset=4999", http.StatusOK).wantText(`"total":5000`, `"truncated":true`, `"id":"9998"`)
}

func TestTeamsAreListedWorstFirst(t *testing.T) {
	c, p := clusterWithTeams()
	c.Groups = append([]insight.Group{{Name: "gone-dark", Kind: cluster.KindClassic, Diagnosis: insight.Diagnosis{Verdict: insight.Unknown}}}, c.Groups...)
	d := get(t, newHandler(c, p), root+"/teams", http.StatusOK)
	d.wantText("1 of 2 teams needs attention", "1 group with no verdict", "≥ 7")
	if got := d.firstColumn(); !slices.Equal(got, []string{"sales & more", "ops", "unattributed"}) {
		t.Errorf("the order is %q", got)
	}
	get(t, newHandler(c, p), d.link("sales"), http.StatusOK).wantText("sales & more: 1 of 1 group")
	get(t, newHandler(shopCluster("orders")), root+"/teams", http.StatusOK).wantText("No team is configured")
}

func TestTheAPIFiltersByTeam(t *testing.T) {
	c, p := clusterWithTeams()
	c.Producers = append(c.Producers, cluster.Client{ID: "stray"})
	h := newHandler(c, p)
	for path, want := range map[string]string{
		"/groups?team=ops":                 `"total":1,"limit":100,"offset":0,"groups":[{"name":"steady"`,
		"/groups?" + sales:                 `"team":"sales \u0026 more"`,
		"/topics?team=ops":                 `"total":0`,
		"/batching?team=ops":               `"total":0`,
		"/findings?team=ops":               `"total":0`,
		"/findings?state=all&" + sales:     `"total":1`,
		"/findings?state=all&kind=stalled": `"teams":["ops"]`,
		"/events?team=ops":                 `"total":2`,
		"/producers?team=unattributed":     `"total":1,"limit":100,"offset":0,"producers":[{"client_id":"stray"`,
		"/unmatched?team=ops":              `"total":0`,
		"/coverage?team=ops":               `"member_count":1`,
		"/teams":                           `"severity":"warning","group_count":1,"troubled_group_count":1`,
	} {
		get(t, h, "/api/v1"+root+path, http.StatusOK).wantText(want)
	}
	get(t, h, "/api/v1"+root+"/groups?team=nobody", http.StatusBadRequest).wantText("but must be one of ops")
}
