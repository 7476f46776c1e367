package store

import (
	"errors"
	"reflect"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// fill gives every field a value that is not zero, so that a field which is added
// to the domain and not to the format fails the test.
func fill(v reflect.Value, next *int64) {
	*next++
	switch {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(midnight.Add(time.Duration(*next))))
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			if v.Field(i).CanSet() {
				fill(v.Field(i), next)
			}
		}
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(v.Index(0), next)
		fill(v.Index(1), next)
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), next)
	case v.Kind() == reflect.String:
		v.SetString(awkward + string(rune(*next)))
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.CanUint():
		v.SetUint(uint64(1 + *next%2))
	default:
		v.SetInt(*next)
	}
}

func TestFindingsAndEventsComeBackIntact(t *testing.T) {
	f := newFixture(t, Retention{})
	var full insight.Finding
	var event insight.Event
	fill(reflect.ValueOf(&full).Elem(), new(int64))
	fill(reflect.ValueOf(&event).Elem(), new(int64))
	bare := finding("bare", midnight)
	f.save(&insight.Cluster{
		Name: awkward, At: midnight, Findings: []insight.Finding{bare}, Ended: []insight.Finding{full}, Events: []insight.Event{event},
	})
	f.restart()

	got, err := f.Finding(t.Context(), awkward, full.ID)
	f.ok(err)
	equal(t, "finding", got, full)
	open, err := f.OpenFindings(t.Context(), awkward)
	f.ok(err)
	equal(t, "open findings", open, []insight.Finding{bare})
	events, _, err := f.Events(t.Context(), history.EventQuery{Cluster: awkward, Group: event.Group})
	f.ok(err)
	equal(t, "events", events, []insight.Event{event})

	for _, name := range []string{awkward, "other"} {
		_, findErr := f.Finding(t.Context(), name, "missing")
		_, seriesErr := f.FindingSeries(t.Context(), "missing", history.SeriesQuery{Cluster: name, Subject: "billing"})
		if !errors.Is(findErr, history.ErrNotFound) || !errors.Is(seriesErr, history.ErrNotFound) {
			t.Errorf("got %v and %v, want not found", findErr, seriesErr)
		}
	}
}

func TestFindingIsWrittenOnlyWhenItChanges(t *testing.T) {
	f := newFixture(t, Retention{})
	f.sql(`CREATE TABLE updates (id); CREATE TRIGGER note AFTER UPDATE ON findings BEGIN INSERT INTO updates VALUES (new.id); END`)
	at := midnight
	save := func(open ...insight.Finding) {
		at = at.Add(time.Minute)
		f.save(&insight.Cluster{Name: "main", At: at, Findings: open})
	}
	stall := finding("one", midnight, "billing")
	save(stall)
	save(stall)
	equal(t, "updates", f.number(`SELECT count(*) FROM updates`), 0)
	stall.Groups = []string{"audit", "billing"}
	save(stall)
	equal(t, "updates", f.number(`SELECT count(*) FROM updates`), 1)
	equal(t, "groups", f.number(`SELECT count(*) FROM finding_groups`), 2)

	f.restart()
	save() // the cycle that ended it was lost
	stall.End = at
	got, err := f.Finding(t.Context(), "main", "one")
	f.ok(err)
	equal(t, "finding", got, stall)
}

func hours(from, to int) history.Range {
	return history.Range{From: midnight.Add(time.Duration(from) * time.Hour), To: midnight.Add(time.Duration(to) * time.Hour)}
}

