package company

import (
	"cmp"
	"fmt"
	"time"
)

// Protocol is a group's rebalance protocol.
type Protocol uint8

// The protocols.
const (
	Eager       Protocol = iota // classic, with the range assignor
	Cooperative                 // classic, with the cooperative sticky assignor
	KIP848
)

// Library is the client that a service is written with.
type Library uint8

// The libraries.
const (
	JavaWithMetrics Library = iota
	Java
	FranzGo
)

// Settings of the consumers, at Java's defaults.
const (
	HeartbeatEvery = 3 * time.Second
	CommitEvery    = 5 * time.Second
	MaxPollRecords = 500
)

const (
	// JobRun is how long a job stays in its group on each run.
	JobRun = 15 * time.Second
	// AbandonedFor is how long ago a group without members made its last commit.
	AbandonedFor = 16 * day
)

// Group is a service that reads one input topic.
type Group struct {
	Name     string
	Topic    *Topic
	Protocol Protocol
	Library  Library
	Members  []Member

	Framework   Framework
	Repartition *Topic // which a Streams application reads too

	SessionTimeout, MaxPollInterval time.Duration
	// Every is set for a job, which drains its topic that often and leaves.
	Every  time.Duration
	Faults FaultSchedule

	size                        int
	static, rackAware, unmapped bool
}

// Member is one process of a service.
type Member struct {
	ClientID   string
	InstanceID string // set for a static member
	Host       string
	Zone       int    // an index of Zones
	Rack       string // its client.rack, if set
}

// Groups is sorted by name.
var Groups = withMembers(0, []Group{
	{Name: "ad-attribution", Topic: topic("clickstream"), size: 2, Library: FranzGo, Protocol: Cooperative, unmapped: true},
	{Name: "clickstream-archiver", Topic: topic("clickstream"), size: 3},
	{
		Name: "email-sender", Topic: topic("notifications"), size: 3, SessionTimeout: 20 * time.Second,
		Faults: FaultSchedule{Fault: CrashLoop, First: 20 * time.Second, Lasts: 3 * CrashEvery, Every: 17 * time.Minute},
	},
	{Name: "fraud-scoring", Topic: topic("orders"), size: 3, Protocol: Cooperative, static: true, rackAware: true},
	{
		Name: "invoice-renderer", Topic: topic("invoices"), size: 2, MaxPollInterval: 30 * time.Second,
		Faults: FaultSchedule{Fault: SlowHandler, First: 10 * time.Second, Lasts: 9 * SlowPollGap, Every: 13 * time.Minute},
	},
	{Name: "legacy-price-sync", Topic: topic("supplier-prices")},
	{Name: "loyalty-points", Topic: topic("orders"), size: 2, Library: Java},
	{Name: "order-fulfilment", Topic: topic("orders"), size: 3, Protocol: KIP848, rackAware: true},
	{Name: "payment-ledger", Topic: topic("payments"), size: 2, Protocol: Cooperative},
	{Name: "privacy-eraser", Topic: topic("account-deletions"), size: 1},
	{Name: "recommendations", Topic: topic("clickstream"), size: 3, Protocol: KIP848, rackAware: true},
	{
		Name: "search-indexer", Topic: topic("product-updates"), size: 2, Protocol: Cooperative,
		Faults: FaultSchedule{Fault: SlowGroup, First: 90 * time.Second, Lasts: 4 * time.Minute, Every: 14 * time.Minute},
	},
	{Name: "settlement-export", Topic: topic("payments"), size: 1, Library: Java, Every: 5 * time.Minute},
	{
		Name: "shipment-tracker", Topic: topic("shipments"), size: 2,
		Faults: FaultSchedule{Fault: StuckPartition, First: 10 * time.Second, Lasts: 3 * time.Minute, Every: 9 * time.Minute},
	},
	{Name: "stock-levels", Topic: topic("inventory-changes"), size: 3, Library: FranzGo, Protocol: KIP848, rackAware: true},
})

// withMembers fills in default timeouts, creates the members, and spreads them over the zones.
// serial is how many hosts are taken already.
func withMembers(serial int, groups []Group) []Group {
	for i := range groups {
		g := &groups[i]
		g.SessionTimeout = cmp.Or(g.SessionTimeout, 45*time.Second)
		g.MaxPollInterval = cmp.Or(g.MaxPollInterval, 5*time.Minute)
		for n := range g.size {
			serial++
			g.Members = append(g.Members, g.newMember(n+1, serial))
		}
	}
	return groups
}

func (g *Group) newMember(n, serial int) Member {
	m := Member{ClientID: g.clientID(n), Zone: (serial + 1) % len(Zones)}
	m.Host = host(Zones[m.Zone].Subnet, serial)
	if g.unmapped {
		m.Host = host(unmapped, serial)
	}
	if g.static {
		m.InstanceID = fmt.Sprintf("%s-%d", g.Name, n-1)
	}
	if g.rackAware {
		m.Rack = Zones[m.Zone].Name
	}
	return m
}

// Abandoned reports whether the service is gone and only its commits remain.
func (g *Group) Abandoned() bool { return len(g.Members) == 0 }

// IsFaultyMember reports whether a slow handler, a crash loop or a failed task affects that member.
func (g *Group) IsFaultyMember(member int) bool { return member == len(g.Members)-1 }
