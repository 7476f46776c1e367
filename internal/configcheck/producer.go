package configcheck

import (
	"fmt"
	"strings"

	"github.com/rackpulse/rackpulse/internal/insight"
)

const (
	inFlight = "max.in.flight.requests.per.connection"
	// maxIdempotentInFlight is how many recent batches a broker tracks for each producer.
	maxIdempotentInFlight = 5
)

func (c *client) checkProducer() {
	c.checkIdempotence()
	c.checkDeliveryTimeout()

	switch c.text("acks") {
	case "0":
		c.firstSet("acks").flag(Risk, insight.Warning, "The producer waits for no answer, so it cannot know of a lost record or retry it.")
	case "1":
		c.firstSet("acks").flag(Risk, insight.Notice, "A record is lost if its leader fails before a follower has copied it. acks=all prevents that.")
	}
	if c.amount("batch.size") == 0 {
		c.firstSet("batch.size").flag(Risk, insight.Warning, "Batching is off, so every record pays for a batch header of 61 bytes.")
	}
	if c.amount("linger.ms") == 0 {
		c.firstSet("linger.ms").flag(Risk, insight.Notice, "Records share a batch only while the producer is busy. A few milliseconds often cut the number of requests severalfold.")
	}
	if size, pool := c.amount("batch.size"), c.amount("buffer.memory"); size > pool {
		c.firstSet("batch.size", "buffer.memory").flag(Conflict, insight.Critical,
			"A batch of %s bytes does not fit in a buffer.memory of %s, so every send fails.", size, pool)
	}
	for _, codec := range []string{"gzip", "lz4", "zstd"} {
		if used := c.text("compression.type"); used != codec && used != "" {
			c.firstSet("compression."+codec+".level").flag(Conflict, insight.Warning, "It does nothing unless compression.type is %s.", codec)
		}
	}
}

// idempotenceConflict is a setting whose value rules out idempotence.
type idempotenceConflict struct{ name, needed string }

func (c *client) idempotenceConflicts() (found []idempotenceConflict) {
	// When idempotence is enabled, both libraries adapt their defaults to it.
	if acks := c.set["acks"].value; acks != "" && acks != "all" {
		found = append(found, idempotenceConflict{"acks", "acks=all"})
	}
	if c.has("retries") && c.amount("retries") == 0 {
		found = append(found, idempotenceConflict{"retries", "retries above 0"})
	}
	if c.has(inFlight) && c.amount(inFlight) > maxIdempotentInFlight {
		found = append(found, idempotenceConflict{inFlight, fmt.Sprintf("at most %d requests in flight", maxIdempotentInFlight)})
	}
	return found
}

func (c *client) checkIdempotence() {
	on, transactional := c.text("enable.idempotence"), c.has("transactional.id")
	if on == "false" && transactional && c.has("enable.idempotence") {
		c.firstSet("enable.idempotence").flag(Conflict, insight.Critical, "Transactions need idempotence, so the producer will not start. Remove this or transactional.id.")
		return
	}
	if on == "false" && !transactional {
		c.checkRetries()
		return
	}

	for _, conflict := range c.idempotenceConflicts() {
		// From 4.0, too many requests in flight no longer turn the default off.
		if on == "true" && c.has("enable.idempotence") || transactional || on == "true" && c.atLeast("4.0") && conflict.name == inFlight {
			c.firstSet(conflict.name).flag(Conflict, insight.Critical, "Idempotence needs %s, so the producer will not start.", conflict.needed)
		} else if on == "true" {
			c.firstSet(conflict.name).flag(Conflict, insight.Warning, "This silently turns idempotence off, which needs %s. Without it a retry can write a record twice, or out of order.", conflict.needed)
		}
	}
}

// checkRetries is for a producer without idempotence.
func (c *client) checkRetries() {
	if c.amount("retries") > 0 && c.text("acks") != "0" {
		risk := "write a record twice"
		if c.amount(inFlight) > 1 {
			risk += ", or out of order"
		}
		c.firstSet("enable.idempotence", "retries", inFlight).flag(Risk, insight.Warning, "Idempotence is off, so a retry can %s. Set enable.idempotence=true.", risk)
	}
}

func (c *client) checkDeliveryTimeout() {
	delivery, linger := c.amount("delivery.timeout.ms"), c.amount("linger.ms")
	switch needed := linger + c.amount("request.timeout.ms"); {
	case c.isJava() && delivery < needed:
		c.firstSet("delivery.timeout.ms").flag(Conflict, insight.Critical,
			"It must be at least linger.ms plus request.timeout.ms, which is %s, or the producer will not start.", needed)
	case c.isJava():
	case delivery > 0 && delivery <= linger && c.has("linger.ms"):
		c.firstSet("delivery.timeout.ms", "linger.ms").flag(Conflict, insight.Critical,
			"The delivery timeout of %s ms must be longer than the linger of %s ms, or the producer will not start.", delivery, linger)
	case c.has("transactional.id") && delivery > c.amount("transaction.timeout.ms"):
		c.firstSet("delivery.timeout.ms").flag(Conflict, insight.Critical,
			"It may not pass transaction.timeout.ms, which is %s, or the producer will not start.", c.amount("transaction.timeout.ms"))
	}
}

// checkSecurity is for both roles.
func (c *client) checkSecurity() {
	protocol := strings.ToUpper(c.text("security.protocol"))
	unused := func(needed string, names ...string) {
		if protocol != "" && !strings.Contains(protocol, needed) {
			c.firstSet(names...).flag(Conflict, insight.Warning, "It does nothing, because security.protocol does not ask for %s.", needed)
		}
	}
	unused("SASL", "sasl.jaas.config", "sasl.password", "sasl.mechanism")
	unused("SSL", "ssl.truststore.location", "ssl.ca.location", "ssl.keystore.location", "ssl.certificate.location")
	if protocol == "SASL_PLAINTEXT" && c.text("sasl.mechanism") == "PLAIN" {
		c.firstSet("security.protocol").flag(Risk, insight.Warning, "With sasl.mechanism=PLAIN the password crosses the network unencrypted. Use SASL_SSL.")
	}
	if c.text("enable.ssl.certificate.verification") == "false" {
		c.firstSet("enable.ssl.certificate.verification").flag(Risk, insight.Warning, "Any server can pose as a broker.")
	}
}
