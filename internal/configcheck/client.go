package configcheck

import (
	"cmp"
	"math"
	"strconv"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// client is a config as one producer or consumer receives it.
type client struct {
	release
	role   cluster.Role
	spring bool
	set    map[string]effectiveSetting // by common name
}

// effectiveSetting is the entry that determines a setting's value.
type effectiveSetting struct {
	*Setting
	value      string // normalized; empty if it is invalid or filled in later
	precedence int
}

// notable lists the settings that are worth showing even where they are not set.
var notable = []string{
	"acks", "enable.idempotence", "linger.ms", "batch.size", "compression.type", "buffer.memory", "queue.buffering.max.kbytes",
	"retries", "delivery.timeout.ms", "max.in.flight.requests.per.connection",
	"group.protocol", "session.timeout.ms", "heartbeat.interval.ms", "max.poll.interval.ms", "enable.auto.commit", "auto.offset.reset",
	"isolation.level", "fetch.min.bytes", "client.rack",
}

func checkClient(entries []entry, rel release, role cluster.Role, against *insight.Cluster) Client {
	c := &client{release: rel, role: role, set: map[string]effectiveSetting{}}
	result := Client{Role: role, Settings: make([]Setting, 0, len(entries))} // must not be reallocated: c.set points into it
	for i := range entries {
		if e := &entries[i]; c.receives(e) {
			c.spring = e.origin != direct
			result.Settings = append(result.Settings, Setting{Line: e.Line})
			c.addEntry(e, &result.Settings[len(result.Settings)-1])
		}
	}

	c.checkSecurity()
	if role == cluster.Producer {
		c.checkProducer()
	} else {
		c.checkConsumer()
	}
	if against != nil {
		c.checkAgainst(against)
	}

	for _, name := range notable {
		if d := c.find(name, role); d != nil && !c.has(name) && c.applies(name) {
			result.Defaults = append(result.Defaults, Setting{Key: name, Name: name, Default: c.defaultOf(d), IsDefault: true, About: c.about(name)})
		}
	}
	return result
}

// receives is false for a Spring key that is meant for the application's other client.
func (c *client) receives(e *entry) bool {
	other := opposite(c.role)
	return e.role != other && (e.origin != springMap || e.role != "" || !c.onlyFor(e.name, other))
}

// applies is false for a default that has no effect on this client.
func (c *client) applies(name string) bool {
	switch name {
	case "client.rack":
		return c.role == cluster.Consumer
	case "session.timeout.ms", "heartbeat.interval.ms":
		return c.classic()
	}
	return true
}

func (c *client) defaultOf(d *definition) cluster.Maybe[string] {
	if c.spring && d.name == "enable.auto.commit" {
		return cluster.Some("false") // Spring's listeners commit by themselves
	}
	return cluster.Maybe[string]{Value: d.defaultValue, Known: d.defaultValue != ""}
}

func (c *client) addEntry(e *entry, s *Setting) {
	d := c.find(e.name, c.role)
	if d == nil || e.origin == springOwn || e.origin == springUnbound {
		c.explainUnknownKey(e, s)
		return
	}
	name := c.commonName(d.name)
	s.Key, s.Name, s.About = e.Key, d.name, c.about(name)
	s.Value, s.Default = shownValue(d, e.Value), c.defaultOf(d)

	chosen := effectiveSetting{Setting: s, precedence: e.precedence}
	if placeholder.MatchString(e.Value) {
		s.About += " Its value is filled in later, and so is not checked."
	} else if value, want := c.normalize(d, e.Value); want != "" {
		s.flag(Invalid, insight.Critical, "It must be %s.%s", want, likelyMistake(e.Value))
	} else {
		defaultValue, _ := c.normalize(d, s.Default.Value)
		chosen.value, s.IsDefault = value, s.Value.Known && value == defaultValue
	}
	if d.note == "deprecated" {
		s.flag(Obsolete, insight.Notice, "%s has deprecated it.", c.release)
	}

	if loser, repeated := c.set[name]; repeated {
		if loser.precedence > chosen.precedence {
			loser, chosen = chosen, loser
		}
		switch {
		case listIndex.MatchString(e.Key): // the items of a Spring list share one setting
		case loser.precedence == chosen.precedence:
			loser.Problems = nil
			loser.flag(Overridden, insight.Warning, "Line %d sets this again, and wins. Keep one of the two.", chosen.Line)
		default: // overriding a shared Spring key is normal
			loser.Problems = nil
			loser.flag(Overridden, insight.Notice, "Line %d is more specific, and wins.", chosen.Line)
		}
	}
	c.set[name] = chosen
}

func (c *client) has(name string) bool { return c.set[name].Setting != nil }

// text returns the value in effect, or "" if it is unknown.
func (c *client) text(name string) string {
	if d := c.find(name, c.role); d != nil && !c.has(name) {
		value, _ := c.normalize(d, c.defaultOf(d).Value)
		return value
	}
	return c.set[name].value
}

// amount is a setting's numeric value. It is NaN if unknown, so that every comparison
// is false and no rule fires on a guess.
type amount float64

func (a amount) String() string { return strconv.FormatFloat(float64(a), 'f', -1, 64) }

func (c *client) amount(name string) amount { return amount(floatOr(c.text(name), math.NaN())) }

// firstSet returns the first of the named settings that the config sets. If it sets
// none, problems flagged on the result are discarded.
func (c *client) firstSet(names ...string) *Setting {
	var found *Setting
	for _, name := range names {
		found = cmp.Or(found, c.set[name].Setting)
	}
	return cmp.Or(found, &Setting{})
}
