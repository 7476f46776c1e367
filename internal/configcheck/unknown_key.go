package configcheck

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// retired gives the replacement for each key that was removed with Kafka's Scala
// clients, or before Java 2.0.
var retired = map[string]string{
	"auto.commit.enable":           "enable.auto.commit",
	"block.on.buffer.full":         "max.block.ms",
	"consumer.id":                  "client.id",
	"consumer.timeout.ms":          "the timeout that the code gives to poll",
	"dual.commit.enabled":          "nothing: offsets are always kept in Kafka",
	"key.serializer.class":         "key.serializer",
	"metadata.fetch.timeout.ms":    "max.block.ms",
	"offsets.storage":              "nothing: offsets are always kept in Kafka",
	"producer.type":                "nothing: sends are always asynchronous",
	"queue.enqueue.timeout.ms":     "max.block.ms",
	"rebalance.backoff.ms":         "nothing: the group's coordinator runs rebalances",
	"rebalance.max.retries":        "nothing: the group's coordinator runs rebalances",
	"serializer.class":             "value.serializer",
	"timeout.ms":                   "request.timeout.ms",
	"zookeeper.connect":            "bootstrap.servers",
	"zookeeper.session.timeout.ms": "session.timeout.ms",
}

// counterparts pairs a Java setting with librdkafka's closest one, where there is no alias.
var counterparts = [][2]string{
	{"batch.size", "batch.num.messages"},
	{"buffer.memory", "queue.buffering.max.kbytes"},
	{"buffer.memory", "queue.buffering.max.messages"},
	{"fetch.max.wait.ms", "fetch.wait.max.ms"},
	{"max.request.size", "message.max.bytes"},
	{"partitioner.class", "partitioner"},
	{"receive.buffer.bytes", "socket.receive.buffer.bytes"},
	{"sasl.jaas.config", "sasl.username"},
	{"sasl.jaas.config", "sasl.password"},
	{"send.buffer.bytes", "socket.send.buffer.bytes"},
	{"ssl.truststore.location", "ssl.ca.location"},
}

// brokerKey matches the settings of brokers and topics that people try in a client.
var brokerKey = regexp.MustCompile(`^(log\.retention\.(ms|hours|bytes)|retention\.(ms|bytes)|cleanup\.policy|min\.insync\.replicas|max\.message\.bytes|` +
	`replica\.fetch\.max\.bytes|auto\.create\.topics\.enable|group\.(min|max)\.session\.timeout\.ms)$`)

// isOtherKafkaKey reports whether a key is Kafka's, though no client of today has it.
func isOtherKafkaKey(name string) bool {
	return retired[name] != "" || brokerKey.MatchString(name) || name == "rack.id" || name == "broker.rack"
}

const unlessOwnKey = "Unless the application reads it, it does nothing."

