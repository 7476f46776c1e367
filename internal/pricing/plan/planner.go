package plan

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/pricing"
)

// planner holds a bill's traffic as a month's, beside the cluster as it is now.
type planner struct {
	*insight.Cluster
	price  pricing.Price
	topics []*topic // in the order of the routes, so that sums of floats repeat exactly
	// measuredLocal says, by group, whether all its latest reading was measured to stay in its zone.
	measuredLocal map[string]bool

	brokerRack, selector *candidate // nil if every broker is seen to have the setting
	groupFixes           map[string]*groupFix
	topicsRead           map[string][]*topic // by group
	racks                map[string][]string // see racksOf

	// For the notes.
	zonesUnknown             bool
	unpredicted, keysUnknown int // topics
}

// flow is some of a month's traffic.
type flow struct {
	bytes    float64
	crossing insight.Range
}

// topic is one topic's traffic.
type topic struct {
	name     string
	owner    attribution.Owner
	produced map[string]*flow   // by the producers' zone, which is empty if unknown
	led      map[string]float64 // the bytes produced, by the leaders' zone
	readers  []*reader
	layout
	layoutKnown bool

	// crossing is the billed bytes at the present size of a record, and size the share of that
	// size that is left. Both change as actions are applied.
	crossing insight.Range
	size     float64
	// unframed is the part of crossing that is clients' traffic without its frames, and framing
	// the bytes of frames for each of those. They change too.
	unframed insight.Range
	framing  float64
}

// reader is one group's reading of one topic.
type reader struct {
	group string
	owner attribution.Owner
	flow
	byZone   map[string]float64 // its bytes by the members' zone, which is empty if unknown
	unframed float64            // its bytes that were estimated; those that members measure include frames

	found, unchecked insight.CrossZoneCauses
	// outside is set if a member ran in a zone that has no broker.
	outside bool
	// noReplica is the bytes that crossed for want of a local replica, or may have.
	noReplica insight.Range

	left insight.Range // what still crosses once the group and the brokers have their settings
	fix  *candidate    // the last action that this needs, if any
}

func newPlanner(c *insight.Cluster, bill *pricing.Bill) *planner {
	p := &planner{
		Cluster: c, price: bill.Price, measuredLocal: measuredLocal(c.Traffic),
		groupFixes: map[string]*groupFix{}, topicsRead: map[string][]*topic{}, racks: map[string][]string{},
	}
	topics, readers := map[string]*topic{}, map[[2]string]*reader{}
	toMonth := float64(pricing.Month) / float64(bill.Observed)
	// Adjacent routes usually share their group and topic. t is nil if either has been deleted.
	var key [2]string
	var t *topic
	var read *reader
	routes := bill.AllRoutes()
	for i := range routes {
		route := &routes[i]
		if route.Topic == "" || route.Bytes == 0 || !p.price.Bills(route.Kind) {
			continue
		}
		if next := [2]string{route.Group, route.Topic}; next != key {
			key, t, read = next, nil, readers[next]
			if !p.deleted(&route.Route) {
				t = p.topicNamed(topics, route.Topic)
			}
		}
		if t == nil {
			continue
		}
		f := flow{float64(route.Bytes) * toMonth, times(crossingOf(route), toMonth)}
		t.crossing = plus(t.crossing, f.crossing)
		if route.Kind != insight.Replication && route.Evidence != cluster.Measured {
			t.unframed = plus(t.unframed, f.crossing)
		}
		p.zonesUnknown = p.zonesUnknown || route.Evidence == cluster.Unknown

		switch route.Kind {
		case insight.Produce:
			t.addProduced(&route.Route, f)
		case insight.Fetch, insight.Replay:
			if read == nil {
				read = &reader{group: route.Group, owner: p.ownerOfGroup(&route.Route), byZone: map[string]float64{}}
				readers[key], t.readers, p.topicsRead[route.Group] = read, append(t.readers, read), append(p.topicsRead[route.Group], t)
			}
			p.addRead(read, &route.Route, f)
		}
	}
	return p
}

// topicNamed returns a topic of byName, and adds it if it is new.
func (p *planner) topicNamed(byName map[string]*topic, name string) *topic {
	t := byName[name]
	if t == nil {
		t = &topic{name: name, produced: map[string]*flow{}, led: map[string]float64{}, size: 1, framing: framingOf(p.Topic(name))}
		t.owner = attribution.Owner{Team: p.TeamOfTopic(name), Service: p.ServiceOfTopic(name)}
		t.layout, t.layoutKnown = p.layoutOf(name)
		byName[name], p.topics = t, append(p.topics, t)
	}
	return t
}

