package api

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/auth"
	"github.com/rackpulse/rackpulse/web/internal/query"
)

type signature struct {
	By string `json:"by,omitempty" doc:"Who asks. In a session, it is whoever is signed in"`
}

func (s signature) name(ctx context.Context) string { return cmp.Or(auth.From(ctx).Name, s.By) }

func (s signature) nameOrRole(ctx context.Context) string { return cmp.Or(s.name(ctx), "an operator") }

type noteRequest struct {
	signature
	Why   string    `json:"why"`
	Until time.Time `json:"until" doc:"Within 90 days"`
}

func (n noteRequest) note(ctx context.Context) alert.Note {
	return alert.Note{By: n.name(ctx), Why: n.Why, Until: n.Until}
}

type silenceRequest struct {
	noteRequest
	AlertID string `json:"alert_id,omitempty" doc:"Covers this alert's subject, now and later"`
	Groups  string `json:"groups,omitempty" doc:"Covers the groups that match this pattern"`
	Team    string `json:"team,omitempty" doc:"Covers this team. With none of the three, the whole cluster is covered"`
}

func (a api) acknowledge(ctx context.Context, r request, body noteRequest) (alertEntry, error) {
	if err := a.Alerts.Acknowledge(r.cluster.Name, r.id, body.note(ctx)); err != nil {
		return alertEntry{}, alertError(err)
	}
	status := a.Alerts.Status(r.cluster.Name)
	one, err := status.Find(r.id)
	if err != nil {
		return alertEntry{}, alertError(err)
	}
	return r.newAlertEntry(&status.Tracker, one), nil
}

func (a api) silence(ctx context.Context, r request, body silenceRequest) (silence, error) {
	team, known := query.ChooseTeam(r.Whole, body.Team)
	if !known {
		return silence{}, badRequest("team must be %s, not %.80q", query.TeamChoices(r.Whole), body.Team)
	}
	s, err := a.Alerts.Silence(r.cluster.Name, alert.Silence{Note: body.note(ctx), Groups: body.Groups, Team: team}, body.AlertID)
	return newSilence(&s, r.now), alertError(err)
}

func (a api) endSilence(ctx context.Context, r request, body signature) (silence, error) {
	s, err := a.Alerts.EndSilence(r.cluster.Name, r.id, body.nameOrRole(ctx))
	return newSilence(&s, r.now), alertError(err)
}

func (a api) testChannel(ctx context.Context, r request, body signature) (message, error) {
	d, err := a.Alerts.Test(ctx, r.cluster.Name, r.id, body.nameOrRole(ctx))
	return newMessage(&d), alertError(err)
}

// alertError gives an alert.RequestError its HTTP status.
func alertError(err error) error {
	switch bad, ok := errors.AsType[*alert.RequestError](err); {
	case !ok:
		return err
	case bad.Missing:
		return notFound("%v", err)
	}
	return badRequest("%v", err)
}
