package analysis_test

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// simClient is a consumer. It starts with its library's defaults, which a test may change.
type simClient struct {
	simLibrary
	simExporter
	name, library, host, rack, instance string
	topics                              []string
	speed                               int64         // records a second
	recordTime                          time.Duration // if set, each record takes this long
	metrics, blocks                     bool          // blocks: it stays inside poll while there is nothing to read
	paused                              map[cluster.TopicPartition]bool

	running   bool
	busyUntil time.Time
	batchEnds time.Time // before busyUntil if it hangs or sleeps
	memberID  string
	assigned  []cluster.TopicPartition
	// done holds the positions that may be committed, and processing those after the current batch.
	done, processing                               map[cluster.TopicPartition]int64
	partitionIndex                                 int
	fetchedTo                                      int64 // the end of what it fetched of the partition at partitionIndex
	lastHeartbeat, lastPoll, pollBegan, lastCommit time.Time
	inPoll                                         bool
	longestGap                                     time.Duration
	longestGapAt                                   time.Time
}

func newSimClient(group, name, library string) *simClient {
	c := &simClient{
		simLibrary: simLibraries[library], name: name, library: library, host: name, running: true, speed: 1 << 40,
		paused: map[cluster.TopicPartition]bool{},
	}
	c.clientID = strings.ReplaceAll(c.clientID, "GROUP", group)
	return c
}

func (c *simClient) second(g *simGroup, s *sim) {
	now := s.now
	if c.running && now.Sub(c.lastHeartbeat) >= min(3*time.Second, c.session/3) && c.canHeartbeat(now) {
		c.lastHeartbeat = now
	}
	overran := c.running && c.pollLimit > 0 && now.Sub(c.lastPoll) > c.pollLimit
	missedRebalance := g.inClassicRebalance() && now.Sub(g.rebalancing) > c.sentTimeout() && !c.lastPoll.After(g.rebalancing)
	if c.memberID != "" && (overran || missedRebalance || now.Sub(c.lastHeartbeat) > c.session) {
		g.remove(c, now)
	}
	if !c.running {
		return
	}
	if c.ownTimer && !g.inClassicRebalance() {
		c.commitIfDue(g, now)
	}
	if !now.Before(c.busyUntil) {
		c.poll(g, s)
	}
}

func (c *simClient) sentTimeout() time.Duration { return cmp.Or(c.rebalanceTimeout, c.pollLimit) }

func (c *simClient) canHeartbeat(now time.Time) bool {
	if !c.heartbeatsBetweenRecords || !now.Before(c.busyUntil) {
		return true
	}
	return c.busyUntil.Equal(c.batchEnds) && now.Sub(c.lastPoll)%max(c.recordTime, time.Second) < time.Second
}

func (c *simClient) poll(g *simGroup, s *sim) {
	now := s.now
	if !c.inPoll {
		if gap := now.Sub(cmp.Or(c.pollBegan, now)); gap >= c.longestGap || now.Sub(c.longestGapAt) > time.Minute {
			c.longestGap, c.longestGapAt = gap, now
		}
		c.pollBegan = now
	}
	c.lastPoll = now
	maps.Copy(c.done, c.processing)

	switch {
	case c.selfAssigned && c.assigned == nil:
		c.assign(0, 1, g, s)
	case !c.selfAssigned && c.memberID == "":
		g.join(c, now)
	}
	if g.inClassicRebalance() {
		c.commitNow(g, now, false)
		return
	}
	c.commitIfDue(g, now)
	taken := c.take(s)
	c.recordPositions(s)
	c.inPoll = c.blocks && taken == 0
	c.busyUntil = now.Add(time.Duration(taken) * c.recordTime)
	c.batchEnds = c.busyUntil
}

