package store

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/rackpulse/rackpulse/store/internal/sample"
	"github.com/rackpulse/rackpulse/store/internal/series"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

// sealChains turns the chains from before that hour into detail and rollups. One place of a few
// chains is in memory at a time, and its size does not depend on that of the cluster or of any group.
func (s *Store) sealChains(ctx context.Context, cluster, before int64) error {
	var chains []*storedChain
	err := s.write(ctx, func(t *txn.Tx) {
		for _, cache := range s.caches {
			if cache.cluster == cluster && cache.chain != nil && cache.chain.Hour() < before {
				cache.chain = nil // a cycle that comes late starts another
			}
		}
		chains = readChains(t, cluster, math.MinInt64, before)
	})
	for len(chains) > 0 && err == nil {
		batch := firstBatch(chains)
		err = s.sealBatch(ctx, cluster, batch)
		chains = chains[len(batch):]
	}
	return err
}

// firstBatch returns the first chains, as many of one day as have the cycles of one full chain.
func firstBatch(chains []*storedChain) []*storedChain {
	day, cycles := series.Floor(chains[0].hour, series.Day), 0
	for i, c := range chains {
		cycles += c.Len()
		if i > 0 && (cycles > series.MaxChain || c.hour >= day+series.Day) {
			return chains[:i]
		}
	}
	return chains
}

// A transaction seals places until it has this many entities, or this many bytes of their detail.
const sealEntities, sealBytes = 256, 512 << 10

// sealBatch seals a few places in each transaction, which also marks them as sealed. The
// changes are deleted at the end: a place's rows are spread over all of the table's pages.
func (s *Store) sealBatch(ctx context.Context, cluster int64, chains []*storedChain) error {
	places, err := s.unsealedPlaces(ctx, chains)
	if err != nil {
		return err
	}
	sealer := placeSealer{cluster: cluster, chains: chains, changes: make([][]series.Changes, len(chains))}
	for i, place := range places {
		if err := s.read(ctx, func(t *txn.Tx) { sealer.read(t, place) }); err != nil {
			return err
		}
		sealer.pack() // without blocking Save
		if len(sealer.packed) < sealEntities && sealer.packedBytes < sealBytes && i+1 < len(places) {
			continue
		}
		if err := s.write(ctx, sealer.write); err != nil {
			return err
		}
	}
	return s.inSteps(ctx, func(t *txn.Tx) (more bool) {
		for ; len(chains) > 0; chains = chains[1:] {
			if t.Exec(`DELETE FROM changes WHERE id IN (SELECT id FROM changes WHERE chain_id = ? LIMIT ?)`, chains[0].id, smallRowBatch) == smallRowBatch {
				return true
			}
			t.Exec(`DELETE FROM chains WHERE id = ?`, chains[0].id)
		}
		return false
	})
}

// unsealedPlaces returns the places that any of the chains has yet to seal, in order.
func (s *Store) unsealedPlaces(ctx context.Context, chains []*storedChain) ([]series.Place, error) {
	places := map[series.Place]bool{}
	err := s.read(ctx, func(t *txn.Tx) {
		var p series.Place
		for _, c := range chains {
			for range t.Rows(`SELECT DISTINCT shard, block FROM changes WHERE chain_id = ?`, args{c.id}, &p.Shard, &p.Block) {
				if !c.isSealed(p) {
					places[p] = true
				}
			}
		}
	})
	return slices.SortedFunc(maps.Keys(places), series.Place.Compare), err
}

// placeSealer seals one place after another of some chains of one day.
type placeSealer struct {
	cluster int64
	chains  []*storedChain

	place   series.Place
	changes [][]series.Changes // by chain
	detail  series.Detail

	packed      []sealedEntity // not written yet
	packedBytes int
}

// sealedEntity is one entity's part of a place, ready to be written.
type sealedEntity struct {
	id, block int64
	hours     map[int64]sealedHour
	rollups   map[int64]*series.Set // by step
}

// sealedHour is the blobs of a row of detail.
type sealedHour struct{ data, partitions []byte }

func (s *placeSealer) read(t *txn.Tx, place series.Place) {
	s.place = place
	for i, c := range s.chains {
		s.changes[i] = nil
		if !c.isSealed(place) {
			s.changes[i] = c.appendRows(t, nil, place, 0, series.All)
		}
	}
}

func (s *placeSealer) pack() {
	for slot := range int64(series.ShardSize) {
		if e := s.packEntity(s.place.Shard*series.ShardSize + slot); len(e.hours) > 0 {
			s.packed = append(s.packed, e)
		}
	}
}

func (s *placeSealer) packEntity(id int64) sealedEntity {
	e := sealedEntity{id: id, block: s.place.Block, hours: map[int64]sealedHour{}, rollups: map[int64]*series.Set{
		series.FiveMinutes: series.NewSet(series.FiveMinutes),
		series.Hour:        series.NewSet(series.Hour),
	}}
	s.detail.Clear()
	for i, c := range s.chains {
		s.detail.Replay(&c.Chain, s.changes[i], id, series.All)
		if i+1 < len(s.chains) && s.chains[i+1].hour == c.hour || s.detail.Empty() {
			continue
		}
		data, partitions := s.detail.EncodeSplit()
		e.hours[c.hour] = sealedHour{data, partitions}
		s.packedBytes += len(data) + len(partitions)
		for _, set := range e.rollups {
			set.AddDetail(&s.detail, sample.RolledUp)
		}
		s.detail.Reset()
	}
	return e
}

func (s *placeSealer) write(t *txn.Tx) {
	for _, e := range s.packed {
		e.write(t, s.cluster, series.Floor(s.chains[0].hour, series.Day))
	}
	s.packed, s.packedBytes = nil, 0
	for _, c := range s.chains {
		if !c.isSealed(s.place) {
			t.Exec(`UPDATE chains SET sealed_shard = ?, sealed_block = ? WHERE id = ?`, s.place.Shard, s.place.Block, c.id)
		}
	}
}

func (e sealedEntity) write(t *txn.Tx, cluster, day int64) {
	for _, hour := range slices.Sorted(maps.Keys(e.hours)) {
		t.Exec(`INSERT INTO detail (cluster_id, entity_id, block, hour, data, partitions) VALUES (?, ?, ?, ?, ?, ?)`,
			cluster, e.id, e.block, hour, e.hours[hour].data, e.hours[hour].partitions)
	}
	for step, set := range e.rollups {
		if set.Empty() {
			continue
		}
		var stored []byte
		if t.Get(selectRollups, args{cluster, e.id, step, day, day}, &stored) {
			_ = set.AddRollup(stored, series.All) // a damaged rollup becomes a gap
		}
		t.Exec(`INSERT INTO rollups (cluster_id, entity_id, step, day, data) VALUES (?, ?, ?, ?, ?)
			ON CONFLICT DO UPDATE SET data = excluded.data`, cluster, e.id, step, day, set.Encode())
	}
}
