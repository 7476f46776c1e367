package clients

// Runtime is a kind of process that hosts clients.
type Runtime string

// The runtimes.
const (
	JVM    Runtime = "jvm"
	Python Runtime = "python"
	Go     Runtime = "go"
)

// Kind is a consumer library, used in one particular way.
type Kind string

// The kinds of consumer.
const (
	JavaClassic Kind = "java-classic"
	JavaKIP848  Kind = "java-kip848"
	Spring      Kind = "spring"
	Librdkafka  Kind = "librdkafka"
	Sarama      Kind = "sarama"
)

// Kinds lists every kind of consumer.
func Kinds() []Kind { return []Kind{JavaClassic, JavaKIP848, Spring, Librdkafka, Sarama} }

// Runtime returns the host that the kind needs, or "" for an unknown kind.
func (k Kind) Runtime() Runtime {
	switch k {
	case JavaClassic, JavaKIP848, Spring:
		return JVM
	case Librdkafka:
		return Python
	case Sarama:
		return Go
	}
	return ""
}
