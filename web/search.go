package web

import (
	"strings"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

// maxPastMatches is how many past memberships a search reads of each cluster.
const maxPastMatches = 200

// search covers every team of every cluster that the visitor may see, and the members of the
// last week. With nothing typed, it lists the page's own cluster.
func (s *server) search(r *request) (ui.Page, error) {
	typed := strings.TrimSpace(r.URL.Query().Get("q"))
	var searched []view.Searched
	var unseen []string
	for _, c := range s.Present.Clusters() {
		if typed == "" && c.Name != r.ClusterName() {
			continue
		}
		if c.At.IsZero() {
			unseen = append(unseen, c.Name)
		}
		one := view.Searched{Scope: r.OfCluster(c)}
		if typed != "" {
			var err error
			one.Past, _, err = s.Past.PastMemberships(r.context(), history.MembershipQuery{
				Cluster: c.Name, Search: typed,
				Range: history.Range{From: r.Now.Add(-query.LastWeek.Length), To: r.Now}, Page: history.Page{Limit: maxPastMatches},
			})
			s.checkHistory(r, err)
		}
		searched = append(searched, one)
	}

	t := view.SearchTable(r.Scope, searched)
	answer := summary.Answer{Text: "Find anything by its name", Detail: "Type all or part of the name of a service, group, topic, client, host, pod, node, broker or team."}
	if t.Search != "" {
		answer.Text = human.Count(t.Total, "result") + " for “" + t.Search + "”"
	}
	if len(searched) > 1 {
		answer.Text += " in " + human.Count(len(searched), "cluster")
	}
	if len(unseen) > 0 {
		answer.Detail = "Nothing has been collected yet from " + strings.Join(unseen, ", ") + ", so only past members are found there."
	}
	return ui.Page{Section: ui.Search, Answer: answer, Body: ui.Table("Results", "", t)}, nil
}
