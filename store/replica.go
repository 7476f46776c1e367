package store

import (
	"context"
	"time"

	"github.com/rackpulse/rackpulse/store/internal/litestream"
)

const (
	replicateEvery = time.Second
	// replicateTimeout limits how long Litestream can hold up the writes.
	replicateTimeout = longestWrite / 2
)

// OpenReplicated is Open for a database that Litestream replicates. Litestream must listen
// on socket, though it may start later, and must have its monitor-interval set to 0.
//
// The store then says when to copy the WAL, and writes nothing meanwhile. Left to itself,
// Litestream 0.5.10 can miss a commit that lands while it checkpoints, which ruins the replica.
func OpenReplicated(ctx context.Context, path string, keep Retention, socket string) (*Store, error) {
	return newStore(ctx, path, keep, func(s *Store, ctx context.Context, path string) error {
		resolved, err := resolve(path)
		if err != nil {
			return err
		}
		s.replica = litestream.New(socket, resolved)
		if err := s.openLocked(ctx, resolved); err != nil {
			return err
		}
		untilClosed, stop := context.WithCancel(context.WithoutCancel(ctx))
		s.stopReplicating = stop
		go s.replicate(untilClosed)
		return nil
	})
}

func (s *Store) replicate(ctx context.Context) {
	defer s.replica.Close()
	for ctx.Err() == nil {
		began, pause := time.Now(), replicateEvery
		if err := s.syncReplica(ctx); err != nil {
			pause += min(2*time.Since(began), 2*replicateTimeout) // so that writes get most of the time while Litestream hangs
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

func (s *Store) syncReplica(ctx context.Context) error {
	if err := s.lockWrites(ctx); err != nil {
		return err
	}
	defer s.unlockWrites()
	if !s.prepared.Load() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, replicateTimeout)
	defer cancel()
	return s.replica.Sync(ctx)
}

// AwaitReplica returns nil once all that has been written would survive the loss of this
// machine, and at once if there is no replica. It gives up after 20 seconds.
func (s *Store) AwaitReplica(ctx context.Context) error {
	if s.replica == nil {
		return nil
	}
	return s.replica.Await(ctx)
}

func (s *Store) replicaFailure() error {
	if s.replica == nil {
		return nil
	}
	return s.replica.Err()
}
