package api

import (
	"cmp"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/alert/dispatch"
	"github.com/rackpulse/rackpulse/internal/auth"
	"github.com/rackpulse/rackpulse/web/internal/query"
)

var alertStates = []alert.State{alert.Pending, alert.Firing, alert.Acknowledged, alert.Silenced, alert.Recovering, alert.Resolved}

func alertRoutes() []route {
	alertID, silenceID, channel := pathParam("id", "The alert's id"), pathParam("id", "The silence's id"), pathParam("id", "The channel's name")
	return []route{
		get("/clusters/{cluster}/alerts", "Alerts: the open ones worst first, then those resolved in the last week", request.alerts,
			enumParam("state", "Keeps the alerts in this state", alertStates)),
		post("/clusters/{cluster}/alerts/{id}/acknowledge", "Acknowledges an alert, so that it goes to no further channel", request.acknowledge, alertID),
		post("/clusters/{cluster}/alerts/{id}/unacknowledge", "Takes back an alert's acknowledgement", request.unacknowledge, alertID),
		get("/clusters/{cluster}/silences", "Silences in force and of the last week, newest first", request.silences),
		post("/clusters/{cluster}/silences", "Creates a silence, which stops alerts from being sent", request.silence),
		post("/clusters/{cluster}/silences/{id}/end", "Ends a silence early", request.endSilence, silenceID),
		get("/clusters/{cluster}/channels", "The channels, with their routes and the result of the latest attempt", request.channels),
		post("/clusters/{cluster}/channels/{id}/test", "Sends a test message, and returns its outcome", request.testChannel, channel),
		get("/clusters/{cluster}/messages", "The outbox of alerts, newest first", request.messages),
	}
}

type alertsResponse struct {
	paging
	StoreFailure *string      `json:"store_failure" doc:"Why alerts cannot be saved. They are still sent"`
	Alerts       []alertEntry `json:"alerts"`
}

type alertEntry struct {
	ID              string      `json:"id"`
	State           alert.State `json:"state"`
	Title           string      `json:"title"`
	Kind            string      `json:"kind" doc:"A verdict, a shared cause, lost-sight or store-failing"`
	Severity        string      `json:"severity"`
	Summary         string      `json:"summary"`
	Teams           []string    `json:"teams"`
	Groups          []string    `json:"groups"`
	Since           time.Time   `json:"since"`
	FiredAt         *time.Time  `json:"fired_at"`
	EndedAt         *time.Time  `json:"ended_at" doc:"When the trouble ended"`
	ResolvedAt      *time.Time  `json:"resolved_at"`
	Resolution      *string     `json:"resolution" doc:"What was true when it resolved. The summary describes the trouble"`
	Waiting         *string     `json:"waiting" doc:"Why it has not fired yet"`
	Channels        []string    `json:"channels" doc:"The channels that it was queued for"`
	Acknowledgement *note       `json:"acknowledgement"`
	SilenceID       *string     `json:"silence_id"`
	FindingID       *string     `json:"finding_id"`
	URL             string      `json:"url"`
}

type note struct {
	By    string    `json:"by"`
	Why   string    `json:"why"`
	At    time.Time `json:"at"`
	Until time.Time `json:"until"`
}

func newNote(n *alert.Note) note { return note{n.By, n.Why, n.At.UTC(), n.Until.UTC()} }

func (r request) alerts() (alertsResponse, error) {
	status := r.Alerts.Status(r.cluster.Name)
	state := alert.State(r.query.Get("state"))
	shown := slices.DeleteFunc(status.Visible(r.now), func(a *alert.Alert) bool {
		return !a.Concerns(r.Team) || state != "" && status.State(a, r.now) != state
	})
	entries := mapPage(r, shown, func(a **alert.Alert) alertEntry { return r.newAlertEntry(&status.Tracker, *a) })
	return alertsResponse{r.paging(len(shown)), nullString(status.StoreFailure), entries}, nil
}

func (r request) newAlertEntry(tracker *alert.Tracker, a *alert.Alert) alertEntry {
	e := alertEntry{
		ID: a.ID, State: tracker.State(a, r.now), Title: a.Title, Kind: a.Kind, Severity: a.Severity.String(), Summary: a.Summary,
		Teams: nonNil(a.Teams), Groups: nonNil(a.Groups), Since: a.Since.UTC(),
		FiredAt: nullTime(a.Fired), EndedAt: nullTime(a.Ended), ResolvedAt: nullTime(a.Resolved), Resolution: nullString(a.Resolution), Waiting: nullString(a.Waiting),
		Channels: mapSlice(a.Notified, func(n *alert.Notified) string { return n.Channel }), FindingID: nullString(a.FindingID), URL: r.prefix + a.Path,
	}
	if a.Ack != nil {
		e.Acknowledgement = new(newNote(a.Ack))
	}
	if s := tracker.SilenceOf(a, r.now); s != nil && a.Open() {
		e.SilenceID = &s.ID
	}
	return e
}

type silencesResponse struct {
	paging
	Silences []silence `json:"silences"`
}

type silence struct {
	ID string `json:"id"`
	note
	Active  bool    `json:"active"`
	Title   *string `json:"title" doc:"The subject of the alert that it was made for"`
	Groups  *string `json:"groups" doc:"Patterns, separated by commas"`
	Team    *string `json:"team"`
	EndedBy *string `json:"ended_by"`
}

func newSilence(s *alert.Silence, now time.Time) silence {
	return silence{s.ID, newNote(&s.Note), s.EndedBy == "" && s.Active(now), nullString(s.Title), nullString(s.Groups), nullString(s.Team), nullString(s.EndedBy)}
}

