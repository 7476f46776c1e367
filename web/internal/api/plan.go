package api

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/pricing"
	"github.com/rackpulse/rackpulse/internal/pricing/plan"
)

// costPlan is what could be saved, and what has been.
type costPlan struct {
	SavingPerMonthCents   *pricing.Cents `json:"saving_per_month_cents" doc:"The sum over plan[]"`
	PossiblePerMonthCents *pricing.Cents `json:"possible_per_month_cents"`
	Plan                  []planAction   `json:"plan" doc:"Every action, in order. Each saving assumes that the actions before it are done"`
	PlanNotes             []string       `json:"plan_notes" doc:"What the plan assumes and leaves out"`
	SavingsTotal          int            `json:"savings_total"`
	Savings               []saving       `json:"savings" doc:"The changes that reduce cross-zone reads, largest first, each with what it saves if producers stay as they are"`
	AchievedTotal         int            `json:"achieved_total"`
	Achieved              []achievement  `json:"achieved"`
}

type planAction struct {
	Rank    int        `json:"rank" doc:"Its place in the whole cluster's plan, from 1"`
	Needs   []int      `json:"needs" doc:"The ranks of the actions to do first"`
	Kind    string     `json:"kind" doc:"broker-rack, replica-selector, follower-fetching, rack-aware-assignment, local-replica, rack-aware-producing, compression or batching"`
	Link    *string    `json:"link" doc:"Why the reads cross zones"`
	Group   *string    `json:"group"`
	Topic   *string    `json:"topic"`
	Groups  []string   `json:"groups" doc:"The groups whose reads it keeps within their zones"`
	Owner   string     `json:"owner"`
	Service *string    `json:"service" doc:"NAMESPACE/NAME, or NAME outside Kubernetes"`
	Title   string     `json:"title"`
	Problem string     `json:"problem"`
	Steps   []planStep `json:"steps"`
	Latency *string    `json:"latency"`
	Load    *string    `json:"load"`

	SavedBytes            int64         `json:"saved_bytes_per_month" doc:"The lowest estimate. saving_per_month_cents is the price of these bytes"`
	SavedBytesExpected    int64         `json:"saved_bytes_per_month_expected"`
	SavedBytesHigh        int64         `json:"saved_bytes_per_month_high"`
	SavingPerMonthCents   pricing.Cents `json:"saving_per_month_cents"`
	PossiblePerMonthCents pricing.Cents `json:"possible_per_month_cents" doc:"The further saving that is expected, but not certain"`
	AddedPerMonthCents    pricing.Cents `json:"added_per_month_cents" doc:"The traffic that it adds; the saving is net of it"`
	UnlocksPerMonthCents  pricing.Cents `json:"unlocks_per_month_cents" doc:"The expected saving of the actions that need it"`
	Formula               string        `json:"formula"`
	Evidence              string        `json:"evidence"`
}

type planStep struct {
	Text     string        `json:"text"`
	Snippets []planSnippet `json:"snippets" doc:"Empty where the client's library is not known"`
}

type planSnippet struct {
	Label    string    `json:"label"`
	Library  *string   `json:"library" doc:"Null for brokers"`
	Rack     *string   `json:"rack" doc:"Null if it is the same in every zone"`
	Text     string    `json:"text"`
	Settings []setting `json:"settings" doc:"For batching and compression, only Java's are listed"`
}

type saving struct {
	Link                  string        `json:"link" doc:"Why the reads cross zones"`
	Group                 *string       `json:"group"`
	Topic                 *string       `json:"topic"`
	Owner                 string        `json:"owner"`
	Groups                []string      `json:"groups"`
	SavingPerMonthCents   pricing.Cents `json:"saving_per_month_cents"`
	PossiblePerMonthCents pricing.Cents `json:"possible_per_month_cents"`
	AddedPerMonthCents    pricing.Cents `json:"added_per_month_cents"`
	Evidence              string        `json:"evidence"`
	Title                 string        `json:"title"`
	Problem               string        `json:"problem"`
	Advice                []advice      `json:"advice"`
	Latency               string        `json:"latency"`
	BrokerLoad            string        `json:"broker_load"`
}

type achievement struct {
	Kind              string     `json:"kind" doc:"local-reading, local-producing, compression or batching"`
	Title             string     `json:"title"`
	Group             string     `json:"group" doc:"Empty if the change was to a topic"`
	Topic             *string    `json:"topic"`
	Team              string     `json:"team"`
	Service           *string    `json:"service"`
	Since             *time.Time `json:"since" doc:"Null if it was found by comparing with the previous range"`
	ShareBefore       float64    `json:"cross_zone_share_before" doc:"0 for compression and batching"`
	ShareAfter        float64    `json:"cross_zone_share_after"`
	RecordBytesBefore *float64   `json:"record_bytes_before" doc:"Set for compression and batching"`
	RecordBytesAfter  *float64   `json:"record_bytes_after"`
	Saved             float64    `json:"saved"`
	SavedPerMonth     float64    `json:"saved_per_month"`
}

