package web

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/auth"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

// handleAlertForm applies a form about alerts, and redirects to the finding or the Alerts page.
// It sends a form back, as it was typed, for a preview or with a mistake.
func (s *server) handleAlertForm(w http.ResponseWriter, req *http.Request) {
	const maxAlertFormBytes = 16 << 10
	req.Body = http.MaxBytesReader(w, req.Body, maxAlertFormBytes)
	if req.ParseForm() != nil {
		s.serveError(w, req, ui.Alerts, &alert.RequestError{Text: "the form is too large, or cannot be read"})
		return
	}
	posted := req.PostForm
	action := posted.Get("do")
	form := &view.NoteForm{
		Alert: posted.Get("alert"), Finding: posted.Get("finding"), By: posted.Get("by"), Why: posted.Get("why"), For: posted.Get("for"),
		Groups: strings.TrimSpace(posted.Get("groups")), Team: posted.Get("team"), Confirm: posted.Get("confirm"),
	}
	r := s.newRequest(req)
	_, err := inSection(ui.Alerts, func(r *request) (ui.Page, error) { return ui.Page{}, s.applyAlertForm(r, action, form) })(r)
	form.Mistake, _ = errors.AsType[*alert.RequestError](err)

	switch {
	case err == nil && action == "preview":
		s.serveNoteForm(w, req, form, http.StatusOK, summary.Answer{Text: "Preview of the silence", Detail: "Nothing has been silenced yet."})
	case form.Mistake != nil && (action == "acknowledge" || action == "silence"):
		s.serveNoteForm(w, req, form, http.StatusBadRequest, summary.Answer{Status: format.Notice, Text: "Nothing was changed", Detail: "Correct the mistake shown in the form, and send it again."})
	case err != nil:
		s.serveError(w, req, ui.Alerts, err)
	case form.Finding != "":
		http.Redirect(w, req, r.FindingLink(url.PathEscape(form.Finding)), http.StatusSeeOther)
	case action == "test":
		http.Redirect(w, req, r.SectionLink(ui.Alerts)+"#channels", http.StatusSeeOther)
	default:
		http.Redirect(w, req, r.SectionLink(ui.Alerts), http.StatusSeeOther)
	}
}

func (s *server) serveNoteForm(w http.ResponseWriter, req *http.Request, form *view.NoteForm, status int, answer summary.Answer) {
	s.page(inSection(ui.Alerts, func(r *request) (ui.Page, error) {
		return ui.Page{Status: status, Answer: answer, NoRefresh: true, Body: view.NoteFormPage(s.alertsView(r), form)}, nil
	}))(w, req)
}

func (s *server) applyAlertForm(r *request, action string, form *view.NoteForm) (err error) {
	cluster := r.Cluster.Name
	duration, _ := time.ParseDuration(form.For) // a bad value gives zero, which the dispatcher rejects
	note := alert.Note{By: cmp.Or(auth.From(r.context()).Name, form.By), Why: form.Why, Until: time.Now().Add(duration)}
	by := cmp.Or(note.By, "an operator")

	switch action {
	case "preview":
	case "acknowledge":
		err = s.Alerts.Acknowledge(cluster, form.Alert, note)
	case "unacknowledge":
		err = s.Alerts.Unacknowledge(cluster, form.Alert)
	case "silence":
		err = s.silence(r, form, note)
	case "end":
		_, err = s.Alerts.EndSilence(cluster, r.http.PostForm.Get("silence"), by)
	case "test":
		_, err = s.Alerts.Test(r.context(), cluster, r.http.PostForm.Get("channel"), by)
	default:
		err = &alert.RequestError{Text: "the form does not say what to do"}
	}
	return err
}

// silence makes the form's silence. One that covers the whole cluster, or names a group that does
// not exist, is probably a slip, and needs a confirmation.
func (s *server) silence(r *request, form *view.NoteForm, note alert.Note) error {
	team, err := query.ChooseTeam(r.Whole, form.Team)
	if err != nil {
		return &alert.RequestError{Field: "team", Text: "the " + err.Error()}
	}
	if form.Alert == "" && form.Confirm != form.Confirmation() {
		switch coverage := form.Coverage(s.alertsView(r)); {
		case coverage.WholeCluster:
			return &alert.RequestError{Field: "groups", Text: "enter groups or choose a team, or tick the box to silence the whole cluster"}
		case len(coverage.Unmatched) > 0:
			return &alert.RequestError{Field: "groups", Text: "no group matches “" + format.Name(coverage.Unmatched[0]) + "”. Correct it, or tick the box to silence it anyway"}
		}
	}
	return s.Alerts.SilenceOnce(r.Cluster.Name, alert.Silence{Note: note, Groups: form.Groups, Team: team}, form.Alert)
}
