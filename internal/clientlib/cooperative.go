package clientlib

import (
	"fmt"

	"github.com/rackpulse/rackpulse/internal/insight"
)

// assignors is how a library's list of assignors is written. It is zero if the library
// cannot rebalance cooperatively.
type assignors struct {
	list, separator string // list is a format for the joined assignors
	cooperative     string
	// eager holds the assignors that may be listed beside the cooperative one, by the name
	// that the group shows. It is nil if the library refuses such a list.
	eager map[string]string
	note  string // ends the first step
}

const javaAssignor = "org.apache.kafka.clients.consumer."

var (
	javaAssignors = assignors{
		list: "%s", separator: ",", cooperative: javaAssignor + "CooperativeStickyAssignor",
		eager: map[string]string{"range": javaAssignor + "RangeAssignor", "roundrobin": javaAssignor + "RoundRobinAssignor", "sticky": javaAssignor + "StickyAssignor"},
		note:  " Skip this deploy if every member is of version 3.0 or later and has the default list.",
	}
	librdkafkaAssignors = assignors{
		list: "%s", cooperative: "cooperative-sticky",
		note: " A rebalance callback that calls assign or unassign must call their incremental forms instead.",
	}
	saramaAssignors = assignors{
		list: "[]sarama.BalanceStrategy{%s}", separator: ", ", cooperative: "sarama.NewBalanceStrategyCooperativeSticky()",
		eager: map[string]string{
			"range": "sarama.NewBalanceStrategyRange()", "roundrobin": "sarama.NewBalanceStrategyRoundRobin()", "sticky": "sarama.NewBalanceStrategySticky()",
		},
		note: " It needs a recent Sarama, such as 1.62. The group may then show cooperative-sticky, but stays eager until the second deploy.",
	}
	franzGoAssignors = assignors{
		list: "%s", separator: ", ", cooperative: "kgo.CooperativeStickyBalancer()",
		eager: map[string]string{"range": "kgo.RangeBalancer()", "roundrobin": "kgo.RoundRobinBalancer()", "sticky": "kgo.StickyBalancer()"},
	}
	kafkaPythonAssignors = assignors{
		list: "[%s]", cooperative: "CooperativeStickyAssignor",
		note: " It needs version 3.0, and the class is in kafka.coordinator.assignors.cooperative_sticky.",
	}
)

// CooperativeSteps returns the deploys that take a running group from an eager assignor to
// cooperative rebalancing, the first after opening. It returns none if the library cannot.
func (l *Library) CooperativeSteps(opening, assignor string) []insight.Advice {
	a := &l.assignors
	listing := func(assignors string) []insight.Setting {
		return []insight.Setting{setting(l.Settings.Assignors, fmt.Sprintf(a.list, assignors))}
	}
	switch {
	case l.ID == "":
		return []insight.Advice{{Text: opening + " The client library is not known, so see its manual first: some lack it, some need every member stopped, " +
			"and some need two deploys. Java's needs " + java.Settings.Assignors + " with CooperativeStickyAssignor added, and then with that alone."}}
	case a.cooperative == "":
		return nil
	case a.eager == nil:
		text := " " + l.Name + " cannot mix the two kinds of assignor, so stop every member before you start any with this setting."
		return []insight.Advice{{Text: opening + text + a.note, Settings: listing(a.cooperative)}}
	}
	first := insight.Advice{Text: opening + " It takes two deploys. In the first, list the cooperative assignor before the present one." + a.note}
	if present, known := a.eager[assignor]; known {
		first.Settings = listing(a.cooperative + a.separator + present)
	}
	return []insight.Advice{first, {
		Text:     "Once every member lists the cooperative assignor, deploy again with it alone. If you do that too early, the group refuses the new members.",
		Settings: listing(a.cooperative),
	}}
}
