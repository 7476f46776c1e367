package store

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store/internal/series"
	"github.com/rackpulse/rackpulse/store/internal/tally"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

// longestSpan limits the time that one cycle's bytes are spread over, so that a wrong
// clock does not write a row for every hour of several years.
const longestSpan = 35 * 24 * time.Hour

// saveTraffic adds a cycle's traffic to the open hours that it falls in.
func saveTraffic(t *txn.Tx, cache *writeCache, c *insight.Cluster) {
	if len(c.Traffic) == 0 && c.Observed <= 0 {
		return
	}
	for _, share := range tally.Split(c.At, min(c.Observed, longestSpan)) {
		hour := share.Hour.UnixMilli()
		var blob []byte
		t.Get(`SELECT data FROM open_cost WHERE cluster_id = ? AND hour = ?`, args{cache.cluster, hour}, &blob)
		entries := make([]tally.Entry, len(c.Traffic))
		for i := range c.Traffic {
			entries[i] = tally.Entry{Route: cache.routeID(t, c.Traffic[i].Route), Volume: share.Of(c.Traffic[i].Volume)}
		}
		open := tally.Decode(blob)
		open.Add(tally.Of(share.Observed, entries))
		t.Exec(`INSERT INTO open_cost VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET data = excluded.data`,
			cache.cluster, hour, open.Encode())
	}
}

// closeCost moves the oldest open hour from before that time into its hour
// and its day. It reports whether there was one.
func closeCost(t *txn.Tx, cluster, before int64) bool {
	var hour int64
	var blob []byte
	found := t.Get(`
		DELETE FROM open_cost
		WHERE cluster_id = ?1 AND hour = (SELECT min(hour) FROM open_cost WHERE cluster_id = ?1) AND hour < ?2
		RETURNING hour, data`, args{cluster, before}, &hour, &blob)
	if found {
		open := tally.Decode(blob)
		costBucket{hour, series.Hour}.add(t, cluster, open)
		costBucket{series.Floor(hour, series.Day), series.Day}.add(t, cluster, open)
	}
	return found
}

func (b costBucket) add(t *txn.Tx, cluster int64, added *tally.Tally) {
	var blob []byte
	t.Get(`SELECT data FROM cost WHERE cluster_id = ? AND step = ? AND start = ?`, args{cluster, b.step, b.start}, &blob)
	routes := tally.Decode(blob)
	routes.Add(added)
	t.Exec(`INSERT INTO cost VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET data = excluded.data`, cluster, b.step, b.start, routes.Encode())
	v := added.Total()
	t.Exec(`INSERT INTO cost_totals VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
		observed_ns = observed_ns + excluded.observed_ns, bytes = bytes + excluded.bytes, cross_zone = cross_zone + excluded.cross_zone,
		cross_zone_low = cross_zone_low + excluded.cross_zone_low, cross_zone_high = cross_zone_high + excluded.cross_zone_high,
		unsized = unsized + excluded.unsized`,
		cluster, b.step, b.start, int64(added.Observed), v.Bytes, v.CrossZone, v.CrossZoneLow, v.CrossZoneHigh, v.Unsized)
}