func newCostPlan(r request, s *pricing.Statement, p, ofReading *plan.Plan) costPlan {
	achieved := plan.Achieved(r.Whole, &s.Bill, s.Achieved, r.Team)
	savings := slices.SortedStableFunc(slices.Values(ofReading.Actions), func(a, b plan.Action) int {
		return cmp.Or(cmp.Compare(b.Monthly, a.Monthly), cmp.Compare(b.Possible, a.Possible))
	})
	return costPlan{
		SavingPerMonthCents:   nullable(p.Monthly, s.Total.Sized()),
		PossiblePerMonthCents: nullable(p.Possible, s.Total.Sized()),
		Plan:                  mapSlice(p.Actions, func(a *plan.Action) planAction { return newPlanAction(p, a) }),
		PlanNotes:             nonNil(p.Notes),
		SavingsTotal:          len(savings),
		Savings:               mapPage(r, savings, newSaving),
		AchievedTotal:         len(achieved),
		Achieved:              mapPage(r, achieved, newAchievement),
	}
}

func newPlanAction(p *plan.Plan, a *plan.Action) planAction {
	whole := func(bytes float64) int64 { return int64(math.Round(bytes)) }
	return planAction{
		Rank: a.Rank, Needs: nonNil(a.Needs), Kind: string(a.Kind), Link: nullString(a.Link),
		Group: nullString(a.Group), Topic: nullString(a.Topic), Groups: nonNil(a.Groups), Owner: a.Owner, Service: nullString(a.Service.String()),
		Title: a.Title, Problem: a.Problem, Latency: nullString(a.Catch.Latency), Load: nullString(a.Catch.Load),
		Steps: mapSlice(a.Steps, func(s *plan.Step) planStep { return planStep{s.Text, mapSlice(s.Snippets, newPlanSnippet)} }),

		SavedBytes: whole(a.Bytes.Low), SavedBytesExpected: whole(a.Bytes.Expected), SavedBytesHigh: whole(a.Bytes.High),
		SavingPerMonthCents: a.Monthly, PossiblePerMonthCents: a.Possible, AddedPerMonthCents: a.Added, UnlocksPerMonthCents: a.Unlocks,
		Formula: p.Formula(a.Saving), Evidence: a.Evidence().String(),
	}
}

func newPlanSnippet(s *plan.Snippet) planSnippet {
	settings := newAdvice(&insight.Advice{Settings: s.Settings}).Settings
	return planSnippet{s.Label, nullString(s.Library), nullString(s.Rack), strings.Join(s.Lines, "\n"), settings}
}

func newSaving(a *plan.Action) saving {
	return saving{
		Link: string(a.Link), Group: nullString(a.Group), Topic: nullString(a.Topic), Owner: a.Owner, Groups: nonNil(a.Groups),
		SavingPerMonthCents: a.Monthly, PossiblePerMonthCents: a.Possible, AddedPerMonthCents: a.Added, Evidence: a.Evidence().String(),
		Title: a.Title, Problem: a.Problem, Advice: mapSlice(a.Steps, adviceOfStep), Latency: a.Catch.Latency, BrokerLoad: a.Catch.Load,
	}
}

// adviceOfStep lists each setting once, with a placeholder for the rack.
func adviceOfStep(s *plan.Step) advice {
	all := insight.Advice{Text: s.Text}
	for _, snippet := range s.Snippets {
		for i, setting := range snippet.Settings {
			if i == 0 && snippet.Rack != "" {
				setting.Value = strings.Replace(setting.Value, snippet.Rack, "<the client's zone>", 1)
			}
			if !slices.Contains(all.Settings, setting) {
				all.Settings = append(all.Settings, setting)
			}
		}
	}
	return newAdvice(&all)
}

func newAchievement(a *plan.Achievement) achievement {
	done := achievement{
		Kind: string(a.Kind), Title: a.Title(), Group: a.Group, Topic: nullString(a.Topic), Team: a.Team, Service: nullString(a.Service.String()),
		Since: nullTime(a.Since), Saved: a.Saved, SavedPerMonth: a.Monthly,
	}
	if a.Kind.ChangesSize() {
		done.RecordBytesBefore, done.RecordBytesAfter = &a.Before, &a.After
	} else {
		done.ShareBefore, done.ShareAfter = a.Before, a.After
	}
	return done
}
