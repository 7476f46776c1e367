package configcheck

import "github.com/rackpulse/rackpulse/internal/insight"

const (
	session   = "session.timeout.ms"
	heartbeat = "heartbeat.interval.ms"
	// responseOverhead is the room that librdkafka wants around a fetch's records.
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
		c.blame("auto.commit.interval.ms").flag(Conflict, insight.Notice, "It does nothing while enable.auto.commit is false.")
	}
}

func (c *client) checkClassicGroup() {
	switch beat, timeout := c.amount(heartbeat), c.amount(session); {
	case beat >= timeout:
		fate := "the member is evicted between heartbeats"
		if c.isJava() {
			fate = "the consumer will not start"
		}
		c.blame(heartbeat, session).flag(Conflict, insight.Critical,
			"A heartbeat every %s ms does not fit in a session of %s ms, so %s. Keep it to a third of the session.", beat, timeout, fate)
	case 3*beat > timeout:
		c.blame(heartbeat, session).flag(Risk, insight.Warning,
			"With a heartbeat every %s ms and a session of %s ms, two late heartbeats evict the member. Keep it to a third of the session.", beat, timeout)
	}
	if poll := c.amount("max.poll.interval.ms"); !c.isJava() && poll < c.amount(session) {
		c.blame("max.poll.interval.ms", session).flag(Conflict, insight.Critical,
			"max.poll.interval.ms (%s) must be at least session.timeout.ms (%s), or the consumer will not start.", poll, c.amount(session))
	}
	c.blame("group.remote.assignor").flag(Conflict, c.fatalIf(c.isJava()), "It needs group.protocol=consumer.")
}

func (c *client) checkConsumerGroup() {
	severity := c.fatalIf(c.isJava() && c.from("4.0") || !c.isJava() && c.from("2.10"))
	for _, name := range []string{session, heartbeat} {
		c.blame(name).flag(Conflict, severity, "With group.protocol=consumer the broker decides this, as group.consumer.%s. Remove it.", name)
	}
	c.blame("partition.assignment.strategy").flag(Conflict, severity, "With group.protocol=consumer the broker assigns partitions. Use group.remote.assignor.")
}

func (c *client) checkFetches() {
	least, most := c.amount("fetch.min.bytes"), c.amount("fetch.max.bytes")
	if least > most {
		c.blame("fetch.min.bytes", "fetch.max.bytes").flag(Conflict, insight.Warning, "A fetch waits for %s bytes but may return only %s.", least, most)
	}
	if wait, timeout := c.amount("fetch.max.wait.ms"), c.amount("request.timeout.ms"); wait >= timeout {
		c.blame("fetch.max.wait.ms", "request.timeout.ms").flag(Conflict, insight.Warning,
			"A fetch may wait %s ms but times out after %s, so a quiet topic drops the connection.", wait, timeout)
	}
	if message := c.amount("message.max.bytes"); most < message {
		c.blame("fetch.max.bytes").flag(Conflict, insight.Critical, "It must be at least message.max.bytes, which is %s, or the consumer will not start.", message)
	}
	// A small queue lowers the default of fetch.max.bytes.
	if (c.has("fetch.max.bytes") || !c.has("queued.max.messages.kbytes")) && c.amount("receive.message.max.bytes") < most+responseOverhead {
		c.blame("receive.message.max.bytes").flag(Conflict, insight.Critical, "It must be at least fetch.max.bytes plus %d, or the consumer will not start.", responseOverhead)
	}
}

// fatalIf is the severity of what one client refuses and another ignores.
func (*client) fatalIf(refused bool) insight.Severity {
	if refused {
		return insight.Critical
	}
	return insight.Warning
}
