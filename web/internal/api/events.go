package api

import (
	"cmp"
	"fmt"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
)

type eventsResponse struct {
	paging
	Truncated bool    `json:"truncated"`
	Events    []event `json:"events"`
}

type event struct {
	ID        string     `json:"id"`
	Kind      string     `json:"kind"`
	At        time.Time  `json:"at"`
	Until     time.Time  `json:"until"`
	Group     *string    `json:"group"`
	Topic     *string    `json:"topic"`
	Summary   string     `json:"summary"`
	Rebalance *rebalance `json:"rebalance"`
}

type rebalance struct {
	Rounds          int         `json:"rounds"`
	JoinCount       int         `json:"join_count"`
	LeaveCount      int         `json:"leave_count"`
	Joined          []string    `json:"joined"`
	Left            []departure `json:"left"`
	TimeLostSeconds float64     `json:"time_lost_seconds"`
	HeldUpBy        *string     `json:"held_up_by"`
}

func (r request) events() (eventsResponse, error) {
	span, spanErr := r.timeRange()
	by, filterErr := r.filter()
	if err := cmp.Or(spanErr, filterErr); err != nil {
		return eventsResponse{}, err
	}
	found, err := by.Events(r.http.Context(), r.Past, history.EventQuery{
		Cluster: r.cluster.Name,
		Range:   span,
		Group:   r.query.Get("group"),
		Topics:  r.query["topic"],
		Search:  r.query.Get("search"),
		Page:    r.page,
	})
	if err != nil {
		return eventsResponse{}, fmt.Errorf("the stored events cannot be read: %w", err)
	}
	return eventsResponse{r.paging(found.Total), found.Truncated, mapSlice(found.Items, newEvent)}, nil
}

func newEvent(e *insight.Event) event {
	converted := event{
		ID:      e.ID,
		Kind:    string(e.Kind),
		At:      e.At.UTC(),
		Until:   e.End.UTC(),
		Group:   nullString(e.Group),
		Topic:   nullString(e.Topic),
		Summary: e.Summary,
	}
	if r := e.Rebalance; r != nil {
		converted.Rebalance = &rebalance{
			Rounds:          r.Rounds,
			JoinCount:       r.Joins,
			LeaveCount:      r.Leaves,
			Joined:          nonNil(r.Joined),
			Left:            mapSlice(r.Left, newDeparture),
			TimeLostSeconds: r.TimeLost.Seconds(),
			HeldUpBy:        nullString(r.HeldUpBy),
		}
	}
	return converted
}
