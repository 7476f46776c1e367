package configcheck

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// brokerLimit is a bound that brokers put on a client's setting.
type brokerLimit struct {
	setting, key string
	isMinimum    bool
	kafkaDefault time.Duration
	of           func(cluster.ClientLimits) cluster.Maybe[time.Duration]
}

var (
	shortestSession = brokerLimit{session, "group.min.session.timeout.ms", true, 6 * time.Second,
		func(l cluster.ClientLimits) cluster.Maybe[time.Duration] { return l.MinSession }}
	longestSession = brokerLimit{session, "group.max.session.timeout.ms", false, 30 * time.Minute,
		func(l cluster.ClientLimits) cluster.Maybe[time.Duration] { return l.MaxSession }}
	longestTransaction = brokerLimit{"transaction.timeout.ms", "transaction.max.timeout.ms", false, 15 * time.Minute,
		func(l cluster.ClientLimits) cluster.Maybe[time.Duration] { return l.MaxTransaction }}
)

func (c *client) checkAgainst(in *insight.Cluster) {
	if c.role == cluster.Producer {
		if c.has("transactional.id") {
			c.checkLimit(in, longestTransaction, "transactional.id")
		}
		c.checkTopics(in)
		if c.producesByRack() {
			c.checkRack(in, "records go to any leader")
		}
		return
	}
	if c.classic() {
		c.checkLimit(in, shortestSession, "group.id")
		c.checkLimit(in, longestSession, "group.id")
	}
	c.checkRack(in, "fetches go to the leader")
}

// checkLimit flags a setting that is past the brokers' limit. If only its default is,
// the problem goes on the setting called fallback.
func (c *client) checkLimit(in *insight.Cluster, l brokerLimit, fallback string) {
	value, read := c.amount(l.setting), false
	breaks := func(limit time.Duration) bool {
		ms := amount(limit.Milliseconds())
		return l.isMinimum && value < ms || !l.isMinimum && value > ms
	}
	for i := range in.Brokers {
		limit, known := l.of(in.Brokers[i].Limits).Get()
		read = read || known
		if known && breaks(limit) {
			c.firstSet(l.setting, fallback).flag(Cluster, insight.Critical,
				"This cluster refuses a %s of %s: its %s is %d.", l.setting, value, l.key, limit.Milliseconds())
			return
		}
	}
	if !read && breaks(l.kafkaDefault) {
		c.firstSet(l.setting).flag(Cluster, insight.Warning,
			"This cluster probably refuses it. Its %s could not be read, and is %d unless changed.", l.key, l.kafkaDefault.Milliseconds())
	}
}

func (c *client) checkTopics(in *insight.Cluster) {
	where := func(holds func(*insight.Topic, cluster.TopicConfig) bool) (names []string) {
		for i := range in.Topics {
			if t := &in.Topics[i]; !t.Internal && t.Config.Known && holds(t, t.Config.Value) {
				names = append(names, t.Name)
			}
		}
		return names
	}
	for _, size := range []struct{ name, subject string }{
		{"batch.size", "A full batch"}, {"max.request.size", "A record this large"}, {"message.max.bytes", "A record this large"},
	} {
		if names := where(func(_ *insight.Topic, t cluster.TopicConfig) bool {
			return t.MaxMessageBytes > 0 && c.amount(size.name) > amount(t.MaxMessageBytes)
		}); len(names) > 0 {
			c.firstSet(size.name).flag(Cluster, insight.Warning, "%s is refused by %s, whose max.message.bytes is lower, unless compression shrinks it enough.", size.subject, countAndList(names, "topic"))
		}
	}
	if names := where(func(t *insight.Topic, _ cluster.TopicConfig) bool { return t.UnderMinInSync() > 0 }); len(names) > 0 && c.text("acks") == "all" {
		c.firstSet("acks").flag(Cluster, insight.Warning, "Writes with acks=all are currently refused by %s, where fewer replicas are in sync than min.insync.replicas.", countAndList(names, "topic"))
	}
}

// checkRack is told what happens if no broker is in the client's rack.
func (c *client) checkRack(in *insight.Cluster, otherwise string) {
	rack, s := c.text("client.rack"), c.firstSet("client.rack")
	switch {
	case rack == "" || len(in.Brokers) == 0:
	case len(in.Zones) == 0:
		s.flag(Cluster, insight.Warning, "It does nothing here, because no broker has a broker.rack.")
	case !slices.Contains(in.Zones, rack):
		s.flag(Cluster, insight.Warning, "It must equal a broker's rack exactly, or %s. This cluster has %s.", otherwise, countAndList(in.Zones, "rack"))
	case c.role == cluster.Consumer && slices.ContainsFunc(in.Brokers, func(b insight.Broker) bool { return b.RackAware == cluster.Some(false) }):
		s.flag(Cluster, insight.Warning, "Fetches still go to the leader wherever a broker has no replica.selector.class, as here.")
	}
}

// countAndList counts names, and lists the first few: "5 topics (a, b, c, …)".
func countAndList(names []string, noun string) string {
	const few = 3
	listed := names
	if len(names) > few {
		listed = append(slices.Clone(names[:few]), "…")
	}
	return fmt.Sprintf("%s (%s)", human.Count(len(names), noun), strings.Join(listed, ", "))
}
