package store

import (
	"context"
	"encoding/json"

	"github.com/rackpulse/rackpulse/internal/auth"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

// Sessions returns every stored sign-in, including expired ones.
func (s *Store) Sessions(ctx context.Context) ([]auth.Session, error) {
	var all []auth.Session
	err := s.read(ctx, func(t *txn.Tx) {
		var row auth.Session
		var groups []byte
		for range t.Rows(`SELECT id, name, proof, member_of, started_at FROM sessions`, nil, &row.ID, &row.Name, &row.Proof, &groups, asTime{&row.Started}) {
			session := row
			if json.Unmarshal(groups, &session.Groups) == nil { // a damaged row makes its user sign in again
				all = append(all, session)
			}
		}
	})
	return all, wrap("read sessions", err)
}

// SaveSession stores a new sign-in.
func (s *Store) SaveSession(ctx context.Context, session auth.Session) error {
	return wrap("save session", s.write(ctx, func(t *txn.Tx) {
		t.Exec(`INSERT INTO sessions VALUES (?, ?, ?, ?, ?)`, session.ID, session.Name, session.Proof, asJSON{session.Groups}, session.Started.UnixMilli())
	}))
}

// DeleteSessions deletes sign-ins by id.
func (s *Store) DeleteSessions(ctx context.Context, ids []string) error {
	return wrap("delete sessions", s.write(ctx, func(t *txn.Tx) {
		for _, id := range ids {
			t.Exec(`DELETE FROM sessions WHERE id = ?`, id)
		}
	}))
}
