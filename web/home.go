package web

import (
	"cmp"
	"net/http"

	"github.com/rackpulse/rackpulse/internal/link"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

func (s *server) home(w http.ResponseWriter, req *http.Request) {
	clusters := s.Present.Clusters()
	if len(clusters) == 1 {
		redirect(w, req, link.Cluster(clusters[0].Name), http.StatusFound)
		return
	}
	s.page(func(r *request) (ui.Page, error) {
		summaries := summary.AllClusters(clusters, r.Now)
		clusterTable, clustersErr := view.ClusterTable(r.Scope).Apply(r.URL, summaries)
		findingTable, findingsErr := view.OpenFindingTable(r.Scope).Apply(r.URL, summary.ClusterFindings(summaries))
		return ui.Page{Answer: summary.Clusters(summaries), Body: view.ClustersPage(clusterTable, findingTable)}, cmp.Or(clustersErr, findingsErr)
	})(w, req)
}
