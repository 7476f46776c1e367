package web_test

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/link"
	"github.com/rackpulse/rackpulse/web"
)

func TestSearch(t *testing.T) {
	c, p := shopCluster("orders")
	c.Group("steady").Members = []insight.Member{{Name: "worker-1", ClientID: "Till-7", Host: "10.0.0.9"}}
	h := newHandler(c, p)
	for typed, want := range map[string][]string{
		"+STEADY+": {link.Group("shop", "steady"), link.Group("shop", "steady")}, // the group, and its member
		"10.0.0.9": {link.Group("shop", "steady")},
		"till-":    {link.Group("shop", "steady")},
		"nothing":  nil,
		"rder": {
			link.Group("shop", "orders"), link.Topic("shop", "orders"), link.Group("shop", "orders"),
			link.Producer("shop", "orders", "orders"), root + "/sources", root + "/brokers", link.Group("shop", "orders"),
		},
	} {
		var got []string
		for _, name := range find(get(t, h, root+"/search?q="+typed, http.StatusOK).root, ".name") {
			got = append(got, attr(name, "href"))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q found %q, want %q", typed, got, want)
		}
	}
}

func TestSearchFindsMembersThatCannotBeDescribed(t *testing.T) {
	c, p := shopCluster("orders")
	g := c.Group("steady")
	g.Members, g.LastMembers = nil, g.Members
	get(t, newHandler(c, p), root+"/search?q=10.0.0.1", http.StatusOK).wantText("1 result", "when last seen", "in steady")
}

func TestSearchNamesATeamOnlyForWhatHasOne(t *testing.T) {
	h := newHandler(clusterWithTeams())
	for typed, want := range map[string][]string{"steady": {"ops", "ops"}, "broker": nil, "ops": {"ops", "ops"}} {
		var got []string
		for _, team := range find(get(t, h, root+"/search?q="+typed, http.StatusOK).root, ".team") {
			got = append(got, textOf(team))
		}
		if !slices.Equal(got, want) {
			t.Errorf("the results for %q have the teams %q, want %q", typed, got, want)
		}
	}
}

func TestSearchCrossesClusters(t *testing.T) {
	east, west := smallCluster("east"), smallCluster("west")
	opts := options(east, &fakePast{})
	opts.Present = fakePresent{east, west}
	h := web.New(opts)
	if action := attr(find(get(t, h, "/", http.StatusOK).root, ".search-box")[0], "action"); action != "/search" {
		t.Errorf("the search box of All clusters leads to %s", action)
	}
	for path, first := range map[string]string{"/search": "east", "/clusters/west/search": "west"} {
		d := get(t, h, path+"?q=steady", http.StatusOK)
		d.wantText("4 results for “steady” in 2 clusters")
		if got := d.link("steady"); got != link.Group(first, "steady") {
			t.Errorf("%s begins with %s", path, got)
		}
	}
}

func TestTriageFindsAVerdictTeamOrHost(t *testing.T) {
	c, p := shopCluster("orders")
	c.Teams, c.Findings[0].Host = attribution.Teams{{Name: "Checkout", Groups: []string{"orders"}}}, "10.1.2.3"
	p.findings = nil
	h := newHandler(c, p)
	for _, typed := range []string{"Slow+poll", "slow-poll", "checkout", "10.1.2.3"} {
		get(t, h, root+"/triage?q="+typed, http.StatusOK).wantText("orders polls slowly.")
	}
	get(t, h, root+"/triage?q=stalled", http.StatusOK).wantText("No finding matches")
}

// findsNothing is a store in which no search matches.
type findsNothing struct{ *fakePast }

func (p findsNothing) Findings(ctx context.Context, q history.FindingQuery) ([]insight.Finding, int, error) {
	if q.Search != "" {
		return nil, 0, nil
	}
	return p.fakePast.Findings(ctx, q)
}

func TestTriageFindsTheEndedFindingsOfATeam(t *testing.T) {
	c, p := shopCluster("orders")
	c.Teams, c.Findings = attribution.Teams{{Name: "Checkout", Groups: []string{"orders"}}, {Name: "ads"}}, nil
	opts := options(c, p)
	opts.Past = findsNothing{p}
	get(t, web.New(opts), root+"/triage?ended-q=checkout", http.StatusOK).wantText("orders polls slowly.")
	get(t, web.New(opts), root+"/triage?ended-q=ads", http.StatusOK).wantText("No finding matches")
}

func TestSearchListsEndedPodsLast(t *testing.T) {
	c, p := clusterWithServices("orders")
	p.members = nil
	for _, pod := range c.Kubernetes[0].Pods {
		if pod.Name == "billing-7d9f" { // the first by name
			pod.Ended = now.Add(-time.Minute)
		}
	}
	rows := find(find(get(t, newHandler(c, p), root+"/search?q=billing", http.StatusOK).root, "tbody")[0], "tr")
	ended := func(row *html.Node) bool { return strings.Contains(textOf(row), "Pod, ended") }
	if first := slices.IndexFunc(rows, ended); first < 2 || slices.ContainsFunc(rows[first:], func(row *html.Node) bool { return !ended(row) }) {
		t.Errorf("the first ended pod is row %d of %d, and others follow it", first, len(rows))
	}
}
