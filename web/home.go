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
		standings := summary.AllClusters(clusters, r.Now)
		clusterTable, clustersErr := view.ClusterTable(r.Scope).Apply(r.URL, standings)
		findingTable, findingsErr := view.FleetFindingTable(r.Scope).Apply(r.URL, summary.ClusterFindings(standings))
		return ui.Page{Answer: summary.OfClusters(standings), Body: view.ClustersPage(clusterTable, findingTable)}, cmp.Or(clustersErr, findingsErr)
	})(w, req)
}
