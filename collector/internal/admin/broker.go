package admin

import (
	"cmp"
	"context"
	"slices"

	"github.com/IBM/sarama"

	"github.com/rackpulse/rackpulse/collector/internal/connect"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// broker is a live broker and what is remembered of it. During a phase, only
// its own goroutine touches it, its groups and the partitions that it leads.
type broker struct {
	id   int32
	rack string
	link *connect.Link

	config      brokerConfig
	sessions    groupSessions
	logDirs     logDirs
	lastFetched string // where the one-group-a-request fallback left off
	opensSeen   int    // of link, when the previous cycle ended

	work
}

// work is a broker's share of one cycle.
type work struct {
	topicNames  topicNames // shared, and only read
	led         []ledTopic
	groups      []cluster.Group // by name
	brokerTimed []timedMember   // group by group
	calls       int
	failure     error // why it stopped answering

	listGaps, memberGaps, commitGaps, offsetGaps gaps
}

// trackBrokers brings r.brokers in line with the cluster's list, and closes
// connections that no longer lead to a broker.
func (r *Reader) trackBrokers(metadata *sarama.MetadataResponse) {
	live, names := metadata.Brokers, topicNamesOf(metadata)
	brokers := make([]*broker, len(live))
	wanted := make(map[*connect.Link]bool, len(live))
	for i, listed := range live {
		b := r.broker(listed.ID())
		if b == nil || b.link.Address() != listed.Addr() {
			b = &broker{id: listed.ID(), link: r.link(listed.Addr())}
		}
		if wanted[b.link] { // two brokers advertise one address, and must not share a link
			b.link = r.spareLink(b)
		}
		b.rack, b.work = listed.Rack(), work{topicNames: names}
		brokers[i], wanted[b.link] = b, true
	}
	slices.SortFunc(brokers, func(a, b *broker) int { return cmp.Compare(a.id, b.id) })
	r.brokers = brokers

	for key, link := range r.links {
		if !wanted[link] && link != r.informant {
			link.Close()
			delete(r.links, key)
		}
	}
}

func (r *Reader) broker(id int32) *broker {
	if found := cluster.Find(r.brokers, id, func(b **broker) int32 { return (*b).id }); found != nil {
		return *found
	}
	return nil
}

func (r *Reader) link(address string) *connect.Link {
	if r.links[address] == nil {
		r.links[address] = r.settings.Link(address)
	}
	return r.links[address]
}

// spareLink gives b a link of its own, filed so that it is closed like any other.
func (r *Reader) spareLink(b *broker) *connect.Link {
	key := b.name()
	if old := r.links[key]; old != nil {
		old.Close()
	}
	r.links[key] = r.settings.Link(b.link.Address())
	return r.links[key]
}

// answeringBroker picks a broker that has answered all cycle, a different one
// each time, or nil.
func (r *Reader) answeringBroker() *broker {
	for i := range r.brokers {
		if b := r.brokers[(r.cycle+i)%len(r.brokers)]; b.failure == nil {
			return b
		}
	}
	return nil
}

// ask sends one request to b, unless b has stopped answering in this cycle.
func ask[Request, Response any](
	ctx context.Context, b *broker, method func(*sarama.Broker, Request) (Response, error), request Request,
) (response Response, err error) {
	if b.failure != nil {
		return response, b.failure
	}
	response, err = connect.Call(ctx, b.link, method, request)
	if err == nil {
		b.calls++
	} else if connect.Unanswered(err) {
		b.failure = err
	}
	return response, err
}

// requestsLeft is what remains of this cycle's allowance, handshakes deducted.
func (b *broker) requestsLeft() int {
	return requestsPerBroker - b.calls - (b.link.Opens() - b.opensSeen)
}

func (b *broker) describe() cluster.Broker {
	described := cluster.Broker{ID: b.id, Address: b.link.Address(), Rack: b.rack, RackAware: b.config.rackAware, Limits: b.config.limits}
	if b.failure != nil {
		described.Failure = b.failure.Error()
	}
	return described
}

// endCycle lets go of the snapshot.
func (b *broker) endCycle() {
	if b.failure != nil {
		b.config.due = 0 // it may come back from a restart with other settings
	}
	b.opensSeen, b.work = b.link.Opens(), work{}
}
