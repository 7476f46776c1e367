package web

import (
	"time"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

func (s *server) alerts(r *request) (ui.Page, error) {
	a := s.alertsView(r)
	for _, one := range a.Visible(r.Now) {
		switch {
		case !one.Concerns(r.Team):
		case one.Open():
			a.Open = append(a.Open, one)
		default:
			a.Resolved = append(a.Resolved, one)
		}
	}
	return ui.Page{Answer: a.Answer(), Body: view.AlertsPage(a)}, nil
}

func (s *server) alertsView(r *request) *view.Alerts {
	return &view.Alerts{Status: s.Alerts.Status(r.Cluster.Name), Scope: r.Scope, Demo: s.Demo}
}

// marks returns a request's ui.Scope.Marks. It asks for each cluster's marks once, and only if a
// page shows them.
func (s *server) marks(now time.Time) func(cluster string) *alert.Marks {
	known := map[string]*alert.Marks{}
	return func(cluster string) *alert.Marks {
		if known[cluster] == nil {
			known[cluster] = s.Alerts.Marks(cluster, now)
		}
		return known[cluster]
	}
}

// groupAlert shows the alert of a group's open finding, or else what would silence one.
func (s *server) groupAlert(r *request, g *insight.Group) templ.Component {
	if f := r.Whole.Finding(g.FindingID); f != nil {
		return view.FindingAlert(s.alertsView(r), f)
	}
	return view.GroupMark(r.Scope, g)
}
