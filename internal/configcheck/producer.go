package configcheck

import (
	"fmt"
	"math"
	"strconv"

	"github.com/rackpulse/rackpulse/internal/insight"
)

const (
	idempotence = "enable.idempotence"
	rackAware   = "partitioner.rack.aware"
	inFlight    = "max.in.flight.requests.per.connection"
	// maxIdempotentInFlight is how many recent batches a broker tracks for each producer.
	maxIdempotentInFlight = 5
)

func (c *client) checkProducer() {
	c.checkIdempotence()
	c.checkDeliveryTimeout()
	c.checkRackAwareness()

	switch c.text("acks") {
	case "0":
		c.advise(c.firstSet("acks"), Risk, insight.Warning, []Change{{"acks", "all"}}, "The producer waits for no answer, so it cannot know of a lost record or retry it.")
	case "1":
		c.advise(c.firstSet("acks"), Risk, insight.Notice, []Change{{"acks", "all"}}, "A record is lost if its leader fails before a follower has copied it.")
	}
	if c.amount("batch.size") == 0 {
		c.firstSet("batch.size").flag(Risk, insight.Warning, "Batching is off, so every record gets its own 61-byte batch header.")
	}
	if c.amount("linger.ms") == 0 {
		c.firstSet("linger.ms").flag(Risk, insight.Notice, "Records share a batch only while the producer is busy. A linger of a few milliseconds often cuts the number of requests severalfold.")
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
type idempotenceConflict struct {
	needed string
	fix    Change
}

func (c *client) idempotenceConflicts() (found []idempotenceConflict) {
	// When idempotence is enabled, both libraries adapt their own defaults to it.
	if acks := c.text("acks"); c.isGiven("acks") && acks != "" && acks != "all" {
		found = append(found, idempotenceConflict{"acks=all", Change{"acks", "all"}})
	}
	if c.has("retries") && c.amount("retries") == 0 {
		found = append(found, idempotenceConflict{"retries above 0", Change{Name: "retries"}})
	}
	if c.has(inFlight) && c.amount(inFlight) > maxIdempotentInFlight {
		found = append(found, idempotenceConflict{fmt.Sprintf("at most %d requests in flight", maxIdempotentInFlight), Change{inFlight, strconv.Itoa(maxIdempotentInFlight)}})
	}
	return found
}

// idempotenceFix returns every change that idempotence needs. Made alone, one of them
// could turn idempotence on beside another conflict, which stops the producer.
func (c *client) idempotenceFix(first ...Change) []Change {
	for _, conflict := range c.idempotenceConflicts() {
		first = append(first, conflict.fix)
	}
	return first
}

func (c *client) checkIdempotence() {
	on, transactional := c.text(idempotence), c.has("transactional.id")
	if on == "false" && transactional && c.has(idempotence) {
		c.advise(c.firstSet(idempotence), Conflict, insight.Critical, c.idempotenceFix(Change{idempotence, "true"}),
			"Transactions need idempotence, so the producer will not start.")
		return
	}
	if on == "false" && !transactional {
		c.checkRetries()
		return
	}

	required := on == "true" && c.isGiven(idempotence) || transactional
	for _, conflict := range c.idempotenceConflicts() {
		s := c.firstSet(conflict.fix.Name)
		switch {
		case !c.has(conflict.fix.Name) && !transactional: // Quarkus sets acks itself for transactions
			c.advise(c.firstSet(idempotence), Conflict, insight.Critical, c.idempotenceFix(),
				"Idempotence needs %s, but the framework's default is %s, so the producer will not start.", conflict.needed, c.text(conflict.fix.Name))
		case required:
			c.advise(s, Conflict, insight.Critical, c.idempotenceFix(), "Idempotence needs %s, so the producer will not start.", conflict.needed)
		case on != "true":
		case c.atLeast("4.0") && conflict.fix.Name == inFlight:
			c.advise(s, Conflict, insight.Critical, c.idempotenceFix(), "Idempotence is on by default and needs %s, so from Java 4.0 the producer will not start.", conflict.needed)
		case c.amount("retries") == 0:
			c.advise(s, Conflict, insight.Notice, c.idempotenceFix(), "This silently turns idempotence off, which needs %s. With no retries, a send fails whenever a leader moves.", conflict.needed)
		case c.text("acks") != "0":
			c.advise(s, Conflict, insight.Notice, c.idempotenceFix(), "This silently turns idempotence off, which needs %s. Without it a retry can write a record twice, or out of order.", conflict.needed)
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
		c.advise(c.firstSet(idempotence, "retries", inFlight), Risk, insight.Notice, c.idempotenceFix(Change{idempotence, "true"}),
			"Idempotence is off, so a retry can %s.", risk)
	}
}

// producesByRack reports whether records without a key go to a leader in the producer's rack.
func (c *client) producesByRack() bool { return c.text(rackAware) == "true" }

func (c *client) checkRackAwareness() {
	switch rack := c.set["client.rack"]; {
	case c.producesByRack() && (rack.Setting == nil || rack.raw == ""):
		c.firstSet(rackAware).flag(Conflict, criticalIf(c.complete), "It needs client.rack, or the producer will not start.")
	case c.producesByRack() && c.has("partitioner.class"):
		c.firstSet(rackAware).flag(Conflict, insight.Warning, "It does nothing, because partitioner.class replaces the built-in partitioner.")
	case c.producesByRack():
		c.firstSet(rackAware).flag(Risk, insight.Notice, "Records without a key go only to leaders in this producer's rack. Partitions fill unevenly unless producers are spread evenly over the racks.")
	case rack.Setting == nil || rack.shared:
	case c.isJava():
		rack.flag(Conflict, insight.Notice, "It does nothing in a producer unless partitioner.rack.aware is true.")
	default:
		rack.flag(Misplaced, insight.Notice, "It does nothing in a librdkafka producer.")
	}
}

func (c *client) checkDeliveryTimeout() {
	delivery, linger := c.amount("delivery.timeout.ms"), c.amount("linger.ms")
	switch needed := min(linger+c.amount("request.timeout.ms"), math.MaxInt32); {
	case c.isJava() && delivery < needed:
		c.advise(c.firstSet("delivery.timeout.ms"), Conflict, insight.Critical, []Change{{"delivery.timeout.ms", needed.String()}},
			"It must be at least linger.ms plus request.timeout.ms, which is %s, or the producer will not start.", needed)
	case c.isJava():
	case delivery > 0 && delivery <= linger && c.has("linger.ms"):
		c.firstSet("delivery.timeout.ms", "linger.ms").flag(Conflict, insight.Critical,
			"The delivery timeout of %s ms must be longer than the linger of %s ms, or the producer will not start.", delivery, linger)
	case c.has("transactional.id") && delivery > c.amount("transaction.timeout.ms"):
		c.firstSet("delivery.timeout.ms").flag(Conflict, insight.Critical,
			"It must not exceed transaction.timeout.ms, which is %s, or the producer will not start.", c.amount("transaction.timeout.ms"))
	}
}
