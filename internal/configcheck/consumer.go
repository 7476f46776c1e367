package configcheck

import "github.com/rackpulse/rackpulse/internal/insight"

const (
	session   = "session.timeout.ms"
	heartbeat = "heartbeat.interval.ms"
	// responseOverhead is the bytes that librdkafka reserves beyond a fetch's records.
	responseOverhead = 512
)

// classic reports whether the consumer is known to use the classic group protocol.
func (c *client) classic() bool {
	return !c.has("group.protocol") || c.text("group.protocol") == "classic"
}

func (c *client) checkConsumer() {
	if c.classic() {
		c.checkClassicGroup()
	} else if c.text("group.protocol") == "consumer" {
		c.checkConsumerGroup()
	}
	c.checkFetches()

	if c.text("enable.auto.commit") == "false" {
		c.firstSet("auto.commit.interval.ms").flag(Conflict, insight.Notice, "It does nothing while enable.auto.commit is false.")
	}
}

func (c *client) checkClassicGroup() {
	switch interval, timeout := c.amount(heartbeat), c.amount(session); {
	case interval >= timeout:
		consequence := "the member is evicted between heartbeats"
		if c.isJava() {
			consequence = "the consumer will not start"
		}
		c.firstSet(heartbeat, session).flag(Conflict, insight.Critical,
			"A heartbeat every %s ms does not fit in a session of %s ms, so %s. Keep it to a third of the session.", interval, timeout, consequence)
	case 3*interval > timeout:
		c.firstSet(heartbeat, session).flag(Risk, insight.Warning,
			"With a heartbeat every %s ms and a session of %s ms, two late heartbeats evict the member. Keep it to a third of the session.", interval, timeout)
	}
	if poll := c.amount("max.poll.interval.ms"); !c.isJava() && poll < c.amount(session) {
		c.firstSet("max.poll.interval.ms", session).flag(Conflict, insight.Critical,
			"max.poll.interval.ms (%s) must be at least session.timeout.ms (%s), or the consumer will not start.", poll, c.amount(session))
	}
	c.firstSet("group.remote.assignor").flag(Conflict, criticalIf(c.isJava()), "It needs group.protocol=consumer.")
}

func (c *client) checkConsumerGroup() {
	severity := criticalIf(c.isJava() && c.atLeast("4.0") || !c.isJava() && c.atLeast("2.10"))
	for _, name := range []string{session, heartbeat} {
		c.firstSet(name).flag(Conflict, severity, "With group.protocol=consumer the broker decides this, as group.consumer.%s. Remove it.", name)
	}
	c.firstSet("partition.assignment.strategy").flag(Conflict, severity, "With group.protocol=consumer the broker assigns partitions. Use group.remote.assignor.")
}

func (c *client) checkFetches() {
	least, most := c.amount("fetch.min.bytes"), c.amount("fetch.max.bytes")
	if least > most {
		c.firstSet("fetch.min.bytes", "fetch.max.bytes").flag(Conflict, insight.Warning, "A fetch waits for %s bytes but may return only %s.", least, most)
	}
	if wait, timeout := c.amount("fetch.max.wait.ms"), c.amount("request.timeout.ms"); wait >= timeout {
		c.firstSet("fetch.max.wait.ms", "request.timeout.ms").flag(Conflict, insight.Warning,
			"A fetch may wait %s ms but times out after %s, so a quiet topic drops the connection.", wait, timeout)
	}
	if message := c.amount("message.max.bytes"); most < message {
		c.firstSet("fetch.max.bytes").flag(Conflict, insight.Critical, "It must be at least message.max.bytes, which is %s, or the consumer will not start.", message)
	}
	// A small queue lowers the default of fetch.max.bytes.
	if (c.has("fetch.max.bytes") || !c.has("queued.max.messages.kbytes")) && c.amount("receive.message.max.bytes") < most+responseOverhead {
		c.firstSet("receive.message.max.bytes").flag(Conflict, insight.Critical, "It must be at least fetch.max.bytes plus %d, or the consumer will not start.", responseOverhead)
	}
}

// criticalIf grades a setting that one library refuses and another ignores.
func criticalIf(refused bool) insight.Severity {
	if refused {
		return insight.Critical
	}
	return insight.Warning
}
