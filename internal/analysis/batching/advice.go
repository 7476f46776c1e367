package batching

import (
	"fmt"

	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Below these rates, poor batching wastes too little to mention.
const (
	busyBatchesPerSecond = 10
	busyBytesPerSecond   = 100 << 10
)

// advise says what to try. Headers do not show a producer's settings, so it
// claims none.
func advise(b insight.Batching) []insight.Advice {
	var advice []insight.Advice
	rate := b.BatchesPerSecond.Value
	if rate >= busyBatchesPerSecond && b.RecordsPerBatch.Value < 2 {
		advice = append(advice, insight.Advice{
			Text: fmt.Sprintf("%s of %s batches a second hold one record, and headers are %s of the bytes. "+
				"Let the producer wait for more. If it waits for each send's reply, no linger helps until that changes.",
				human.Percent(b.SingleRecordShare.Value), human.Number(rate), human.Percent(b.HeaderShare.Value)),
			Settings: []insight.Setting{{Name: "linger.ms", Value: "50"}},
		})
	}
	if bytes := rate * b.BytesPerBatch.Value; bytes >= busyBytesPerSecond && b.Codec.Value == "none" {
		advice = append(advice, insight.Advice{
			Text: fmt.Sprintf("%s a second is written uncompressed, then copied to every replica and consumer. "+
				"What compression saves depends on the records.", human.Bytes(bytes)),
			Settings: []insight.Setting{{Name: "compression.type", Value: "zstd"}},
		})
	}
	return advice
}
