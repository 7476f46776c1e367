package series

import (
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/store/internal/pack"
)

// Tick is one entity's samples of one cycle, as formats before 8 stored them.
type Tick struct {
	At, Interval int64
	parts        [partCount]tickPart
}

type tickPart struct{ layout, values []byte }

func readTickPart(r *pack.Reader) tickPart { return tickPart{r.Bytes(r.Uint()), r.Bytes(r.Uint())} }

// SplitTick passes each entity's tick to visit. The ticks alias the blobs. If
// partitions is nil or damaged, the ticks lack those samples.
func SplitTick(at int64, main, partitions []byte, visit func(entity int64, t Tick)) error {
	r, err := pack.Open(main, pack.Tick)
	if err != nil {
		return err
	}
	second, _ := pack.Open(partitions, pack.TickPartitions) // an empty reader, on error
	for interval := r.Int(); r.More(); {
		entity, t := r.Int(), Tick{At: at, Interval: interval}
		t.parts[MainPart] = readTickPart(&r)
		if second.More() {
			t.parts[PartitionPart] = readTickPart(&second)
		}
		visit(entity, t)
	}
	return r.Err()
}

// AddTick appends a tick. keep must be the same for every tick.
func (d *Detail) AddTick(t Tick, keep Filter) {
	for part, p := range t.parts {
		d.setLayout(Part(part), p.layout, keep)
		values, current := pack.NewReader(p.values), d.current[part].values
		for i := range current {
			current[i] = values.Int()
		}
	}
	d.record(t.At, t.Interval)
}

// AddTo sets the entity's samples in the writer's cycle, up to any damage.
func (t Tick) AddTo(e *EntityWriter, scratch *Samples) {
	for part, p := range t.parts {
		scratch.Reset()
		var metric history.Metric
		var key []byte
		for layout, values := pack.NewReader(p.layout), pack.NewReader(p.values); layout.More(); {
			metric, key = readName(&layout, metric, key)
			if value := values.Int(); layout.Err() == nil && values.Err() == nil {
				scratch.Add(metric, key, value)
			}
		}
		e.Set(Part(part), scratch)
	}
}
