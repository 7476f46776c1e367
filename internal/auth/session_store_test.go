package auth

import (
	"context"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"
)

// hangingStore ignores its context, as a write to a hanging disk does.
type hangingStore struct {
	SessionStore
	resume chan struct{}
}

func (h hangingStore) SaveSession(context.Context, Session) error {
	<-h.resume
	return nil
}

func TestASessionStartsWhileTheStoreHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, began := hangingStore{resume: make(chan struct{})}, time.Now()
		defer close(store.resume)
		ss := sessions{store: store, log: slog.New(slog.DiscardHandler), byID: map[string]Session{}}
		ss.add(t.Context(), Session{ID: "a"})
		if _, found := ss.find("a"); !found || time.Since(began) != storeTimeout {
			t.Errorf("after %v, the session is found: %v", time.Since(began), found)
		}
	})
}
