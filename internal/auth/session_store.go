package auth

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	// maxSessions is the limit for each user. A further sign-in ends the oldest session.
	maxSessions = 100
	// storeTimeout is how long a sign-in waits for a busy database.
	storeTimeout = 5 * time.Second
)

// SessionStore keeps sessions across restarts.
type SessionStore interface {
	Sessions(ctx context.Context) ([]Session, error)
	SaveSession(ctx context.Context, s Session) error
	DeleteSessions(ctx context.Context, ids []string) error
}

// sessions are served from memory and only copied to the store, so that people can
// still sign in when the disk is full.
type sessions struct {
	store SessionStore
	log   *slog.Logger

	mu   sync.RWMutex
	byID map[string]Session
}

func (all *sessions) find(id string) (Session, bool) {
	all.mu.RLock()
	defer all.mu.RUnlock()
	s, found := all.byID[id]
	return s, found
}

func (all *sessions) add(ctx context.Context, s Session) {
	all.mu.Lock()
	// Compare Proof too: a name chosen at the provider must not evict a local user's sessions.
	others := slices.DeleteFunc(slices.Collect(maps.Values(all.byID)), func(other Session) bool { return other.Name != s.Name || other.Proof != s.Proof })
	all.byID[s.ID] = s
	all.mu.Unlock()

	all.write(ctx, "a session could not be stored, and will end at the next restart", func(ctx context.Context) error {
		return all.store.SaveSession(ctx, s)
	})
	if len(others) >= maxSessions {
		oldest := slices.MinFunc(others, func(a, b Session) int { return a.Started.Compare(b.Started) })
		all.remove(ctx, func(other Session) bool { return other.ID == oldest.ID })
	}
}

func (all *sessions) remove(ctx context.Context, ended func(Session) bool) {
	var ids []string
	all.mu.Lock()
	for id, s := range all.byID {
		if ended(s) {
			ids = append(ids, id)
			delete(all.byID, id)
		}
	}
	all.mu.Unlock()

	if len(ids) > 0 {
		all.write(ctx, "an ended session is still stored, and may be back after a restart", func(ctx context.Context) error {
			return all.store.DeleteSessions(ctx, ids)
		})
	}
}

// write changes the store even if the request is cancelled, and logs a failure.
func (all *sessions) write(ctx context.Context, consequence string, change func(context.Context) error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()
	if err := change(ctx); err != nil {
		all.log.WarnContext(ctx, consequence, "error", err)
	}
}
