package cluster

// Voter is a KRaft controller with a vote. Leaders are elected only while most voters are up.
type Voter struct {
	ID int32 // also a broker's, if the node has both roles
	// Down is set if it has stopped fetching from the active controller. Kafka says so from 3.3.
	Down bool
}

// QuorumNotServed is why the voters are unknown where the brokers lack DescribeQuorum.
const QuorumNotServed = "The brokers do not report the controller quorum, as with ZooKeeper and some hosted services. " +
	"If you run ZooKeeper, check that the loss of one zone would leave most of its servers."
