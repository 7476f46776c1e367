package pricing

import (
	"cmp"
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// cut makes a line for each name, and one of the routes that have none.
func (b *Bill) cut(nameOf func(*insight.Route) (string, bool)) (named []Line, rest Line) {
	var drafts []*draftLine
	var draft *draftLine
	byName := map[string]*draftLine{}
	for i := range b.Routes {
		t := &b.Routes[i]
		name, ok := nameOf(&t.Route)
		if !ok {
			rest.add(t, &b.Price)
			continue
		}
		if draft == nil || draft.Name != name { // routes come in runs
			if draft = byName[name]; draft == nil {
				draft = &draftLine{Line: Line{Name: name}}
				byName[name], drafts = draft, append(drafts, draft)
			}
		}
		draft.add(t, &b.Price)
		draft.credit(t.Team, t.Bytes)
	}
	slices.SortFunc(drafts, func(x, y *draftLine) int { return dearestFirst(&x.Line, &y.Line) })
	named = slices.Grow(named, len(drafts))
	for _, draft := range drafts {
		named = append(named, draft.Line)
	}

	parts := make([]*Line, 0, len(named)+1)
	for i := range named {
		parts = append(parts, &named[i])
	}
	b.settle(append(parts, &rest)...)
	return named, rest
}

// draftLine is a line that is still finding its team.
type draftLine struct {
	Line
	shares []teamShare
	most   int64
}

type teamShare struct {
	team  string
	bytes int64
}

func (d *draftLine) credit(team string, bytes int64) {
	i := slices.IndexFunc(d.shares, func(s teamShare) bool { return s.team == team })
	if i < 0 {
		i, d.shares = len(d.shares), append(d.shares, teamShare{team: team})
	}
	if d.shares[i].bytes += bytes; d.Team == "" || d.shares[i].bytes > d.most {
		d.Team, d.most = team, d.shares[i].bytes
	}
}

func (b *Bill) cutByZones() {
	for i := range b.Routes {
		t := &b.Routes[i]
		at := 0 // zones are few, so a search is quicker than a map
		for at < len(b.Flows) && (b.Flows[at].From != t.FromZone || b.Flows[at].To != t.ToZone) {
			at++
		}
		if at == len(b.Flows) {
			b.Flows = append(b.Flows, Flow{From: t.FromZone, To: t.ToZone})
		}
		b.Flows[at].add(t, &b.Price)
	}
	slices.SortFunc(b.Flows, func(x, y Flow) int {
		return cmp.Or(dearestFirst(&x.Line, &y.Line), cmp.Compare(x.From, y.From), cmp.Compare(x.To, y.To))
	})

	parts := make([]*Line, len(b.Flows))
	for i := range b.Flows {
		parts[i] = &b.Flows[i].Line
	}
	b.settle(parts...)
}

func (b *Bill) cutByAvoidability() {
	for i := range b.Routes {
		switch t := &b.Routes[i]; {
		case reads(&t.Route) && t.Link != "" && t.Evidence != cluster.Unknown:
			b.Avoidable.add(t, &b.Price)
		case reads(&t.Route) || t.Kind == insight.Unexplained:
			b.Undetermined.add(t, &b.Price)
		default:
			b.Unavoidable.add(t, &b.Price)
		}
	}
	b.settle(&b.Avoidable, &b.Unavoidable, &b.Undetermined)
}

// settle prices the lines of one cut.
func (b *Bill) settle(parts ...*Line) {
	for _, part := range parts {
		part.settle(b.Price, b.Observed)
	}
	b.Total.divide(parts)
}
