package api

import (
	"cmp"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/auth"
	"github.com/rackpulse/rackpulse/web/internal/query"
)

// signature is the part of a request's body that says who sent it.
type signature struct {
	By string `json:"by,omitempty" doc:"Who asks. In a session, it is whoever is signed in"`
}

func (s signature) name(r request) string { return cmp.Or(auth.From(r.http.Context()).Name, s.By) }

func (s signature) nameOrRole(r request) string { return cmp.Or(s.name(r), "an operator") }

type noteRequest struct {
	signature
	Why   string    `json:"why"`
	Until time.Time `json:"until" doc:"Within 90 days"`
}

func (n noteRequest) note(r request) alert.Note {
	return alert.Note{By: n.name(r), Why: n.Why, Until: n.Until}
}

type silenceRequest struct {
	noteRequest
	AlertID string `json:"alert_id,omitempty" doc:"Covers this alert's subject, now and later"`
	Groups  string `json:"groups,omitempty" doc:"Covers the groups that match this pattern"`
	Team    string `json:"team,omitempty" doc:"Covers this team. With none of the three, the whole cluster is covered"`
}

func (r request) acknowledge(body noteRequest) (alertEntry, error) {
	if err := r.Alerts.Acknowledge(r.cluster.Name, r.id, body.note(r)); err != nil {
		return alertEntry{}, err
	}
	status := r.Alerts.Status(r.cluster.Name)
	one, err := status.Find(r.id)
	if err != nil {
		return alertEntry{}, err
	}
	return r.newAlertEntry(&status.Tracker, one), nil
}

func (r request) silence(body silenceRequest) (silence, error) {
	team, err := query.ChooseTeam(r.Whole, body.Team)
	if err != nil {
		return silence{}, err
	}
	s, err := r.Alerts.Silence(r.cluster.Name, alert.Silence{Note: body.note(r), Groups: body.Groups, Team: team}, body.AlertID)
	return newSilence(&s, r.now), err
}

func (r request) endSilence(body signature) (silence, error) {
	s, err := r.Alerts.EndSilence(r.cluster.Name, r.id, body.nameOrRole(r))
	return newSilence(&s, r.now), err
}

func (r request) testChannel(body signature) (message, error) {
	d, err := r.Alerts.Test(r.http.Context(), r.cluster.Name, r.id, body.nameOrRole(r))
	return newMessage(&d), err
}
