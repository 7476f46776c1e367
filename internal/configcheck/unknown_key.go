package configcheck

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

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

var (
	// pluginKey matches keys that serializers and wrappers of librdkafka read.
	pluginKey = regexp.MustCompile(`^(schema\.re|basic\.auth\.|bearer\.auth\.|auto\.register\.|use\.latest\.|specific\.|avro\.|json\.|apicurio\.|` +
		`(key|value)\.subject\.|((key|value)\.)?(de)?serializer\.encoding|spring\.(json|deserializer|kafka)\.|config\.providers|go\.|dotnet\.)`)
	brokerKey = regexp.MustCompile(`^(log\.(retention|segment|dir)|retention\.|segment\.|cleanup\.policy|min\.insync\.|num\.|replica|max\.message\.bytes|` +
		`auto\.create\.topics|(advertised\.)?listeners|unclean\.|group\.(min|max)\.)`)
)

// explainUnknownKey says why the client does not use a key. It never shows the value,
// because a misspelt key may hold a password.
func (c *client) explainUnknownKey(e *entry, s *Setting) {
	s.Key = shownKey(e)
	// Java ignores an unknown key, but librdkafka refuses to start.
	consequence, severity := "As it stands, Java ignores it.", insight.Warning
	if e.origin == springUnbound {
		consequence = "As it stands, Spring ignores it."
	} else if !c.isJava() {
		consequence, severity = "As it stands, librdkafka refuses to start.", insight.Critical
	}
	// flagKnown is for a key that is recognised, and so is safe to show.
	flagKnown := func(kind Kind, format string, args ...any) {
		s.Key = e.Key
		s.flag(kind, severity, format+" %s", append(args, consequence)...)
	}

	name := e.name
	switch meant, role := c.nearest(name); {
	case e.origin == springOwn:
		s.About = "Spring reads this itself. It is not checked."
	case pluginKey.MatchString(name) && e.origin != springUnbound:
		s.About = "A serializer or a wrapper reads this, not the client. It is not checked."
	case e.origin == springUnbound && meant != "":
		flagKnown(Misspelt, "Spring has no such property: write %s.", springKeyFor(meant, role))
	case name == "rack.id" || name == "broker.rack":
		flagKnown(Misspelt, "A client names its zone with client.rack, and a broker with broker.rack.")
	case c.find(name, opposite(c.role)) != nil:
		s.Key = e.Key
		s.flag(Misplaced, insight.Warning, "It is a %s's setting, and does nothing in a %s.", opposite(c.role), c.role)
	case c.catalog.has(name) && c.definitions[name][0].first > c.version:
		flagKnown(Misplaced, "It needs %s or later.", release{c.catalog, c.definitions[name][0].first})
	case c.catalog.has(name):
		flagKnown(Obsolete, "%s no longer has it.", c.release)
	case retired[name] != "":
		flagKnown(Obsolete, "It went with Kafka's old clients. In its place use %s.", retired[name])
	case c.otherLibrary().has(name):
		flagKnown(Misplaced, "It is a setting of %s.%s", c.otherLibrary().displayName, c.counterpart(name))
	case brokerKey.MatchString(name) && s.Key != "":
		flagKnown(Misplaced, "It is a setting of a broker or a topic.")
	case meant != "" && (s.Key != "" || len(name) <= len(meant)+maxTypos):
		flagKnown(Misspelt, "Did you mean %s?", meant)
	case s.Key == "":
		s.flag(Unknown, severity, "This line sets nothing that is known, and is not shown because it may be part of a secret. "+
			"If it belongs to the line above, end that line with a backslash.")
	default:
		s.flag(Unknown, severity, "%s has no such setting. Unless the application reads it, remove it. %s", c.release, consequence)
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
	ours = slices.DeleteFunc(ours, func(name string) bool { return !c.catalog.has(name) })
	if len(ours) == 0 {
		return ""
	}
	return " Here, use " + strings.Join(ours, " and ") + "."
}

const maxTypos = 2

var separators = strings.NewReplacer(".", "", "_", "", "-", "", " ", "")

func normalizeKey(key string) string { return separators.Replace(strings.ToLower(key)) }

// nearest returns the setting that a key was probably meant to be, and its role. It
// allows for case, separators, a prefix, a missing unit and up to two typos.
func (c *client) nearest(key string) (name string, role cluster.Role) {
	if len(key) > maxKeyBytes {
		return "", ""
	}
	wrong, dotted := normalizeKey(key), strings.ToLower(strings.ReplaceAll(key, "_", "."))
	distance := func(name string) int {
		right := normalizeKey(name)
		switch {
		case right == wrong:
			return 0
		case right == wrong+"ms", right == wrong+"bytes", strings.HasSuffix(dotted, "."+name), normalizeKey(strings.TrimPrefix(springKeyFor(name, c.role), "spring.kafka."+string(c.role))) == wrong:
			return 1
		case max(len(right)-len(wrong), len(wrong)-len(right)) > maxTypos:
			return maxTypos + 1
		}
		return levenshtein.ComputeDistance(wrong, right)
	}
	least := maxTypos + 1
	for _, candidate := range slices.Sorted(maps.Keys(c.definitions)) {
		d := cmp.Or(c.find(candidate, c.role), c.find(candidate, opposite(c.role)))
		if d == nil {
			continue
		}
		if n := distance(candidate); n < least && n <= len(candidate)/3 {
			least, name, role = n, candidate, c.role
			if !d.appliesTo(role) {
				role = opposite(role)
			}
		}
	}
	return name, role
}
