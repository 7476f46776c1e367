package store

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store/internal/series"
	"github.com/rackpulse/rackpulse/store/internal/tally"
)

// longestSpan limits the time that one cycle's bytes are spread over, so that a wrong
// clock does not write a row for every hour of several years.
const longestSpan = 35 * 24 * time.Hour

// saveTraffic adds a cycle's traffic to the open hours that it falls in.
func saveTraffic(t txn, cache *writeCache, c *insight.Cluster) error {
	if len(c.Traffic) == 0 && c.Observed <= 0 {
		return nil
	}
	for _, share := range tally.Split(c.At, min(c.Observed, longestSpan)) {
		hour := share.Hour.UnixMilli()
		var blob []byte
		if _, err := t.get(`SELECT data FROM open_cost WHERE cluster_id = ? AND hour = ?`, args{cache.cluster, hour}, &blob); err != nil {
			return err
		}
		entries := make([]tally.Entry, len(c.Traffic))
		for i := range c.Traffic {
			route, err := cache.routeID(t, c.Traffic[i].Route)
			if err != nil {
				return err
			}
			entries[i] = tally.Entry{Route: route, Volume: share.Of(c.Traffic[i].Volume)}
		}
		open := tally.Decode(blob)
		open.Add(tally.Of(share.Observed, entries))
		err := t.exec(`INSERT INTO open_cost VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET data = excluded.data`,
			cache.cluster, hour, open.Encode())
		if err != nil {
			return err
		}
	}
	return nil
}

// closeCost moves the oldest open hour from before that time into its hour
// and its day. It reports whether there was one.
func closeCost(t txn, cluster, before int64) (bool, error) {
	var hour int64
	var blob []byte
	found, err := t.get(`
		DELETE FROM open_cost
		WHERE cluster_id = ?1 AND hour = (SELECT min(hour) FROM open_cost WHERE cluster_id = ?1) AND hour < ?2
		RETURNING hour, data`, args{cluster, before}, &hour, &blob)
	if !found {
		return false, err
	}
	open := tally.Decode(blob)
	for _, b := range []costBucket{{hour, series.Hour}, {series.Floor(hour, series.Day), series.Day}} {
		if err := b.add(t, cluster, open); err != nil {
			return false, err
		}
	}
	return true, nil
}

func (b costBucket) add(t txn, cluster int64, added *tally.Tally) error {
	var blob []byte
	if _, err := t.get(`SELECT data FROM cost WHERE cluster_id = ? AND step = ? AND start = ?`, args{cluster, b.step, b.start}, &blob); err != nil {
		return err
	}
	routes := tally.Decode(blob)
	routes.Add(added)
	err := t.exec(`INSERT INTO cost VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET data = excluded.data`, cluster, b.step, b.start, routes.Encode())
	if err != nil {
		return err
	}
	v := added.Total()
	return t.exec(`INSERT INTO cost_totals VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
		observed_ns = observed_ns + excluded.observed_ns, bytes = bytes + excluded.bytes, cross_zone = cross_zone + excluded.cross_zone,
		cross_zone_low = cross_zone_low + excluded.cross_zone_low, cross_zone_high = cross_zone_high + excluded.cross_zone_high,
		unsized = unsized + excluded.unsized`,
		cluster, b.step, b.start, int64(added.Observed), v.Bytes, v.CrossZone, v.CrossZoneLow, v.CrossZoneHigh, v.Unsized)
}
