package clients

// Runtime is a kind of process that hosts clients.
type Runtime string

// The runtimes.
const (
	JVM    Runtime = "jvm"
	Python Runtime = "python"
	Go     Runtime = "go"
	Node   Runtime = "node"
	// FlinkJVM has Flink's class path, with the Kafka client that its connector asks for.
	FlinkJVM Runtime = "flink"
)

// IsJVM reports whether the runtime takes a HostSpec's JVM fields.
func (r Runtime) IsJVM() bool { return r == JVM || r == FlinkJVM }

// Kind is a consumer library, used in one particular way.
type Kind string

// The kinds of consumer.
const (
	JavaClassic Kind = "java-classic"
	JavaKIP848  Kind = "java-kip848"
	Spring      Kind = "spring"
	Librdkafka  Kind = "librdkafka"
	Sarama      Kind = "sarama"

	JavaShare       Kind = "java-share"
	JavaAssigned    Kind = "java-assigned"    // calls assign(), and never commits
	JavaNoCommit    Kind = "java-no-commit"   // subscribes, and never commits
	Streams         Kind = "streams"          // under the classic protocol
	StreamsProtocol Kind = "streams-protocol" // under KIP-1071
	ConnectSink     Kind = "connect-sink"
	Flink           Kind = "flink"

	KafkaJS     Kind = "kafkajs"
	KafkaPython Kind = "kafka-python"
	Aiokafka    Kind = "aiokafka"
	FranzGo     Kind = "franz-go"
	KafkaGo     Kind = "kafka-go"
)

// Kinds lists the kinds that take Java's property names and commit as members of a consumer group.
func Kinds() []Kind { return []Kind{JavaClassic, JavaKIP848, Spring, Librdkafka, Sarama} }

// Runtime returns the host that the kind needs, or "" for an unknown kind.
func (k Kind) Runtime() Runtime {
	switch k {
	case JavaClassic, JavaKIP848, Spring, JavaShare, JavaAssigned, JavaNoCommit, Streams, StreamsProtocol, ConnectSink:
		return JVM
	case Flink:
		return FlinkJVM
	case Librdkafka, KafkaPython, Aiokafka:
		return Python
	case Sarama, FranzGo, KafkaGo:
		return Go
	case KafkaJS:
		return Node
	}
	return ""
}
