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
	// maxSessions is for each name. One more ends the oldest.
	maxSessions = 100
	// archiveLimit is how long a sign-in waits for a busy database.
	archiveLimit = 5 * time.Second
)

// Archive keeps sessions across restarts.
type Archive interface {
	Sessions(ctx context.Context) ([]Session, error)
	SaveSession(ctx context.Context, s Session) error
	DeleteSessions(ctx context.Context, ids []string) error
}

// sessions are served from memory, and only copied to the archive, so that a full
// disk keeps nobody from the page that reports it.
type sessions struct {
	archive Archive
	log     *slog.Logger

	mu   sync.RWMutex
	byID map[string]Session
}

func newSessions(stored []Session, archive Archive, log *slog.Logger) *sessions {
	all := &sessions{archive: archive, log: log, byID: map[string]Session{}}
	for _, s := range stored {
		all.byID[s.ID] = s
	}
	return all
}

func (all *sessions) find(id string) (Session, bool) {
	all.mu.RLock()
	defer all.mu.RUnlock()
	s, found := all.byID[id]
	return s, found
}

func (all *sessions) add(ctx context.Context, s Session) {
	all.mu.Lock()
	// People may choose their name at a provider, so it must not stand for a local user.
	others := slices.DeleteFunc(slices.Collect(maps.Values(all.byID)), func(other Session) bool { return other.Name != s.Name || other.Proof != s.Proof })
	all.byID[s.ID] = s
	all.mu.Unlock()

	all.write(ctx, "a session could not be stored, and will end at the next restart", func(ctx context.Context) error {
		return all.archive.SaveSession(ctx, s)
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
			return all.archive.DeleteSessions(ctx, ids)
		})
	}
}

// write goes on even if the browser has left.
func (all *sessions) write(ctx context.Context, consequence string, change func(context.Context) error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), archiveLimit)
	defer cancel()
	if err := change(ctx); err != nil {
		all.log.WarnContext(ctx, consequence, "error", err)
	}
}
