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
	// JobRun is how long each run of a job takes. Over a minute, it lets one be under way at the start.
	JobRun = 100 * time.Second
	// AbandonedFor is how long ago a group without members made its last commit.
	AbandonedFor = 16 * day
)

// Group is the consumers of a service, which read one input topic.
type Group struct {
	Name     string
	Service  *Service // nil once it is gone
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

	static, rackAware, slowing bool
}

// Member is the consumer of one replica of a service.
type Member struct {
	ClientID   string
	InstanceID string // set for a static member
	Rack       string // its client.rack, if set
}

// Groups is sorted by name. Those whose pods are replaced have no metrics, since a scrape target
// stands for one pod.
var Groups = withMembers([]Group{
	{Name: "ad-attribution", Service: service("ad-server"), Topic: topic("orders"), Library: FranzGo, Protocol: Cooperative},
	{Name: "clickstream-archiver", Service: service("clickstream-archiver"), Topic: topic("clickstream"), MaxPollInterval: 15 * time.Second, slowing: true},
	{
		Name: "email-sender", Service: service("email-sender"), Topic: topic("notifications"), SessionTimeout: 20 * time.Second,
		Faults: FaultSchedule{Fault: Hang, First: 4 * time.Minute, Lasts: 3 * CrashEvery, Every: 17 * time.Minute},
	},
	{Name: "fraud-scoring", Service: service("fraud-scoring"), Topic: topic("orders"), Protocol: Cooperative, static: true, rackAware: true},
	{
		Name: "invoice-renderer", Service: service("invoicing"), Topic: topic("invoices"), MaxPollInterval: 30 * time.Second,
		Faults: FaultSchedule{Fault: SlowHandler, First: 10 * time.Second, Lasts: 9 * SlowPollGap, Every: 13 * time.Minute},
	},
	{Name: "legacy-price-sync", Topic: topic("supplier-prices")},
	{
		Name: "loyalty-points", Service: service("loyalty"), Topic: topic("orders"), Library: Java,
		Faults: FaultSchedule{Fault: BadRollout, First: 20 * time.Second, Lasts: 5 * time.Minute, Every: 19 * time.Minute},
	},
	{Name: "order-fulfilment", Service: service("dispatch"), Topic: topic("orders"), Protocol: KIP848, rackAware: true},
	{
		// Its image was rolled out shortly before the demo's start.
		Name: "payment-ledger", Service: service("billing"), Topic: topic("payments"), Library: Java, Protocol: Cooperative, SessionTimeout: 20 * time.Second,
		Faults: FaultSchedule{Fault: OutOfMemory, First: 30*time.Second - LeakTime, Lasts: LeakTime + 4*CrashEvery, Every: 16 * time.Minute},
	},
	{Name: "privacy-eraser", Service: service("privacy-eraser"), Topic: topic("account-deletions")},
	{Name: "product-embedder", Service: service("product-embedder"), Topic: topic("product-updates"), Library: FranzGo, Protocol: KIP848, rackAware: true},
	{Name: "recommendations", Service: service("recommendations"), Topic: topic("clickstream"), Protocol: KIP848, rackAware: true},
	{
		Name: "search-indexer", Service: service("search-indexer"), Topic: topic("product-updates"), Protocol: Cooperative, rackAware: true,
		Faults: FaultSchedule{Fault: SlowGroup, First: 90 * time.Second, Lasts: 4 * time.Minute, Every: 14 * time.Minute},
	},
	{Name: "settlement-export", Service: service("settlement-export"), Topic: topic("payments"), Library: Java, Every: 5 * time.Minute},
	{
		Name: "shipment-tracker", Service: service("shipment-tracker"), Topic: topic("shipments"),
		Faults: FaultSchedule{Fault: StuckPartition, First: 150 * time.Second, Lasts: 3 * time.Minute, Every: 9 * time.Minute},
	},
	{Name: "stock-levels", Service: service("stock-levels"), Topic: topic("inventory-changes"), Library: FranzGo, Protocol: KIP848, rackAware: true},
})

// withMembers fills in default timeouts, and gives each replica of a group's service a member.
func withMembers(groups []Group) []Group {
	for i := range groups {
		g := &groups[i]
		g.SessionTimeout = cmp.Or(g.SessionTimeout, 45*time.Second)
		g.MaxPollInterval = cmp.Or(g.MaxPollInterval, 5*time.Minute)
		for n := 0; g.Service != nil && n < g.Service.Replicas; n++ {
			g.Members = append(g.Members, g.newMember(n))
		}
	}
	return groups
}

func (g *Group) newMember(replica int) Member {
	m := Member{ClientID: g.clientID(replica + 1)}
	if g.static {
		m.InstanceID = fmt.Sprintf("%s-%d", g.Name, replica)
	}
	if g.rackAware {
		m.Rack = g.Service.Zone(replica)
	}
	return m
}

// Abandoned reports whether the service is gone and only its commits remain.
func (g *Group) Abandoned() bool { return len(g.Members) == 0 }

// IsFaultyMember reports whether a fault of one member strikes that one.
func (g *Group) IsFaultyMember(member int) bool { return member == len(g.Members)-1 }
