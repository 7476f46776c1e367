package web

import (
	"cmp"
	"net/http"
	"net/url"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/auth"
	"github.com/rackpulse/rackpulse/web/internal/query"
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

// handleAlertForm applies a form from the alerts page or a finding's page, and redirects
// back to it.
func (s *server) handleAlertForm(w http.ResponseWriter, req *http.Request) {
	const maxAlertFormBytes = 16 << 10
	req.Body = http.MaxBytesReader(w, req.Body, maxAlertFormBytes)
	r := s.newRequest(req)
	var back string
	_, err := inSection(ui.Alerts, func(r *request) (_ ui.Page, err error) {
		back, err = s.applyAlertForm(r)
		return ui.Page{}, err
	})(r)
	if err != nil {
		s.serveError(w, req, ui.Alerts, err)
		return
	}
	http.Redirect(w, req, back, http.StatusSeeOther)
}

func (s *server) applyAlertForm(r *request) (back string, err error) {
	if err := r.http.ParseForm(); err != nil {
		return "", &alert.RequestError{Text: "the form is too large, or cannot be read"}
	}
	form, cluster := r.http.PostForm, r.Cluster.Name
	back = r.SectionLink(ui.Alerts)
	if form.Get("finding") != "" {
		back = r.FindingLink(url.PathEscape(form.Get("finding")))
	}
	duration, _ := time.ParseDuration(form.Get("for")) // a bad value gives zero, which the dispatcher rejects
	note := alert.Note{By: cmp.Or(auth.From(r.context()).Name, form.Get("by")), Why: form.Get("why"), Until: time.Now().Add(duration)}
	by := cmp.Or(note.By, "an operator")

	switch form.Get("do") {
	case "acknowledge":
		err = s.Alerts.Acknowledge(cluster, form.Get("alert"), note)
	case "silence":
		team, teamErr := query.ChooseTeam(r.Whole, form.Get("team"))
		if teamErr != nil {
			return "", &alert.RequestError{Text: "the " + teamErr.Error()}
		}
		_, err = s.Alerts.Silence(cluster, alert.Silence{Note: note, Groups: form.Get("groups"), Team: team}, form.Get("alert"))
	case "end":
		_, err = s.Alerts.EndSilence(cluster, form.Get("silence"), by)
	case "test":
		_, err = s.Alerts.Test(r.context(), cluster, form.Get("channel"), by)
		back += "#channels"
	default:
		err = &alert.RequestError{Text: "the form does not say what to do"}
	}
	return back, err
}
