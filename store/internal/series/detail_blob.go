package series

import (
	"bytes"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/store/internal/pack"
)

// Encode returns d as one blob.
func (d *Detail) Encode() []byte { return d.finish(d.begin(), All) }

// EncodeSplit returns d as two blobs, like a tick.
func (d *Detail) EncodeSplit() (main, partitions []byte) {
	return d.finish(d.begin(), func(m history.Metric) bool { return !ofPartitions(m) }),
		d.finish(pack.Begin(nil, pack.DetailPartitions), ofPartitions)
}

func (d *Detail) begin() []byte {
	return pack.AppendInts(pack.AppendInts(pack.Begin(nil, pack.Detail), d.times), d.intervals)
}

// finish ends a blob with the series that keep selects.
func (d *Detail) finish(blob []byte, keep Filter) []byte {
	var body []byte
	key := ""
	for _, c := range d.columns {
		if len(c.values) == 0 || !keep(c.Metric) {
			continue
		}
		present := c.present
		if len(c.values) == len(d.times) {
			present = nil
		}
		body = pack.AppendInts(pack.AppendSection(body[:0], present), c.values)
		blob = pack.AppendSection(pack.AppendKey(pack.AppendUint(blob, int(c.Metric)), key, c.Key), body)
		key = c.Key
	}
	return pack.Finish(blob)
}

// DecodeDetail reads what Encode or EncodeSplit wrote. If partitions is nil or
// damaged, the result lacks its series. Add must not be called on it.
func DecodeDetail(main, partitions []byte, keep Filter) (*Detail, error) {
	r, err := pack.Open(main, pack.Detail)
	if err != nil {
		return nil, err
	}
	d := &Detail{times: r.Ints(nil), intervals: r.Ints(nil)}
	if len(d.times) != len(d.intervals) {
		return nil, pack.ErrDamaged
	}
	if err := d.readColumns(r, keep); err != nil {
		return nil, err
	}
	if r, err := pack.Open(partitions, pack.DetailPartitions); err == nil {
		_ = d.readColumns(r, keep) // columns before the damage are kept
	}
	return d, nil
}

func (d *Detail) readColumns(r pack.Reader, keep Filter) error {
	var everyTick bitmap
	for i := range d.times {
		everyTick.set(i)
	}
	for key := []byte(nil); r.More(); {
		metric := history.Metric(r.Uint())
		key = r.Key(key)
		body := r.Section()
		if !keep(metric) {
			continue
		}
		c := column{ID: ID{metric, string(key)}, present: everyTick}
		if present := body.Bytes(body.Uint()); len(present) > 0 {
			c.present = bytes.Clone(present)
		}
		c.values = body.Ints(nil)
		if body.Err() != nil || len(c.values) != c.present.count() {
			return pack.ErrDamaged
		}
		d.columns = append(d.columns, c)
	}
	return r.Err()
}
