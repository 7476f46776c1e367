package series

import (
	"bytes"
	"slices"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/store/internal/pack"
)

// Encode returns d as one blob.
func (d *Detail) Encode() []byte { return d.finish(d.begin(), All) }

// EncodeSplit returns d as two blobs, by Part.
func (d *Detail) EncodeSplit() (main, partitions []byte) {
	return d.finish(d.begin(), func(m history.Metric) bool { return !ofPartitions(m) }),
		d.finish(pack.Begin(nil, pack.DetailPartitions), ofPartitions)
}

// fields returns the numbers of a tick, in the order of their lists in a blob. Version 2 has only the first two.
func (t *tick) fields() [4]*int64 { return [...]*int64{&t.at, &t.interval, &t.repeats, &t.span} }

func (d *Detail) begin() []byte {
	blob, list := pack.Begin(nil, pack.RepeatedDetail), make([]int64, len(d.ticks))
	for field := range new(tick).fields() {
		for i := range d.ticks {
			list[i] = *d.ticks[i].fields()[field]
		}
		blob = pack.AppendInts(blob, list)
	}
	return blob
}

// readTicks opens a blob of either version, and returns the reader at its first series.
func readTicks(blob []byte) ([]tick, pack.Reader, error) {
	lists := len(new(tick).fields())
	r, err := pack.Open(blob, pack.RepeatedDetail)
	if err != nil {
		lists = 2
		r, err = pack.Open(blob, pack.Detail)
	}
	var ticks []tick
	var list []int64
	for field := range lists {
		list = r.Ints(list)
		if field == 0 {
			ticks = make([]tick, len(list))
		}
		if err != nil || len(list) != len(ticks) {
			return nil, r, pack.ErrDamaged
		}
		for i, n := range list {
			*ticks[i].fields()[field] = n
		}
	}
	if slices.ContainsFunc(ticks, func(t tick) bool { return t.repeats < 0 || t.repeats >= MaxChain }) {
		return nil, r, pack.ErrDamaged
	}
	return ticks, r, nil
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
		if len(c.values) == len(d.ticks) {
			present = nil
		}
		body = pack.AppendInts(pack.AppendSection(body[:0], present), c.values)
		blob = pack.AppendSection(pack.AppendKey(pack.AppendUint(blob, int(c.Metric)), key, c.Key), body)
		key = c.Key
	}
	return pack.Finish(blob)
}

// DecodeDetail reads what Encode or EncodeSplit wrote. If partitions is nil or
// damaged, the result lacks its series. Nothing may be added to it.
func DecodeDetail(main, partitions []byte, keep Filter) (*Detail, error) {
	ticks, r, err := readTicks(main)
	if err != nil {
		return nil, err
	}
	d := &Detail{ticks: ticks}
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
	for i := range d.ticks {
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
		if body.Err() != nil || len(c.values) != c.present.count() || !c.present.within(len(d.ticks)) {
			return pack.ErrDamaged
		}
		d.columns = append(d.columns, c)
	}
	return r.Err()
}
