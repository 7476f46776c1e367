package api_test

import (
	"context"

	"github.com/rackpulse/rackpulse/internal/history"
)

// Package web tests the routes of timers, against a real store.

func (b *backend) Timers(context.Context, history.TimerQuery) (history.TimerMap, error) {
	return history.TimerMap{}, b.err
}

func (b *backend) Evictions(context.Context, history.EvictionQuery) ([]history.GroupDeparture, error) {
	return nil, b.err
}

func (b *backend) PastMemberships(context.Context, history.MembershipQuery) ([]history.Membership, int, error) {
	return nil, 0, b.err
}
