package truth

import (
	"fmt"
	"regexp"
	"strings"
)

// Batch is a record batch as kafka-dump-log describes it.
type Batch struct {
	BaseOffset    int64
	LastOffset    int64
	Records       int
	ProducerID    int64 // -1 without idempotence
	Transactional bool
	Control       bool
	MaxMillis     int64  // its latest timestamp
	Bytes         int    // on disk and on the wire, header included
	Codec         string // none, gzip, snappy, lz4 or zstd
}

var batchLine = regexp.MustCompile(`^baseOffset: (\d+) lastOffset: (\d+) count: (\d+) .* producerId: (-?\d+) .*` +
	` isTransactional: (true|false) isControl: (true|false) .* \w+Time: (-?\d+) size: (\d+) .* compresscodec: (\w+) `)

// ParseBatches reads the output of kafka-dump-log --files.
func ParseBatches(output string) ([]Batch, error) {
	var batches []Batch
	for line := range strings.Lines(output) {
		if !strings.HasPrefix(line, "baseOffset:") {
			continue
		}
		field := batchLine.FindStringSubmatch(line)
		if field == nil {
			return nil, fmt.Errorf("the log dump tool said: %s", strings.TrimSpace(line))
		}
		batches = append(batches, Batch{
			BaseOffset:    number(field[1]),
			LastOffset:    number(field[2]),
			Records:       int(number(field[3])),
			ProducerID:    number(field[4]),
			Transactional: field[5] == "true",
			Control:       field[6] == "true",
			Bytes:         int(number(field[8])),
			MaxMillis:     number(field[7]),
			Codec:         strings.ToLower(field[9]),
		})
	}
	return batches, nil
}
