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

// Retry is how a consumer tries a failed record again.
type Retry string

// The ways of retrying. Each waits half a second between attempts.
const (
	// RetryBySeek rewinds the partition and keeps polling.
	RetryBySeek Retry = "seek"
	// RetryByErrorHandler throws to Spring's DefaultErrorHandler, which
	// rewinds every partition with unhandled records and keeps polling.
	RetryByErrorHandler Retry = "error-handler"
	// RetryInPlace loops inside the partition's own goroutine.
	RetryInPlace Retry = "in-place"
)

// Retry returns the way that this library's users retry.
func (k Kind) Retry() Retry {
	switch k {
	case Spring:
		return RetryByErrorHandler
	case Sarama:
		return RetryInPlace
	default:
		return RetryBySeek
	}
}
