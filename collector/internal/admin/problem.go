package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/rackpulse/rackpulse/collector/internal/connect"
)

// A problem is one reason why data is missing. The zero value means no problem.
type problem struct {
	cause  string // a sentence, without its full stop
	remedy string // a sentence, or empty if the problem passes by itself
	// unserved is set if the cluster lacks the API.
	unserved bool
}

// problems is a set, in insertion order.
type problems []problem

func (ps *problems) add(more ...problem) {
	for _, one := range more {
		if one != (problem{}) && !slices.Contains(*ps, one) {
			*ps = append(*ps, one)
		}
	}
}

func (ps problems) allUnserved() bool {
	return len(ps) > 0 && !slices.ContainsFunc(ps, func(p problem) bool { return !p.unserved })
}

// maxCauses is how many causes a message lists.
const maxCauses = 3

func (ps problems) causes() string {
	var text strings.Builder
	for _, one := range ps[:min(len(ps), maxCauses)] {
		text.WriteString(" " + one.cause + ".")
	}
	if rest := len(ps) - maxCauses; rest > 0 {
		fmt.Fprintf(&text, " And %d more.", rest)
	}
	return text.String()
}

func (ps problems) remedies() string {
	var remedies []string
	for _, one := range ps {
		if one.remedy != "" && !slices.Contains(remedies, one.remedy) {
			remedies = append(remedies, one.remedy)
		}
	}
	return strings.Join(remedies, " ")
}

// api is a Kafka API, with the ACL that it needs.
type api struct{ name, acl string }

var (
	listGroups             = api{"ListGroups", "Describe on the cluster"}
	describeGroups         = api{"DescribeGroups", "Describe on every group"}
	describeConsumerGroups = api{"ConsumerGroupDescribe", "Describe on every group and topic"}
	describeShareGroups    = api{"ShareGroupDescribe", "Describe on every group and topic"}
	describeStreamsGroups  = api{"StreamsGroupDescribe", "Describe on every group and topic"}
	describeShareOffsets   = api{"DescribeShareGroupOffsets", "Describe on every group and topic"}
	offsetFetch            = api{"OffsetFetch", "Describe on every group and topic"}
	listOffsets            = api{"ListOffsets", "Describe on every topic"}
	describeBrokerConfigs  = api{"DescribeConfigs for brokers", "DescribeConfigs on the cluster"}
	describeTopicConfigs   = api{"DescribeConfigs for topics", "DescribeConfigs on every topic"}
	describeClientQuotas   = api{"DescribeClientQuotas", "DescribeConfigs on the cluster"}
	describeQuorum         = api{"DescribeQuorum", "Describe on the cluster"}
	describeLogDirs        = api{"DescribeLogDirs", "Describe on the cluster"}
)

var errOmitted = errors.New("left out of the answer")

// problem describes a failed call to b, or a failed group or partition in one.
func (a api) problem(b *broker, err error) problem {
	if connect.IsThrottled(err) || errors.Is(err, context.DeadlineExceeded) && !connect.IsNoResponse(err) && b.link.Throttled() {
		return problem{cause: b.name() + " throttles Rackpulse with a quota", remedy: "Raise Rackpulse's quota. The data source named quotas says how."}
	}
	if connect.IsNoResponse(err) {
		return problem{
			cause:  b.name() + " at " + err.Error(),
			remedy: "Check that every broker is up, and that its advertised address can be reached from here.",
		}
	}
	code, isCode := errors.AsType[sarama.KError](err)
	if !isCode {
		return problem{cause: fmt.Sprintf("%s gave no usable answer to %s: %v", b.name(), a.name, err)}
	}
	switch code {
	case sarama.ErrClusterAuthorizationFailed, sarama.ErrGroupAuthorizationFailed, sarama.ErrTopicAuthorizationFailed:
		return problem{cause: "Kafka denied " + a.name, remedy: a.grant()}
	case sarama.ErrUnsupportedVersion:
		return problem{cause: "This cluster does not serve " + a.name, unserved: true}
	case sarama.ErrOffsetsLoadInProgress:
		return problem{cause: b.name() + " is still loading its groups"}
	case sarama.ErrNotCoordinatorForConsumer:
		return problem{cause: b.name() + " has handed some groups to another coordinator"}
	case sarama.ErrNotLeaderForPartition:
		return problem{cause: b.name() + " has handed some partitions to another leader"}
	case sarama.ErrGroupIDNotFound:
		return problem{cause: b.name() + " listed a group that it then could not describe"}
	default:
		return problem{cause: fmt.Sprintf("%s answered %s with %s", b.name(), a.name, errorName(code))}
	}
}

func (a api) grant() string { return "Grant Rackpulse's principal " + a.acl + "." }

// errorName returns an error code's name as in Kafka's logs and documentation.
func errorName(code sarama.KError) string {
	if known := kerr.TypedErrorForCode(int16(code)); known != nil && known.Code == int16(code) {
		return known.Message
	}
	return "error " + strconv.Itoa(int(code))
}

func (b *broker) name() string { return "Broker " + strconv.Itoa(int(b.id)) }
