package batching

import (
	"fmt"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// A change is settings to give a producer. Those left at zero stay as they are.
type change struct {
	linger      cluster.Maybe[time.Duration]
	batchBytes  int64
	codec       cluster.Maybe[cluster.Codec]
	bufferBytes int64
	idempotent  bool
}

// Snippets spells a plan for each library.
func Snippets(plan insight.BatchPlan) []insight.Snippet { return changeTo(plan).snippets() }

func changeTo(plan insight.BatchPlan) change {
	return change{linger: cluster.Some(plan.Linger), batchBytes: plan.BatchBytes, codec: plan.Codec}
}

func (c change) snippets() []insight.Snippet {
	return []insight.Snippet{
		{Library: cluster.Java, Text: properties(c.java())},
		{Library: cluster.Librdkafka, Text: properties(c.librdkafka())},
		{Library: cluster.Sarama, Text: strings.Join(c.sarama(), "\n")},
		{Library: cluster.FranzGo, Text: strings.Join(c.franzGo(), "\n")},
	}
}

func properties(settings []insight.Setting) string {
	lines := make([]string, len(settings))
	for i, s := range settings {
		lines[i] = s.Name + "=" + s.Value
	}
	return strings.Join(lines, "\n")
}

func setting[T any](name string, value T) insight.Setting {
	return insight.Setting{Name: name, Value: fmt.Sprint(value)}
}

// shared returns the settings that Java and librdkafka spell alike.
func (c change) shared() (settings []insight.Setting) {
	if c.linger.Known {
		settings = append(settings, setting("linger.ms", c.linger.Value.Milliseconds()))
	}
	if c.batchBytes > 0 {
		settings = append(settings, setting("batch.size", c.batchBytes))
	}
	if c.codec.Known {
		settings = append(settings, setting("compression.type", c.codec.Value))
	}
	if c.idempotent {
		settings = append(settings, setting("enable.idempotence", true), setting("acks", "all"),
			setting("max.in.flight.requests.per.connection", 5))
	}
	return settings
}

func (c change) java() []insight.Setting {
	if c.bufferBytes > 0 {
		return append(c.shared(), setting("buffer.memory", c.bufferBytes))
	}
	return c.shared()
}

func (c change) librdkafka() []insight.Setting {
	if c.bufferBytes > 0 {
		// Its byte limit is 1 GiB by default, so the count is what usually binds.
		return append(c.shared(), setting("queue.buffering.max.messages", c.bufferRecords()))
	}
	return c.shared()
}

// bufferRecords is the buffer for libraries that count it in records.
func (c change) bufferRecords() int64 {
	const usualRecordBytes = 256
	return c.bufferBytes / usualRecordBytes
}

var (
	saramaCodecs = [cluster.Codecs]string{"None", "GZIP", "Snappy", "LZ4", "ZSTD"}
	franzCodecs  = [cluster.Codecs]string{"No", "Gzip", "Snappy", "Lz4", "Zstd"}
)

func (c change) sarama() (lines []string) {
	if c.linger.Known {
		lines = append(lines, fmt.Sprintf("config.Producer.Flush.Frequency = %d * time.Millisecond", c.linger.Value.Milliseconds()))
	}
	// Without a frequency, sarama would hold records until that many bytes came.
	if c.batchBytes > 0 && c.linger.Value > 0 {
		lines = append(lines, fmt.Sprintf("config.Producer.Flush.Bytes = %d", c.batchBytes))
	}
	if c.codec.Known {
		lines = append(lines, "config.Producer.Compression = sarama.Compression"+saramaCodecs[c.codec.Value])
	}
	if c.bufferBytes > 0 {
		lines = append(lines, "config.ChannelBufferSize = 4096")
	}
	if c.idempotent {
		lines = append(lines, "config.Producer.Idempotent = true",
			"config.Producer.RequiredAcks = sarama.WaitForAll", "config.Net.MaxOpenRequests = 1")
	}
	return lines
}

func (c change) franzGo() (lines []string) {
	if c.linger.Known {
		lines = append(lines, fmt.Sprintf("kgo.ProducerLinger(%d * time.Millisecond),", c.linger.Value.Milliseconds()))
	}
	if c.batchBytes > 0 {
		lines = append(lines, fmt.Sprintf("kgo.ProducerBatchMaxBytes(%d), // also the limit for one record", c.batchBytes))
	}
	if c.codec.Known {
		lines = append(lines, "kgo.ProducerBatchCompression(kgo."+franzCodecs[c.codec.Value]+"Compression()),")
	}
	if c.bufferBytes > 0 {
		lines = append(lines, fmt.Sprintf("kgo.MaxBufferedRecords(%d),", c.bufferRecords()))
	}
	if c.idempotent {
		lines = append(lines, "kgo.RequiredAcks(kgo.AllISRAcks()), // and remove kgo.DisableIdempotentWrite()")
	}
	return lines
}