// crossingOf returns a route's crossing bytes. Their low end is the estimate itself, unless a zone
// is unknown or the route is a read that may have stayed local.
func crossingOf(t *insight.Traffic) insight.Range {
	r := insight.Range{Low: float64(t.CrossZone), Expected: float64(t.CrossZone), High: float64(max(t.CrossZoneHigh, t.CrossZone))}
	if t.Evidence == cluster.Unknown || t.Group != "" && t.Cause == "" {
		r.Low = float64(min(t.CrossZoneLow, t.CrossZone))
	}
	return r
}

// ownerOfGroup prefers the group's present owner, who would make the change, to the one that paid.
func (p *planner) ownerOfGroup(r *insight.Route) attribution.Owner {
	owner := attribution.Owner{Team: p.TeamOfGroup(r.Group), Service: p.ServiceOfGroup(r.Group)}
	if !attribution.Attributed(owner.Team) {
		owner.Team = r.Team
	}
	if !owner.Service.Known() {
		owner.Service = r.Service
	}
	return owner
}

func (f *flow) add(other flow) {
	f.bytes, f.crossing = f.bytes+other.bytes, plus(f.crossing, other.crossing)
}

func (t *topic) addProduced(r *insight.Route, f flow) {
	if t.produced[r.FromZone] == nil {
		t.produced[r.FromZone] = new(flow)
	}
	t.produced[r.FromZone].add(f)
	t.led[r.ToZone] += f.bytes
}

func (p *planner) addRead(r *reader, route *insight.Route, f flow) {
	r.add(f)
	r.byZone[route.ToZone] += f.bytes
	if route.Evidence != cluster.Measured {
		r.unframed += f.bytes
	}
	if f.crossing.Expected == 0 {
		return
	}
	found := route.OtherCauses | insight.CrossZoneCausesOf(route.Cause)
	r.found, r.unchecked = r.found|found, r.unchecked|route.Unchecked
	if found == 0 && len(p.Brokers) > 0 { // then the cause is a setting that cannot be seen
		r.unchecked |= insight.CrossZoneCausesOf(insight.NoSelector, insight.NoClientRack)
	}
	// If the sender's zone is no rack either, both names may be aliases of racks.
	r.outside = r.outside || route.ToZone != "" && !p.isRack(route.ToZone) && p.isRack(route.FromZone)
	switch {
	case has(found, insight.NoLocalReplica):
		r.noReplica = plus(r.noReplica, f.crossing)
	case has(route.Unchecked, insight.NoLocalReplica):
		r.noReplica.High += f.crossing.High
	}
}

// candidates returns every action that would lose no money.
func (p *planner) candidates() (all []*candidate) {
	p.brokerRack, p.selector = p.brokerCandidates()
	all = append(all, p.brokerRack, p.selector)
	for _, t := range p.topics {
		for _, r := range t.readers {
			p.fixReading(t, r)
		}
		all = append(all, p.replicaCandidate(t), p.producingCandidate(t), p.sizeCandidate(t))
	}
	for _, fix := range p.groupFixes {
		all = append(all, &fix.candidate)
	}
	return slices.DeleteFunc(all, func(c *candidate) bool { return c == nil })
}

func (p *planner) notes() (notes []string) {
	if len(p.Brokers) == 0 {
		notes = append(notes, "The cluster has not been read, so a step may already be done, and those for producers and replicas are left out.")
	}
	if p.zonesUnknown {
		notes = append(notes, "A client whose zone is unknown is assumed to run in one of the brokers' zones. "+
			"Only the saving that holds for every one of those zones is counted.")
	}
	if p.unpredicted > 0 {
		notes = append(notes, "Compression is advised for "+human.Count(p.unpredicted, "topic")+
			", but its saving is not predicted and is left out. The Batching page says what a prediction needs.")
	}
	if p.keysUnknown > 0 {
		notes = append(notes, "Rack-aware producing helps only records without a key, and it is not known whether those of "+
			human.Count(p.keysUnknown, "topic")+" have one. Set sampling.compression.enabled to find out.")
	}
	return notes
}
