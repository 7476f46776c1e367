package admin

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/rackpulse/rackpulse/collector/internal/connect"
)

// gap is one reason why facts are missing. The zero gap is none.
type gap struct {
	cause  string // a sentence, without its full stop
	remedy string // a sentence, or empty when waiting is the remedy
}

// gaps is a set, in the order first met.
type gaps []gap

func (g *gaps) add(more ...gap) {
	for _, one := range more {
		if one != (gap{}) && !slices.Contains(*g, one) {
			*g = append(*g, one)
		}
	}
}

// maxCauses keeps a message about many brokers readable.
const maxCauses = 3

func (g gaps) causes() string {
	var text strings.Builder
	for _, one := range g[:min(len(g), maxCauses)] {
		text.WriteString(" " + one.cause + ".")
	}
	if rest := len(g) - maxCauses; rest > 0 {
		fmt.Fprintf(&text, " And %d more.", rest)
	}
	return text.String()
}

func (g gaps) remedies() string {
	var remedies []string
	for _, one := range g {
		if one.remedy != "" && !slices.Contains(remedies, one.remedy) {
			remedies = append(remedies, one.remedy)
		}
	}
	return strings.Join(remedies, " ")
}

// api is a Kafka call, with the permission that it needs.
type api struct{ name, acl string }

var (
	listGroups             = api{"ListGroups", "Describe on the cluster"}
	describeGroups         = api{"DescribeGroups", "Describe on every group"}
	describeConsumerGroups = api{"ConsumerGroupDescribe", "Describe on every group and topic"}
	offsetFetch            = api{"OffsetFetch", "Describe on every group and topic"}
	listOffsets            = api{"ListOffsets", "Describe on every topic"}
	describeBrokerConfigs  = api{"DescribeConfigs for brokers", "DescribeConfigs on the cluster"}
	describeTopicConfigs   = api{"DescribeConfigs for topics", "DescribeConfigs on every topic"}
	describeLogDirs        = api{"DescribeLogDirs", "Describe on the cluster"}
)

var errOmitted = errors.New("left out of the answer")

// gap words the failure of a call to b, in whole or for one group or partition.
func (a api) gap(b *broker, err error) gap {
	if connect.Unanswered(err) {
		return gap{
			cause:  b.name() + " at " + err.Error(),
			remedy: "Check that every broker is up, and that its advertised address can be reached from here.",
		}
	}
	code, isCode := errors.AsType[sarama.KError](err)
	if !isCode {
		return gap{cause: fmt.Sprintf("%s gave no usable answer to %s: %v", b.name(), a.name, err)}
	}
	switch code {
	case sarama.ErrClusterAuthorizationFailed, sarama.ErrGroupAuthorizationFailed, sarama.ErrTopicAuthorizationFailed:
		return gap{cause: "Kafka denied " + a.name, remedy: a.grant()}
	case sarama.ErrUnsupportedVersion:
		return gap{cause: "This cluster does not serve " + a.name}
	case sarama.ErrOffsetsLoadInProgress:
		return gap{cause: b.name() + " is still loading its groups"}
	case sarama.ErrNotCoordinatorForConsumer:
		return gap{cause: b.name() + " has handed some groups to another coordinator"}
	case sarama.ErrNotLeaderForPartition:
		return gap{cause: b.name() + " has handed some partitions to another leader"}
	case sarama.ErrGroupIDNotFound:
		return gap{cause: b.name() + " listed a group that it then could not describe"}
	default:
		return gap{cause: fmt.Sprintf("%s answered %s with %s", b.name(), a.name, errorName(code))}
	}
}

func (a api) grant() string { return "Grant Rackpulse's principal " + a.acl + "." }

// errorName spells an error code as Kafka's logs and documentation do.
func errorName(code sarama.KError) string {
	if known := kerr.TypedErrorForCode(int16(code)); known != nil && known.Code == int16(code) {
		return known.Message
	}
	return "error " + strconv.Itoa(int(code))
}

func (b *broker) name() string { return "Broker " + strconv.Itoa(int(b.id)) }
