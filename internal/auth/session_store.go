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

func (ss *sessions) find(id string) (Session, bool) {
	ss.mu.RLock()
	defer ss.mu.RUnlock()
	s, found := ss.byID[id]
	return s, found
}

func (ss *sessions) add(ctx context.Context, s Session) {
	ss.mu.Lock()
	// Compare Proof too: a name chosen at the provider must not evict a local user's sessions.
	others := slices.DeleteFunc(slices.Collect(maps.Values(ss.byID)), func(other Session) bool { return other.Name != s.Name || other.Proof != s.Proof })
	ss.byID[s.ID] = s
	ss.mu.Unlock()

	ss.write(ctx, "a session could not be stored, and will end at the next restart", func(ctx context.Context) error {
		return ss.store.SaveSession(ctx, s)
	})
	if len(others) >= maxSessions {
		oldest := slices.MinFunc(others, func(a, b Session) int { return a.Started.Compare(b.Started) })
		ss.remove(ctx, func(other Session) bool { return other.ID == oldest.ID })
	}
}

func (ss *sessions) remove(ctx context.Context, ended func(Session) bool) {
	var ids []string
	ss.mu.Lock()
	for id, s := range ss.byID {
		if ended(s) {
			ids = append(ids, id)
			delete(ss.byID, id)
		}
	}
	ss.mu.Unlock()

	if len(ids) > 0 {
		ss.write(ctx, "an ended session is still stored, and may be back after a restart", func(ctx context.Context) error {
			return ss.store.DeleteSessions(ctx, ids)
		})
	}
}

// write changes the store even if the request is cancelled, and logs a failure. It does not
// wait for a change that outlasts its context, as one does on a hanging disk.
func (ss *sessions) write(ctx context.Context, consequence string, change func(context.Context) error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	go func() {
		defer cancel()
		if err := change(ctx); err != nil {
			ss.log.WarnContext(ctx, consequence, "error", err)
		}
	}()
	<-ctx.Done()
}