func TestFindingQueries(t *testing.T) {
	f := newFixture(t, Retention{})
	ended := func(id string, r history.Range, groups ...string) insight.Finding {
		stall := finding(id, r.From, groups...)
		stall.End = r.To
		return stall
	}
	f.save(&insight.Cluster{
		Name: "main", At: midnight.Add(day),
		Findings: []insight.Finding{finding("open", midnight, "a")},
		Ended:    []insight.Finding{ended("École", hours(1, 2), "a", awkward), ended(awkward, hours(4, 6), "b")},
	})
	for name, c := range map[string]struct {
		query history.FindingQuery
		ids   []string
		total int
	}{
		"all":        {history.FindingQuery{}, []string{awkward, "École", "open"}, 3},
		"page":       {history.FindingQuery{Page: history.Page{Limit: 1, Offset: 1}}, []string{"École"}, 3},
		"range":      {history.FindingQuery{Range: hours(2, 3)}, []string{"École", "open"}, 2},
		"ended":      {history.FindingQuery{Range: hours(3, 4), EndedOnly: true}, []string{awkward}, 1},
		"group":      {history.FindingQuery{Group: awkward}, []string{"École"}, 1},
		"any case":   {history.FindingQuery{Search: "éCOLE"}, []string{"École"}, 1},
		"wildcard":   {history.FindingQuery{Search: "%"}, []string{awkward}, 1},
		"bytes":      {history.FindingQuery{Search: "\x00B\xff"}, []string{awkward}, 1},
		"other byte": {history.FindingQuery{Search: "\xfd"}, nil, 0},
	} {
		c.query.Cluster = "main"
		page, total, err := f.Findings(t.Context(), c.query)
		f.ok(err)
		equal(t, name, idsOf(page, func(found insight.Finding) string { return found.ID }), c.ids)
		equal(t, name+" total", total, c.total)

		c.query.Brief = true
		brief, _, err := f.Findings(t.Context(), c.query)
		f.ok(err)
		for i, whole := range page {
			page[i] = insight.Finding{ID: whole.ID, Cause: whole.Cause, Groups: whole.Groups, Diagnosis: insight.Diagnosis{Verdict: whole.Verdict}}
		}
		equal(t, name+" in brief", brief, page)
	}
}

func idsOf[T any](page []T, id func(T) string) (ids []string) {
	for _, found := range page {
		ids = append(ids, id(found))
	}
	return ids
}

func TestEventQueries(t *testing.T) {
	f := newFixture(t, Retention{})
	event := func(id string, r history.Range, group, topic string) insight.Event {
		return insight.Event{ID: id, At: r.From, End: r.To, Group: group, Topic: topic, Summary: "Something Changed."}
	}
	f.save(&insight.Cluster{Name: "main", At: midnight, Events: []insight.Event{
		event("broker", hours(1, 1), "", ""), event("storm", hours(2, 2), "billing", ""),
		event("leader", hours(3, 3), "", awkward), event("reset", hours(4, 4), "audit", awkward),
	}})
	f.save(&insight.Cluster{Name: "main", At: midnight.Add(1), Events: []insight.Event{event("storm", hours(2, 8), "billing", "")}})

	for name, c := range map[string]struct {
		query history.EventQuery
		ids   []string
		total int
	}{
		"all":     {history.EventQuery{Search: "changed"}, []string{"reset", "leader", "storm", "broker"}, 4},
		"page":    {history.EventQuery{Page: history.Page{Limit: 2, Offset: 3}}, []string{"broker"}, 4},
		"range":   {history.EventQuery{Range: hours(4, 5)}, []string{"reset", "storm"}, 2},
		"group":   {history.EventQuery{Group: "billing"}, []string{"storm", "broker"}, 2},
		"topic":   {history.EventQuery{Topics: []string{"a", awkward}}, []string{"reset", "leader", "broker"}, 3},
		"both":    {history.EventQuery{Group: "billing", Topics: []string{awkward}}, []string{"leader", "storm", "broker"}, 3},
		"groups":  {history.EventQuery{Groups: []string{"audit", "billing"}}, []string{"reset", "storm", "broker"}, 3},
		"by name": {history.EventQuery{Search: "AUDIT"}, []string{"reset"}, 1},
	} {
		c.query.Cluster = "main"
		page, total, err := f.Events(t.Context(), c.query)
		f.ok(err)
		equal(t, name, idsOf(page, func(found insight.Event) string { return found.ID }), c.ids)
		equal(t, name+" total", total, c.total)
	}
}

func TestMembershipHasARowForEachMemberID(t *testing.T) {
	f := newFixture(t, Retention{})
	at := midnight
	save := func(known bool, ids ...string) {
		at = at.Add(time.Minute)
		g := insight.Group{Name: awkward, MemberCount: cluster.Maybe[int]{Value: len(ids), Known: known}}
		for _, id := range ids {
			g.Members = append(g.Members, insight.Member{Name: awkward, ID: id})
		}
		f.save(&insight.Cluster{Name: "main", At: at, Groups: []insight.Group{g}})
	}
	save(true, "first")
	f.restart()
	save(false)
	save(true, "first")
	save(true, "second")
	equal(t, "rows", f.number(`SELECT count(*) FROM memberships`), 2)
	equal(t, "minutes of the first", f.number(`SELECT (ended - since) / 60000 FROM memberships WHERE member_id = 'first'`), 3)
	equal(t, "second is open", f.number(`SELECT ended IS NULL FROM memberships WHERE member_id = 'second'`), 1)
}