// take reads all that it fetched of one partition before it goes on to the next.
func (c *simClient) take(s *sim) (taken int64) {
	const fetched = 10_000
	budget := c.speed
	if c.recordTime > 0 {
		budget = cmp.Or(c.pollRecords, fetched)
		if c.pollRecords == 1 { // a second holds many such polls
			budget = max(int64(time.Second/c.recordTime), 1)
		}
	}
	c.processing = map[cluster.TopicPartition]int64{}
	for range 2 * len(c.assigned) {
		tp := c.assigned[c.partitionIndex%len(c.assigned)]
		log := s.partition(tp)
		from, to := max(c.done[tp], c.processing[tp], log.start), log.readable()
		for log.markers[to-1] { // a client commits the last record's offset plus one
			to--
		}
		if c.fetchedTo <= from {
			c.fetchedTo = min(to, from+max(fetched, budget))
		}
		if n := min(c.fetchedTo-from, budget-taken); n > 0 && !c.paused[tp] {
			c.processing[tp], taken = from+n, taken+n
			if from+n < c.fetchedTo {
				break
			}
		}
		c.partitionIndex, c.fetchedTo = c.partitionIndex+1, 0
	}
	return taken
}

func (c *simClient) commitIfDue(g *simGroup, now time.Time) {
	if now.Sub(c.lastCommit) >= c.commitEvery {
		c.lastCommit = now
		c.commitNow(g, now, c.repeatsOffsets)
	}
}

func (c *simClient) commitNow(g *simGroup, now time.Time, unchangedToo bool) {
	for _, tp := range c.assigned {
		offset := c.done[tp]
		if c.oneShort && offset > g.commits[tp] {
			offset--
		}
		if !c.neverCommits && (unchangedToo || offset != g.commits[tp]) {
			g.commit(tp, offset, now.Add(-2*time.Millisecond))
		}
	}
}

func (c *simClient) assign(index, of int, g *simGroup, s *sim) {
	c.fetchedTo = 0
	c.assigned, c.done, c.processing = nil, map[cluster.TopicPartition]int64{}, nil
	for _, topic := range c.topics {
		for p := index; p < len(s.topics[topic].partitions); p += of {
			tp := cluster.TopicPartition{Topic: topic, Partition: int32(p)}
			c.assigned, c.done[tp] = append(c.assigned, tp), g.commits[tp]
		}
	}
	slices.SortFunc(c.assigned, cluster.TopicPartition.Compare)
}

func (c *simClient) close(g *simGroup, now time.Time) {
	c.commitNow(g, now, c.repeatsOffsets)
	c.running = false
	if c.instance == "" && c.memberID != "" {
		g.remove(c, now)
	}
}

func (c *simClient) describe(g *simGroup, s *sim) cluster.Member {
	m := cluster.Member{ID: c.memberID, InstanceID: c.instance, ClientID: c.clientID, Host: c.host}
	if !g.inClassicRebalance() {
		m.Topics, m.Assigned = c.topics, c.assigned
		m.SubscriptionVersion = cluster.Some(simOldSubscriptions[c.library])
		if _, old := simOldSubscriptions[c.library]; !old {
			m.Rack, m.SubscriptionVersion = c.rack, cluster.Some[int16](3)
		}
	}
	if g.kind == cluster.ConsumerGroup {
		m.Epoch, m.Target = cluster.Some(g.epoch), c.assigned
		if !g.rebalancing.IsZero() && !c.lastPoll.After(g.rebalancing) {
			m.Target = nil
		}
	}
	if !s.without["offsets-topic"] {
		m.SessionTimeout, m.RebalanceTimeout = cluster.Some(c.session), cluster.Some(c.sentTimeout())
	}
	return m
}

func (c *simClient) report(now time.Time) cluster.Client {
	client := cluster.Client{
		Source: c.host, ID: c.clientID, Role: cluster.Consumer, Hosts: []string{c.host}, At: now,
		LastHeartbeat: cluster.Some(now.Sub(c.lastHeartbeat)), LastPoll: cluster.Some(now.Sub(c.pollBegan)),
	}
	if now.Sub(c.longestGapAt) <= time.Minute {
		client.PollGapMax = cluster.Some(c.longestGap)
	}
	return client
}
