package store

import (
	"context"
	"errors"
	"time"

	"github.com/rackpulse/rackpulse/store/internal/series"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

// Maintain seals the hours that ended by now, rolls them up, deletes what has expired
// or is over the size cap, and syncs the WAL. It works in small transactions that each
// leave the database consistent, so it may run beside Save, be cancelled, and catch up
// on any backlog. If now is over a week after the last call's, nothing expires for a day.
func (s *Store) Maintain(ctx context.Context, now time.Time) error {
	s.maintaining.Lock()
	defer s.maintaining.Unlock()
	s.maintained.Store(now.UnixMilli())
	err := s.closeHours(ctx, series.Floor(now.UnixMilli(), series.Hour))
	return errors.Join(err, wrap("apply the size cap", s.capSize(ctx)),
		wrap("trim the WAL", s.trimWAL(ctx)), wrap("sync the WAL", s.syncWAL(ctx)))
}

func (s *Store) closeHours(ctx context.Context, hour int64) error {
	var (
		clusters          []int64
		id                int64
		unsealed, anyWork bool
	)
	err := s.read(ctx, func(t *txn.Tx) {
		for range t.Rows(`
			SELECT id, EXISTS (SELECT 1 FROM ticks WHERE cluster_id = c.id AND minute < ?1 / 60000)
				OR EXISTS (SELECT 1 FROM chains WHERE cluster_id = c.id AND hour < ?1)
				OR EXISTS (SELECT 1 FROM open_cost WHERE cluster_id = c.id AND hour < ?1)
			FROM clusters c`, args{hour}, &id, &unsealed) {
			clusters, anyWork = append(clusters, id), anyWork || unsealed
		}
	})
	if err != nil || !anyWork && hour == s.expiredAt {
		return wrap("find finished hours", err)
	}

	s.expiredAt = 0
	var afterJump bool
	if err := s.write(ctx, func(t *txn.Tx) { afterJump = recordClock(t, hour) }); err != nil {
		return wrap("record the time", err)
	}
	// A failed step does not stop the others: expiry may free the space that sealing needs.
	for _, cluster := range clusters {
		err = errors.Join(err, s.sealCluster(ctx, cluster, hour))
		if !afterJump {
			err = errors.Join(err, wrap("apply retention", s.expire(ctx, cluster, hour)))
		}
	}
	// The cap may have been lowered since the evidence was kept.
	err = errors.Join(err, wrap("cap evidence", s.write(ctx, s.capEvidence)))
	if err == nil {
		s.expiredAt = hour
	}
	return err
}

func (s *Store) sealCluster(ctx context.Context, cluster, hour int64) error {
	if err := s.convertTicks(ctx, cluster, hour); err != nil {
		return wrap("convert the samples of an older format", err)
	}
	if err := s.sealChains(ctx, cluster, hour); err != nil {
		return wrap("seal samples", err)
	}
	return wrap("close an hour's cost", s.inSteps(ctx, func(t *txn.Tx) bool { return closeCost(t, cluster, hour) }))
}

// inSteps runs step in one transaction after another, until it reports no more work.
func (s *Store) inSteps(ctx context.Context, step func(*txn.Tx) (more bool)) (err error) {
	for more := true; more && err == nil; {
		err = s.write(ctx, func(t *txn.Tx) { more = step(t) })
	}
	return err
}
