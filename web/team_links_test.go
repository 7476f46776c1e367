package web_test

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/web"
	"github.com/rackpulse/rackpulse/web/internal/query"
)

// destinations returns where each link and form of a page leads, as a browser would work it out.
// It leaves out the team picker and links to a team, whose purpose is to change the team.
func destinations(d *document, page *url.URL) (found []*url.URL) {
	for n := range d.root.Descendants() {
		if n.Data != "a" && n.Data != "form" || n.Type != html.ElementNode || attr(n, "class") == "team" || attr(n.Parent, "aria-label") == "Team" {
			continue
		}
		target, err := page.Parse(attr(n, "href") + attr(n, "action"))
		if err != nil {
			d.t.Fatal(err)
		}
		if n.Data == "form" && attr(n, "method") != "post" {
			fields := url.Values{}
			for _, input := range find(n, "input") {
				fields.Add(attr(input, "name"), attr(input, "value"))
			}
			target.RawQuery = fields.Encode()
		}
		if target.Host == "" {
			found = append(found, target)
		}
	}
	return found
}

func TestEveryLinkAndFormKeepsTheTeam(t *testing.T) {
	t.Parallel()
	const team = "sales & more"
	opts := fullOptions(t, "orders")
	clusters := opts.Present.Clusters()
	clusters[0].Teams = append(clusters[0].Teams, attribution.Team{Name: team, Groups: []string{"orders"}, Topics: []string{"orders"}, Clients: []string{"orders"}})
	clusters[1].Teams = clusters[0].Teams
	h := web.New(opts)

	seen := map[string]bool{}
	for queue := []*url.URL{{Path: root, RawQuery: sales}}; len(queue) > 0; queue = queue[1:] {
		page := queue[0]
		if seen[page.Path] || strings.Contains(page.Path, "/manual/") && !strings.HasSuffix(page.Path, "/for-teams.md") {
			continue
		}
		seen[page.Path] = true
		d := get(t, h, page.RequestURI(), http.StatusOK)
		for _, target := range destinations(d, page) {
			if target.Query().Has(query.Carried) {
				target, _ = url.Parse(get(t, h, target.RequestURI(), http.StatusSeeOther).Header().Get("Location"))
			}
			if target.Path == "/sign-in" {
				target, _ = url.Parse(target.Query().Get("next"))
			}
			listsTeams := strings.HasSuffix(page.Path, "/teams") || strings.HasSuffix(page.Path, "/search")
			switch chosen := target.Query().Get("team"); {
			case target.Path == "/" || strings.HasSuffix(target.Path, "/summary.md"): // these are the same for every team
			case chosen == team && (target.Query().Has("revision") || strings.HasSuffix(target.Path, "/latest")): // no issued week has this team
			case chosen == team:
				queue = append(queue, target)
			case chosen == "" || !listsTeams:
				t.Errorf("%s leads to %s", page.Path, target)
			}
		}
	}
	for _, path := range []string{"/search", "/reports/range", "/reports/so-far", "/batching/topic", "/findings/open1", "/manual/for-teams.md"} {
		if !seen[root+path] {
			t.Errorf("the crawl missed %s among %q", path, slices.Sorted(maps.Keys(seen)))
		}
	}
}

func TestTheStartPageKeepsTheTeamOfTheOnlyCluster(t *testing.T) {
	h := newHandler(clusterWithTeams())
	brand := attr(find(get(t, h, root+"/groups?"+sales, http.StatusOK).root, ".brand")[0], "href")
	get(t, h, brand, http.StatusFound).wantRedirect(root + "?" + sales)
}

func TestTheClusterMenuDropsATeamThatTheClusterLacks(t *testing.T) {
	east, west := smallCluster("east"), smallCluster("west")
	east.Teams = attribution.Teams{{Name: "ops"}}
	links := find(find(get(t, handlerOfClusters(east, west), "/clusters/east/groups?team=ops", http.StatusOK).root, ".picker")[0], "a")
	if got := attr(links[2], "href"); got != "/clusters/west/groups" {
		t.Errorf("the menu leads to %s", got)
	}
}
