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
		ctx, s.stopReplicating = context.WithCancel(context.WithoutCancel(ctx))
		go s.replicate(ctx)
		return nil
	})
}

func (s *Store) replicate(ctx context.Context) {
	defer s.replica.Close()
	for s.lockWrites(ctx) == nil {
		began, pause := time.Now(), replicateEvery
		limited, cancel := context.WithTimeout(ctx, replicateTimeout)
		if s.prepared.Load() && s.replica.Sync(limited) != nil {
			pause += 2 * time.Since(began) // a Litestream that hangs leaves most of the time to writes
		}
		cancel()
		s.unlockWrites()
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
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
