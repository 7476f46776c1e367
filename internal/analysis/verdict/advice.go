package verdict

import (
	"fmt"
	"math"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/membership"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

func advice(text string, settings ...insight.Setting) []insight.Advice {
	return []insight.Advice{{Text: text, Settings: settings}}
}

// pollAdvice brings a member that took gap between polls back within its limit.
func pollAdvice(m *membership.Member, gap time.Duration) []insight.Advice {
	limit, spelling := m.Poll.Limit, spellingOf(m)
	steps := advice("Take a thread dump of " + m.Name + " to see what its handler waits for, and give that call a timeout.")

	// A poll should use under a third of the limit, to leave room for a bad day.
	if each, ok := m.RecordTime.Get(); ok && each > 0 && spelling.pollRecords != "" {
		if fits := roundDown(float64(limit.Value/3) / float64(each)); fits >= 1 && float64(fits) < m.RecordsPerPoll.Value {
			steps = advice(fmt.Sprintf("%s a record × %s is too near the %s limit: set %s to %d.",
				human.Duration(each), records(int64(m.RecordsPerPoll.Value)), membership.Limit(limit), spelling.pollRecords, fits),
				insight.Setting{Name: spelling.pollRecords, Value: fmt.Sprint(fits)})
		}
	} else if spelling.pollRecords != "" {
		steps = append(steps, advice("If it is slow rather than hung, lower "+spelling.pollRecords+" (500 by default), so that each poll has less to do.")...)
	}

	if spelling.pollLimit != "" && share(cluster.Measure(gap, ""), limit) >= nearLimit {
		raised := (2 * max(gap, limit.Value)).Round(10 * time.Second)
		steps = append(steps, advice(
			fmt.Sprintf("If the work must take that long, raise the limit to %s. A member that really hangs then holds its partitions that long.", human.Duration(raised)),
			spelling.duration(spelling.pollLimit, raised))...)
	}
	return steps
}

// roundDown keeps one significant digit: 242 becomes 200.
func roundDown(v float64) int64 {
	if v < 1 {
		return 0
	}
	unit := math.Pow(10, math.Floor(math.Log10(v)))
	return int64(math.Floor(v/unit) * unit)
}

// crashAdvice is for a member whose heartbeats stopped.
func crashAdvice(m *membership.Member) []insight.Advice {
	steps := advice("Check the process on " + m.Host + " for a crash, an out-of-memory kill, a long pause or a network fault.")

	const roomySession = 45 * time.Second
	session, spelling := m.Heartbeat.Limit, spellingOf(m)
	if session.Evidence == cluster.Measured && session.Value < roomySession {
		text := fmt.Sprintf("If it was only a pause, the %s session timeout is short. A longer one rides that out, and notices a real crash later.", human.Duration(session.Value))
		if m.NextGen {
			steps = append(steps, advice(text+" Under this protocol it is a config of the group, on the broker.",
				insight.Setting{Name: "consumer.session.timeout.ms", Value: fmt.Sprint(roomySession.Milliseconds())})...)
		} else {
			steps = append(steps, advice(text+" Keep heartbeats under a third of it.",
				spelling.duration(spelling.session, roomySession), spelling.duration(spelling.heartbeat, 3*time.Second))...)
		}
	}

	const manyPartitions, smallerFetch = 100, 256 << 10
	if m.Partitions >= manyPartitions && m.Lag.Value > 0 {
		steps = append(steps, advice(fmt.Sprintf(
			"If it ran out of memory: with %d partitions behind, the assumed defaults let it fetch up to %s at once, at most 50 MiB from each broker, before decompression.",
			m.Partitions, human.Bytes(float64(m.Partitions<<20))),
			insight.Setting{Name: spelling.partitionFetch, Value: fmt.Sprint(smallerFetch)},
			insight.Setting{Name: spelling.fetchMax, Value: fmt.Sprint(40 * smallerFetch)})...)
	}
	return steps
}

// duplicatesAdvice is for a member that left without its last commit.
func duplicatesAdvice(m *membership.Member) []insight.Advice {
	if !m.AutoCommits {
		return nil
	}
	return advice("It commits on the auto-commit timer, so what it handled since its last commit will be handled again. "+
		"If duplicates matter, commit after each batch instead.", insight.Setting{Name: "enable.auto.commit", Value: "false"})
}

// churnAdvice makes restarts cheaper for the rest of the group.
func churnAdvice(m *membership.Member, eager bool) []insight.Advice {
	var steps []insight.Advice
	spelling := spellingOf(m)
	if m.InstanceID == "" {
		steps = advice("Give each member a name that survives a restart, such as its pod's in a StatefulSet. A restart within the session timeout then causes no rebalance.",
			insight.Setting{Name: spelling.instance, Value: "<unique and stable>"})
	}
	if eager && spelling.cooperative.Name != "" {
		steps = append(steps, advice("Use cooperative rebalancing, so that the other members keep reading.", spelling.cooperative)...)
	}
	if !m.NextGen && spelling.nextGen.Name != "" {
		steps = append(steps, advice("With Kafka 4 brokers and clients, the consumer protocol needs no group-wide pause at all.", spelling.nextGen)...)
	}
	return steps
}

// resetAdvice is for a commit that is no longer in the log. m may be nil.
func resetAdvice(m *membership.Member) insight.Advice {
	return insight.Advice{
		Text:     "With the assumed default, a consumer whose offset has expired jumps to the end and skips what is left as well. Have it resume from the oldest record.",
		Settings: []insight.Setting{spellingOf(m).earliest},
	}
}

// tuning is advice that a member's own metrics support, whatever the verdict.
func (c *Case) tuning() []insight.Advice {
	const chattyRate, tinyFetch = 50, 4 << 10
	for i := range c.Membership.Members {
		m := &c.Membership.Members[i]
		if m.Client == nil || !m.Client.FetchBytesAvg.Known {
			continue
		}
		if rate, size := m.Client.FetchesPerSecond.Value, m.Client.FetchBytesAvg.Value; rate >= chattyRate && size < tinyFetch {
			spelling := spellingOf(m)
			return advice(fmt.Sprintf("%s sends %s fetches a second for %s each. Let the broker gather more per fetch, at up to 100 ms more delay.",
				m.Name, human.Number(rate), human.Bytes(size)),
				insight.Setting{Name: spelling.fetchMin, Value: "65536"}, spelling.duration(spelling.fetchWait, 100*time.Millisecond))
		}
	}
	return nil
}
