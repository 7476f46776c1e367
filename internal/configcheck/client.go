package configcheck

import (
	"cmp"
	"math"
	"strconv"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// client is a config as one producer or consumer would take it.
type client struct {
	release
	role   cluster.Role
	spring bool
	set    map[string]choice // by common name
}

// choice is the key that decides a setting.
type choice struct {
	*Setting
	value      string // normal; empty if it is invalid or filled in later
	precedence int
}

// notable lists the settings that are worth showing even where they are not set.
var notable = []string{
	"acks", "enable.idempotence", "linger.ms", "batch.size", "compression.type", "buffer.memory", "queue.buffering.max.kbytes",
	"retries", "delivery.timeout.ms", "max.in.flight.requests.per.connection",
	"group.protocol", "session.timeout.ms", "heartbeat.interval.ms", "max.poll.interval.ms", "enable.auto.commit", "auto.offset.reset",
	"isolation.level", "fetch.min.bytes", "client.rack",
}

func judge(entries []entry, rel release, role cluster.Role, against *insight.Cluster) Client {
	c := &client{release: rel, role: role, set: map[string]choice{}}
	result := Client{Role: role, Settings: make([]Setting, 0, len(entries))} // never regrown: choices point into it
	for i := range entries {
		if e := &entries[i]; c.receives(e) {
			c.spring = e.origin != direct
			result.Settings = append(result.Settings, Setting{Line: e.Line})
			c.take(e, &result.Settings[len(result.Settings)-1])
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
			result.Defaults = append(result.Defaults, Setting{Key: name, Name: name, Default: c.fallback(d), IsDefault: true, About: c.about(name)})
		}
	}
	return result
}

// receives leaves out what a Spring application means for its other client.
func (c *client) receives(e *entry) bool {
	other := opposite(c.role)
	return e.role != other && (e.origin != springMap || e.role != "" || !c.onlyFor(e.name, other))
}

// applies leaves out the defaults that have no effect.
func (c *client) applies(name string) bool {
	switch name {
	case "client.rack":
		return c.role == cluster.Consumer
	case "session.timeout.ms", "heartbeat.interval.ms":
		return c.classic()
	}
	return true
}

func (c *client) fallback(d *definition) cluster.Maybe[string] {
	if c.spring && d.name == "enable.auto.commit" {
		return cluster.Some("false") // Spring's listeners commit by themselves
	}
	return cluster.Maybe[string]{Value: d.fallback, Known: d.fallback != ""}
}

func (c *client) take(e *entry, s *Setting) {
	d := c.find(e.name, c.role)
	if d == nil || e.origin == springOwn || e.origin == springStray {
		c.explainUnknownKey(e, s)
		return
	}
	name := c.commonName(d.name)
	s.Key, s.Name, s.About = e.Key, d.name, c.about(name)
	s.Value, s.Default = shownValue(d, e.Value), c.fallback(d)

	chosen := choice{Setting: s, precedence: e.precedence}
	if placeholder.MatchString(e.Value) {
		s.About += " Its value is filled in later, and so is not checked."
	} else if value, want := c.normal(d, e.Value); want != "" {
		s.flag(Invalid, insight.Critical, "It must be %s.%s", want, slip(e.Value))
	} else {
		usual, _ := c.normal(d, s.Default.Value)
		chosen.value, s.IsDefault = value, s.Value.Known && value == usual
	}
	if d.note == "deprecated" {
		s.flag(Obsolete, insight.Notice, "%s has deprecated it.", c.release)
	}

	if loser, repeated := c.set[name]; repeated {
		if loser.precedence > chosen.precedence {
			loser, chosen = chosen, loser
		}
		// Spring's layers and lists are meant to be written so.
		if loser.precedence == chosen.precedence && !listIndex.MatchString(e.Key) {
			loser.Problems = nil
			loser.flag(Overridden, insight.Warning, "Line %d sets this again, and wins. Keep one of the two.", chosen.Line)
		} else if !listIndex.MatchString(e.Key) {
			loser.Problems = nil
			loser.flag(Overridden, insight.Notice, "Line %d is more specific, and wins.", chosen.Line)
		}
	}
	c.set[name] = chosen
}

func (c *client) has(name string) bool { return c.set[name].Setting != nil }

// text returns the value in effect, or nothing if that cannot be told.
func (c *client) text(name string) string {
	if d := c.find(name, c.role); d != nil && !c.has(name) {
		value, _ := c.normal(d, c.fallback(d).Value)
		return value
	}
	return c.set[name].value
}

// amount is a setting's number. It is NaN where that cannot be told, which no
// comparison holds for, so no rule fires on a guess.
type amount float64

func (a amount) String() string { return strconv.FormatFloat(float64(a), 'f', -1, 64) }

func (c *client) amount(name string) amount { return amount(bound(c.text(name), math.NaN())) }

// blame returns the first of the settings that the file sets. If it sets none,
// what is flagged there is lost.
func (c *client) blame(names ...string) *Setting {
	var found *Setting
	for _, name := range names {
		found = cmp.Or(found, c.set[name].Setting)
	}
	return cmp.Or(found, &Setting{})
}
