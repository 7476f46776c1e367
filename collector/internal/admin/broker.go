package admin

import (
	"cmp"
	"context"
	"net"
	"slices"
	"strconv"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/collector/internal/connect"
	"github.com/rackpulse/rackpulse/collector/internal/wire"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// broker is the reader's state for one live broker. During a phase, only the broker's
// goroutine touches it, its groups and the partitions that it leads.
type broker struct {
	id    int32
	rack  string
	link  *connect.Link
	franz kmsg.Requestor

	catalog       *catalog
	tracked       map[string]*trackedGroup // by name
	unmerged      []*trackedGroup          // those that the reader does not have yet
	config        brokerConfig
	sessions      groupSessions
	logDirs       logDirs
	lastFetched   string // the last group that fetchOffsetsSingly requested
	previousOpens int    // link.Opens() at the end of the previous cycle

	reused
	cycleState
}

// reused is the memory that a broker keeps so that a cycle need not allocate it.
type reused struct {
	led    []ledTopic // in this cycle
	ledIDs []int32    // of them all

	listed, listedBefore []*trackedGroup // in the order of the latest list, and memory for the next

	askedTopics     []kmsg.ListOffsetsRequestTopic
	askedPartitions []kmsg.ListOffsetsRequestTopicPartition
	groupList       wire.GroupList
	offsets         wire.Offsets
	commits         wire.Commits
	subscriptions   decodeCache[subscription]
	assignments     decodeCache[assignment]
}

// cycleState is the part of a broker's state that is reset every cycle.
type cycleState struct {
	topics        []cluster.Topic // shared between brokers, and read-only but for led
	groups        []*trackedGroup // those that this cycle describes
	ignoredGroups int
	timedMembers  []timedMember // a group's members are adjacent
	describedLogs []sarama.DescribeLogDirsResponseTopic
	calls         int
	failure       error // why the broker stopped responding

	listProblems, memberProblems, commitProblems, offsetProblems problems
	localStartProblem                                            problem
}

// trackBrokers updates r.brokers from the metadata, and closes the links that no
// broker uses any more.
func (r *Reader) trackBrokers(metadata *wire.Metadata, topics []cluster.Topic) {
	live := metadata.Brokers
	brokers := make([]*broker, len(live))
	wanted := make(map[*connect.Link]bool, len(live))
	for i, listed := range live {
		b, address := r.broker(listed.ID), net.JoinHostPort(listed.Host, strconv.Itoa(int(listed.Port)))
		if b == nil || b.link.Address() != address {
			b = &broker{id: listed.ID, link: r.link(address), franz: r.franz.Broker(int(listed.ID)), catalog: r.catalog, tracked: map[string]*trackedGroup{}}
		}
		if wanted[b.link] { // two brokers advertise one address, and must not share a link
			b.link = r.dedicatedLink(b)
		}
		b.rack, b.cycleState = listed.Rack, cycleState{topics: topics}
		b.led, b.ledIDs = b.led[:0], b.ledIDs[:0]
		brokers[i], wanted[b.link] = b, true
	}
	slices.SortFunc(brokers, func(a, b *broker) int { return cmp.Compare(a.id, b.id) })
	// The franz-go client caches brokers' addresses, and would dial an old one for minutes.
	if r.brokers != nil && !slices.Equal(r.brokers, brokers) {
		r.franz.ForceMetadataRefresh()
	}
	r.brokers = brokers

	for key, link := range r.links {
		if !wanted[link] && link != r.metadataLink {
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

// dedicatedLink opens a separate link for b. It is stored in r.links under the
// broker's name, so that it is closed like any other.
func (r *Reader) dedicatedLink(b *broker) *connect.Link {
	key := b.name()
	if old := r.links[key]; old != nil {
		old.Close()
	}
	r.links[key] = r.settings.Link(b.link.Address())
	return r.links[key]
}

// pickHealthyBroker returns a broker that has not failed in this cycle, or nil. The
// choice rotates from cycle to cycle.
func (r *Reader) pickHealthyBroker() *broker {
	for i := range r.brokers {
		if b := r.brokers[(r.cycle+i)%len(r.brokers)]; b.failure == nil {
			return b
		}
	}
	return nil
}

// call sends one request to b, unless b has already failed in this cycle.
func call[Request, Response any](
	ctx context.Context, b *broker, method func(*sarama.Broker, Request) (Response, error), request Request,
) (response Response, err error) {
	if b.failure != nil {
		return response, b.failure
	}
	response, err = connect.Call(ctx, b.link, method, request)
	return response, b.count(err)
}

// request is like [call], for the responses of package wire.
func (b *broker) request(ctx context.Context, request kmsg.Request, response connect.Response) error {
	if b.failure != nil {
		return b.failure
	}
	return b.count(b.link.Request(ctx, request, response))
}

// count records a request's outcome, and returns it.
func (b *broker) count(err error) error {
	if err == nil {
		b.calls++
	} else if connect.IsNoResponse(err) {
		b.failure = err
	}
	return err
}

// requestsLeft returns what remains of requestsPerBroker. Handshakes count too.
func (b *broker) requestsLeft() int {
	return requestsPerBroker - b.calls - (b.link.Opens() - b.previousOpens)
}

func (b *broker) describe() cluster.Broker {
	described := cluster.Broker{ID: b.id, Address: b.link.Address(), Rack: b.rack, RackAware: b.config.rackAware, Limits: b.config.limits}
	described.Throttled = b.link.Throttled()
	if b.isDown() {
		described.Failure = b.failure.Error()
	}
	return described
}

// isDown is false for a broker that only a quota kept from responding.
func (b *broker) isDown() bool { return b.failure != nil && !connect.IsThrottled(b.failure) }

// endCycle drops the broker's references to the snapshot.
func (b *broker) endCycle() {
	if b.isDown() {
		b.config.due = 0 // it may restart with different settings
	}
	clear(b.led)
	b.subscriptions.sweep()
	b.assignments.sweep()
	b.previousOpens, b.cycleState = b.link.Opens(), cycleState{}
}
