package configcheck

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/textfile"
)

// Spring Boot binds a key in any case, and with any separators between its words.
var (
	springPrefix = regexp.MustCompile(`(?i)^spring[._]kafka[._]`)
	springKey    = regexp.MustCompile(`(?is)^spring[._]kafka[._](?:(producer|consumer)[._])?(?:properties[._]?\[(.*)\]$|properties[._](.*)|(.*))`)
	springsOwn   = regexp.MustCompile(`(?i)^(listener|template|admin|streams|jaas|retry|ssl)[._](.*)`)
	listIndex    = regexp.MustCompile(`\[\d+\]$`)
)

// springProperty is a property that Spring Boot converts to a client setting.
type springProperty struct {
	role    cluster.Role // empty if it may be under producer, consumer or neither
	key     string
	name    string
	convert func(string) string // may be nil
}

var springProperties = []springProperty{
	{"", "bootstrap-servers", "bootstrap.servers", nil},
	{"", "client-id", "client.id", nil},
	{"", "security.protocol", "security.protocol", nil},
	{"", "ssl.key-password", "ssl.key.password", nil},
	{"", "ssl.key-store-certificate-chain", "ssl.keystore.certificate.chain", nil},
	{"", "ssl.key-store-key", "ssl.keystore.key", nil},
	{"", "ssl.key-store-location", "ssl.keystore.location", nil},
	{"", "ssl.key-store-password", "ssl.keystore.password", nil},
	{"", "ssl.key-store-type", "ssl.keystore.type", nil},
	{"", "ssl.protocol", "ssl.protocol", nil},
	{"", "ssl.trust-store-certificates", "ssl.truststore.certificates", nil},
	{"", "ssl.trust-store-location", "ssl.truststore.location", nil},
	{"", "ssl.trust-store-password", "ssl.truststore.password", nil},
	{"", "ssl.trust-store-type", "ssl.truststore.type", nil},

	{cluster.Producer, "acks", "acks", nil},
	{cluster.Producer, "batch-size", "batch.size", springBytes},
	{cluster.Producer, "buffer-memory", "buffer.memory", springBytes},
	{cluster.Producer, "compression-type", "compression.type", nil},
	{cluster.Producer, "key-serializer", "key.serializer", nil},
	{cluster.Producer, "retries", "retries", nil},
	{cluster.Producer, "transaction-id-prefix", "transactional.id", nil},
	{cluster.Producer, "value-serializer", "value.serializer", nil},

	{cluster.Consumer, "auto-commit-interval", "auto.commit.interval.ms", springMillis},
	{cluster.Consumer, "auto-offset-reset", "auto.offset.reset", nil},
	{cluster.Consumer, "enable-auto-commit", "enable.auto.commit", springBoolean},
	{cluster.Consumer, "fetch-max-wait", "fetch.max.wait.ms", springMillis},
	{cluster.Consumer, "fetch-min-size", "fetch.min.bytes", springBytes},
	{cluster.Consumer, "group-id", "group.id", nil},
	{cluster.Consumer, "heartbeat-interval", "heartbeat.interval.ms", springMillis},
	{cluster.Consumer, "isolation-level", "isolation.level", springEnum},
	{cluster.Consumer, "key-deserializer", "key.deserializer", nil},
	{cluster.Consumer, "max-poll-interval", "max.poll.interval.ms", springMillis},
	{cluster.Consumer, "max-poll-records", "max.poll.records", nil},
	{cluster.Consumer, "value-deserializer", "value.deserializer", nil},
}

// bindSpring keeps the keys under spring.kafka.
func (r *Report) bindSpring(pairs []textfile.Property) (entries []entry) {
	for _, p := range pairs {
		if springPrefix.MatchString(p.Key) {
			entries = append(entries, bind(p))
		}
	}
	if skipped := len(pairs) - len(entries); skipped > 0 {
		r.note("Left out: %s outside spring.kafka.", human.Count(skipped, "key"))
	}
	return entries
}

func bind(p textfile.Property) entry {
	parts := springKey.FindStringSubmatch(p.Key)
	e := entry{Property: p, role: cluster.Role(strings.ToLower(parts[1]))}
	if e.role != "" {
		e.precedence = 2
	}
	if passed := parts[2] + parts[3]; passed != "" {
		e.name, e.origin = strings.Trim(passed, "[]"), springMap
		e.precedence++
		if p.Key == strings.ToUpper(p.Key) { // an environment variable
			e.name = strings.ToLower(strings.ReplaceAll(e.name, "_", "."))
		}
		return e
	}

	e.name, e.origin = parts[4], springUnbound
	for _, property := range springProperties {
		if normalizeKey(property.key) == normalizeKey(listIndex.ReplaceAllString(parts[4], "")) && (property.role == "" || property.role == e.role) {
			e.name, e.origin = property.name, springTyped
			if property.convert != nil {
				e.Value = property.convert(e.Value)
			}
			return e
		}
	}
	if own := springsOwn.FindStringSubmatch(e.name); own != nil {
		if isSSL := strings.EqualFold(own[1], "ssl"); isSSL && normalizeKey(own[2]) == "bundle" || !isSSL && e.role == "" {
			e.origin = springOwn
		}
	}
	return e
}

// springKeyFor returns the Spring key that sets a client setting.
func springKeyFor(name string, role cluster.Role) string {
	for _, property := range springProperties {
		if property.name == name {
			return "spring.kafka." + string(role) + "." + property.key
		}
	}
	return "spring.kafka." + string(role) + ".properties." + name
}

// These conversions return a value that they cannot parse unchanged, so that the
// client's own validation reports it.

func springBytes(value string) string {
	return scaled(strings.ToUpper(value), value, map[string]int64{"B": 1, "KB": 1 << 10, "MB": 1 << 20, "GB": 1 << 30})
}

var isoDuration = regexp.MustCompile(`^pt(\d+h)?(\d+m)?([\d.]+s)?$`)

func springMillis(value string) string {
	lower := strings.ToLower(value)
	if d, err := time.ParseDuration(strings.TrimPrefix(lower, "pt")); err == nil && isoDuration.MatchString(lower) {
		return strconv.FormatInt(d.Milliseconds(), 10)
	}
	return scaled(lower, value, map[string]int64{"ms": 1, "s": 1000, "m": 60_000, "h": 3_600_000, "d": 86_400_000})
}

func scaled(text, otherwise string, units map[string]int64) string {
	unit := strings.TrimLeft(text, "0123456789")
	n, err := strconv.ParseInt(strings.TrimSuffix(text, unit), 10, 32)
	if err != nil || units[unit] == 0 {
		return otherwise
	}
	return strconv.FormatInt(n*units[unit], 10)
}

func springBoolean(value string) string {
	switch strings.ToLower(value) {
	case "on", "yes", "1":
		return "true"
	case "off", "no", "0":
		return "false"
	}
	return value
}

func springEnum(value string) string { return strings.ToLower(strings.ReplaceAll(value, "-", "_")) }
