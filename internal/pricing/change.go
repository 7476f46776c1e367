package pricing

import (
	"cmp"
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Change explains the difference between two bills. Its four parts sum to Total.
type Change struct {
	Total Cents // the later bill minus the earlier
	// Coverage is what the earlier bill would have added had it been observed for as long as the later.
	// The other parts compare equal observed times.
	Coverage  Cents
	Volume    Cents // more or fewer bytes, crossing as they did before
	Placement Cents // a larger or smaller share of the bytes crossing
	Price     Cents
}

// ChangeSince compares b with an earlier bill. That cannot be done across
// currencies, or where either was not observed.
func (b *Bill) ChangeSince(earlier *Bill) (Change, bool) {
	if !earlier.Known() || !b.Known() || earlier.Price.Currency != b.Price.Currency {
		return Change{}, false
	}
	scale := float64(b.Observed) / float64(earlier.Observed)

	// Compare each stream with itself, so that the growth of an expensive stream counts as volume and
	// not as placement.
	var volume, placement, price float64
	for _, s := range streams(earlier, b) {
		rate := earlier.Price.rate(s.kind)
		crossing := float64(s.after.CrossZone)
		asBefore := crossing
		if s.before.Bytes > 0 {
			asBefore = float64(s.after.Bytes) * float64(s.before.CrossZone) / float64(s.before.Bytes)
		}
		volume += (asBefore - float64(s.before.CrossZone)*scale) * rate
		placement += (crossing - asBefore) * rate
		price += crossing * (b.Price.rate(s.kind) - rate)
	}

	c := Change{
		Total:    b.Total.Cents - earlier.Total.Cents,
		Coverage: Round(earlier.Total.Cost * (scale - 1)),
		Volume:   Round(volume), Placement: Round(placement), Price: Round(price),
	}
	largest := slices.MaxFunc([]*Cents{&c.Volume, &c.Placement, &c.Price, &c.Coverage}, func(x, y *Cents) int {
		return cmp.Compare(max(*x, -*x), max(*y, -*y))
	})
	rounding := c.Total - c.Coverage - c.Volume - c.Placement - c.Price
	*largest += rounding
	return c, true
}

// stream is one kind of traffic of a group and topic, in two bills.
type stream struct {
	kind          insight.TrafficKind
	before, after insight.Volume
}

type streamName struct {
	kind         insight.TrafficKind
	group, topic string
}

func streamOf(r *insight.Route) streamName { return streamName{r.Kind, r.Group, r.Topic} }

// streams keeps the order of the routes, so that sums of floats repeat exactly.
func streams(earlier, later *Bill) []stream {
	expected := len(later.Routes) / 3 // a stream has a route for each zone
	all, index := make([]stream, 0, expected), make(map[streamName]int, expected)
	var last streamName
	var position int
	of := func(t *insight.Traffic) *stream {
		if next := streamOf(&t.Route); len(all) == 0 || next != last { // adjacent routes usually share a stream
			found, ok := index[next]
			if !ok {
				found = len(all)
				index[next], all = found, append(all, stream{kind: t.Kind})
			}
			last, position = next, found
		}
		return &all[position]
	}
	for i := range earlier.Routes {
		of(&earlier.Routes[i]).before.Add(earlier.Routes[i].Volume)
	}
	for i := range later.Routes {
		of(&later.Routes[i]).after.Add(later.Routes[i].Volume)
	}
	return all
}

// minShareDrop is how far a group's cross-zone share must fall to count as a saving. A rebalance or
// a leader election moves it by a few points.
const minShareDrop = 0.1

// Achievement is a saving that was observed: a group now keeps more of its
// reading in its zone.
type Achievement struct {
	Group, Team   string
	Before, After float64 // the share of its bytes that crossed, 0 to 1
	// Saved is how much more the later range's reading would have cost at the earlier share. Monthly is
	// the same for a month at that rate.
	Saved, Monthly float64
}

// AchievedSince lists the groups whose crossing share has fallen, largest saving
// first. Traffic of unknown evidence counts at the low end of its range before,
// and at the high end since.
func (b *Bill) AchievedSince(earlier *Bill) []Achievement {
	if !earlier.Known() || !b.Known() {
		return nil
	}
	before := earlier.readings(func(v insight.Volume) int64 { return v.CrossZoneLow })
	after := b.readings(func(v insight.Volume) int64 { return v.CrossZoneHigh })

	var achieved []Achievement
	for i := range b.Groups {
		g := &b.Groups[i]
		was, seen := before[g.Name].share()
		is, sized := after[g.Name].share()
		if saved := b.Price.Of(g.Bytes) * (was - is); seen && sized && was-is >= minShareDrop && saved > 0 {
			achieved = append(achieved, Achievement{g.Name, g.Team, was, is, saved, monthly(saved, b.Observed)})
		}
	}
	slices.SortStableFunc(achieved, func(x, y Achievement) int { return cmp.Compare(y.Saved, x.Saved) })
	return achieved
}

// reading is the bytes that a group read, and those of them that crossed zones.
type reading struct{ bytes, crossed int64 }

// share returns false if the group read no bytes of a known size.
func (r *reading) share() (float64, bool) {
	if r == nil || r.bytes <= 0 {
		return 0, false
	}
	return float64(r.crossed) / float64(r.bytes), true
}

// readings returns the reading of each group. whenUnknown gives the crossing bytes of a route
// whose evidence is unknown.
func (b *Bill) readings(whenUnknown func(insight.Volume) int64) map[string]*reading {
	byGroup := map[string]*reading{}
	for i := range b.Routes {
		t := &b.Routes[i]
		if !isRead(&t.Route) {
			continue
		}
		r := getOrCreate(byGroup, t.Group)
		r.bytes += t.Bytes
		if t.Evidence == cluster.Unknown {
			r.crossed += whenUnknown(t.Volume)
		} else {
			r.crossed += t.CrossZone
		}
	}
	return byGroup
}