// explainUnknownKey says why the client does not use a key. It flags nothing for a key that
// is not Kafka's, and never shows the value, because a misspelt key may hold a password.
func (c *client) explainUnknownKey(e *entry, s *Setting) {
	name := e.name
	meant, role := c.nearest(name)
	// Java ignores an unknown key, but librdkafka refuses to start.
	consequence, severity := "As it stands, Java ignores it.", insight.Warning
	switch {
	case e.origin == renamed:
		return
	case e.origin == unbound, e.origin == prefixed && isTypoOf(name, []string{meant}):
		consequence = unlessOwnKey
	case e.origin == prefixed:
		consequence, severity = unlessOwnKey, insight.Notice
	case !c.isJava():
		consequence, severity = "As it stands, librdkafka refuses to start.", insight.Critical
	}
	flag := func(kind Kind, format string, args ...any) {
		s.flag(kind, severity, format+" %s", append(args, consequence)...)
	}

	switch {
	case e.origin == unbound:
		if property, ok := nearestSpringProperty(e.Path); ok && !c.has(property.name) {
			flag(Misspelt, "Spring has no such property: write spring.kafka.%s.", property.key)
		} else if meant != "" && (role == c.role || !e.shared) && !c.has(meant) {
			flag(Misspelt, "Spring has no such property: write %s.", springKeyFor(meant, role))
		}
	case c.hasFor(name, c.role):
		c.explainOtherVersion(e, s, flag)
	case c.role == ConnectWorker && c.isClients(name):
		role = cluster.Producer
		if c.onlyFor(name, cluster.Consumer) {
			role = cluster.Consumer
		}
		s.flag(Misplaced, insight.Notice, "It applies only to the clients for the worker's internal topics. For the connectors' clients, write %s.", c.spell(string(role)+"."+name))
	case c.isClient() && c.hasFor(name, opposite(c.role)) && e.origin == prefixed:
		flag(Misplaced, "It is a %s's setting.", opposite(c.role))
	case c.isClient() && c.hasFor(name, opposite(c.role)) && c.roleFromKeys:
		s.flag(Misplaced, insight.Notice, "It is a %s's setting, and does nothing unless one also reads this file.", opposite(c.role))
	case c.isClient() && c.hasFor(name, opposite(c.role)):
		s.flag(Misplaced, insight.Warning, "It is a %s's setting, and does nothing in a %s.", opposite(c.role), c.role)
	case name == "rack.id" || name == "broker.rack":
		flag(Misspelt, "A client names its zone with client.rack, and a broker with broker.rack.")
	case retired[name] != "":
		flag(Obsolete, "It was removed with Kafka's old clients. In its place use %s.", retired[name])
	case strings.Contains(name, ".") && c.otherLibrary().isClients(name):
		flag(Misplaced, "It is a setting of %s.%s", c.otherLibrary().displayName, c.counterpart(name))
	case brokerKey.MatchString(name):
		s.flag(Misplaced, insight.Notice, "It is a setting of a broker or a topic. %s", unlessOwnKey)
	case !c.isJava() && e.origin == direct && c.isClients(strings.TrimPrefix(name, "topic.")):
		flag(Unknown, "Only the settings that librdkafka keeps for each topic take the prefix topic.")
	case meant == "" || c.has(c.commonName(meant)):
	case slices.Contains(classicOnly, meant) && c.text("group.protocol") == "consumer":
		flag(Misspelt, "It looks like %s, which group.protocol=consumer does not allow. Remove it.", meant)
	case c.isOwnQuantity(e, meant, role):
		s.flag(Misspelt, insight.Notice, "Did you mean %s, which takes a plain number? %s", meant, unlessOwnKey)
	case c.form == Dotnet:
		flag(Misspelt, "Did you mean %s?", dotnetKeyFor(meant))
	default:
		flag(Misspelt, "Did you mean %s?", meant)
	}
}

// isOwnQuantity reports whether a key lacks a setting's unit because its value has one, as
// an application's own window.size=10 seconds does.
func (c *client) isOwnQuantity(e *entry, meant string, role cluster.Role) bool {
	_, want := c.normalize(c.find(meant, role), e.Value)
	return want != "" && c.form != Dotnet && strings.HasPrefix(meant, e.name+".")
}

// explainOtherVersion is for a setting that only other versions of the library have.
func (c *client) explainOtherVersion(e *entry, s *Setting, flag func(Kind, string, ...any)) {
	definitions := slices.DeleteFunc(slices.Clone(c.definitions[e.name]), func(d definition) bool { return !d.appliesTo(c.role) })
	switch first, last := definitions[0].first, definitions[len(definitions)-1].last; {
	case first > c.version && e.shared && c.find(e.name, opposite(c.role)) != nil:
	case first > c.version:
		flag(Misplaced, "It needs %s or later.", release{c.catalog, first})
	case c.versionAssumed:
		s.flag(Obsolete, insight.Notice, "%s was the last version to have it, and later ones ignore it.", release{c.catalog, last})
	default:
		flag(Obsolete, "%s no longer has it.", c.release)
	}
}

func (c *client) otherLibrary() *catalog {
	if c.isJava() {
		return catalogs()[cluster.Librdkafka]
	}
	return catalogs()[cluster.Java]
}

// counterpart returns a sentence that names this library's equivalent of the other's setting.
func (c *client) counterpart(name string) string {
	ours := []string{c.otherLibrary().commonName(name)}
	for _, pair := range counterparts {
		if i := slices.Index(pair[:], name); i >= 0 {
			ours = append(ours, pair[1-i])
		}
	}
	ours = slices.DeleteFunc(ours, func(name string) bool { return !c.hasFor(name, c.role) })
	if len(ours) == 0 {
		return ""
	}
	return " The closest setting in this library is " + strings.Join(ours, " and ") + ", which may take another unit or format."
}
