package web_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/link"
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