func (r request) silences() (silencesResponse, error) {
	status := r.Alerts.Status(r.cluster.Name)
	all := slices.DeleteFunc(status.Silences, func(s alert.Silence) bool { return !s.Concerns(r.Whole, r.Team) })
	slices.Reverse(all)
	return silencesResponse{r.paging(len(all)), mapPage(r, all, func(s *alert.Silence) silence { return newSilence(s, r.now) })}, nil
}

type channelsResponse struct {
	paging
	Channels []channel `json:"channels"`
	DeadMan  *deadMan  `json:"dead_man"`
}

type channel struct {
	Name    string         `json:"name"`
	Type    alert.Service  `json:"type"`
	Routes  []channelRoute `json:"routes"`
	Queued  int            `json:"queued"`
	TriedAt *time.Time     `json:"tried_at"`
	Failure *string        `json:"failure" doc:"Why the latest attempt failed"`
}

type channelRoute struct {
	Teams    []string `json:"teams" doc:"Empty for all"`
	Severity string   `json:"severity" doc:"The lowest severity that is sent"`
}

type deadMan struct {
	EverySeconds float64    `json:"every_seconds"`
	TriedAt      *time.Time `json:"tried_at"`
	Failure      *string    `json:"failure"`
}

func (r request) channels() (channelsResponse, error) {
	status := r.Alerts.Status(r.cluster.Name)
	response := channelsResponse{paging: r.paging(len(status.Channels))}
	response.Channels = mapPage(r, status.Channels, func(c *dispatch.ChannelStatus) channel {
		routes := mapSlice(status.Policy.RoutesTo(c.Channel, r.cluster.Name), func(route *alert.Route) channelRoute {
			return channelRoute{nonNil(route.Teams), route.MinSeverity(c.Channel).String()}
		})
		return channel{c.Name, c.Service, routes, c.Queued, nullTime(c.Tried), nullString(c.Failure)}
	})
	if ping := status.DeadMan; ping != nil {
		response.DeadMan = &deadMan{ping.Every.Seconds(), nullTime(ping.Tried), nullString(ping.Failure)}
	}
	return response, nil
}

type messagesResponse struct {
	paging
	Messages []message `json:"messages"`
}

type message struct {
	AlertID   string        `json:"alert_id"`
	Title     string        `json:"title"`
	State     alert.State   `json:"state" doc:"What it reports: firing, acknowledged or resolved"`
	Test      bool          `json:"test"`
	Channel   string        `json:"channel"`
	Mailbox   *string       `json:"mailbox" doc:"Set on the copy for one recipient whose mail the server has deferred"`
	At        time.Time     `json:"at"`
	Outcome   alert.Outcome `json:"outcome" doc:"queued, sent, failed, or dropped because it was out of date"`
	Attempts  int           `json:"attempts"`
	TriedAt   *time.Time    `json:"tried_at"`
	NextTryAt *time.Time    `json:"next_try_at"`
	Failure   *string       `json:"failure"`
}

func newMessage(d *alert.Delivery) message {
	n := &d.Notice
	return message{n.AlertID, n.Title, n.State, n.Test, n.Notified.Channel, nullString(n.Mailbox), n.At.UTC(), d.Outcome, d.Attempts, nullTime(d.Tried), nullTime(d.Due), nullString(d.Failure)}
}

func (r request) messages() (messagesResponse, error) {
	status := r.Alerts.Status(r.cluster.Name)
	all := slices.DeleteFunc(status.Deliveries, func(d alert.Delivery) bool { return !d.Notice.Concerns(r.Team) })
	return messagesResponse{r.paging(len(all)), mapPage(r, all, newMessage)}, nil
}

// signature is the part of a request's body that says who sent it.
type signature struct {
	By string `json:"by,omitempty" doc:"Who makes the request. A signed-in user's name replaces it"`
}

func (s signature) name(r request) string { return cmp.Or(auth.From(r.http.Context()).Name, s.By) }

func (s signature) nameOrRole(r request) string { return cmp.Or(s.name(r), "an operator") }

type noteRequest struct {
	signature
	Why   string    `json:"why"`
	Until time.Time `json:"until" doc:"When it ends, at most 90 days from now"`
}

func (n noteRequest) note(r request) alert.Note {
	return alert.Note{By: n.name(r), Why: n.Why, Until: n.Until}
}

type silenceRequest struct {
	noteRequest
	AlertID string `json:"alert_id,omitempty" doc:"Covers this alert's subject, now and later"`
	Groups  string `json:"groups,omitempty" doc:"Covers the groups that match any of these patterns, which commas separate"`
	Team    string `json:"team,omitempty" doc:"Covers this team. Without alert_id, groups or team, the silence covers the whole cluster"`
}

func (r request) acknowledge(body noteRequest) (alertEntry, error) {
	if err := r.Alerts.Acknowledge(r.cluster.Name, r.id, body.note(r)); err != nil {
		return alertEntry{}, err
	}
	return r.alert()
}

func (r request) unacknowledge(signature) (alertEntry, error) {
	if err := r.Alerts.Unacknowledge(r.cluster.Name, r.id); err != nil {
		return alertEntry{}, err
	}
	return r.alert()
}

// alert returns the alert that the path names.
func (r request) alert() (alertEntry, error) {
	status := r.Alerts.Status(r.cluster.Name)
	found, err := status.Find(r.id)
	if err != nil {
		return alertEntry{}, err
	}
	return r.newAlertEntry(&status.Tracker, found), nil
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
