package cluster

// GroupKind says how a group reads, and so what can be known about it.
type GroupKind uint8

// The kinds of group.
const (
	KindOther           GroupKind = iota // another user of the classic protocol, such as Schema Registry
	KindClassic                          // consumers on the classic protocol
	KindConsumer                         // consumers on the KIP-848 protocol
	KindStreams                          // a Kafka Streams application on the classic protocol
	KindStreamsProtocol                  // a Kafka Streams application on the KIP-1071 protocol
	KindShare
	KindConnect      // Connect workers; a sink's tasks form a consumer group of their own
	KindSelfAssigned // readers that commit without joining, as Flink does
	KindUncommitted  // readers that neither join nor commit, as Spark does
)

// Capabilities is a set of things that a kind of group does.
type Capabilities uint16

// The capabilities.
const (
	Offsets           Capabilities = 1 << iota // it commits offsets that Rackpulse reads
	Members                                    // its readers join the group and heartbeat
	Polls                                      // its members call a poll loop, which may have a time limit
	EagerRebalances                            // a rebalance stops every member, unless the assignor is cooperative
	LeaveRequests                              // a member that is closed tells the coordinator, unless it is static
	RebalanceSettings                          // the application chooses its assignor and its protocol
	// Acknowledgements means that members acknowledge single records, and the broker derives
	// a start offset from them. That stands for the commit, and is not in the offsets topic.
	Acknowledgements
	SharedPartitions // several members may read one partition, so more members than partitions help
	LeaderFetches    // it fetches from leaders, whatever its members' racks
)

var capabilities = [...]Capabilities{
	KindOther:           Members,
	KindClassic:         Offsets | Members | Polls | EagerRebalances | LeaveRequests | RebalanceSettings,
	KindConsumer:        Offsets | Members | Polls | LeaveRequests | RebalanceSettings,
	KindStreams:         Offsets | Members | Polls,
	KindStreamsProtocol: Offsets | Members | Polls | LeaveRequests,
	KindShare:           Offsets | Members | Polls | LeaveRequests | Acknowledgements | SharedPartitions | LeaderFetches,
	KindConnect:         Members,
	KindSelfAssigned:    Offsets | Polls,
	KindUncommitted:     Offsets | Polls,
}

// Has reports whether the set holds all of needed.
func (c Capabilities) Has(needed Capabilities) bool { return c&needed == needed }

// Capabilities returns the capabilities of groups of this kind.
func (k GroupKind) Capabilities() Capabilities { return capabilities[k] }

// Has reports whether groups of this kind have all of needed.
func (k GroupKind) Has(needed Capabilities) bool { return capabilities[k].Has(needed) }

// Kind returns the kind that the group's description shows. Without client metrics it is
// never KindSelfAssigned, which then only commits that move without members can show.
func (g *Group) Kind() GroupKind {
	switch {
	case g.FromMetrics.Members && g.FromMetrics.Commits, g.Type == NoGroup:
		return KindUncommitted
	case g.FromMetrics.Members:
		return KindSelfAssigned
	case g.Type == ShareGroup:
		return KindShare
	case g.Type == StreamsGroup:
		return KindStreamsProtocol
	case g.Type == ConsumerGroup:
		return KindConsumer
	case g.ProtocolType == "connect":
		return KindConnect
	case g.Type != ClassicGroup || g.ProtocolType != "consumer" && g.ProtocolType != "":
		return KindOther
	case g.Assignor == "stream":
		return KindStreams
	}
	return KindClassic
}
