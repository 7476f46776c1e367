package store

import (
	"context"
	"encoding/json"

	"github.com/rackpulse/rackpulse/internal/auth"
)

// Sessions returns every stored sign-in, including expired ones.
func (s *Store) Sessions(ctx context.Context) ([]auth.Session, error) {
	var all []auth.Session
	err := s.read(ctx, func(t txn) error {
		var id, name, proof, groups string
		var started int64
		return t.each(`SELECT id, name, proof, member_of, started_at FROM sessions`, nil, func() {
			session := auth.Session{ID: id, Name: name, Proof: proof, Started: timeOf(started)}
			if json.Unmarshal([]byte(groups), &session.Groups) == nil { // a damaged row makes its user sign in again
				all = append(all, session)
			}
		}, &id, &name, &proof, &groups, &started)
	})
	return all, wrap("read sessions", err)
}

// SaveSession stores a new sign-in.
func (s *Store) SaveSession(ctx context.Context, session auth.Session) error {
	return wrap("save session", s.write(ctx, func(t txn) error {
		return t.exec(`INSERT INTO sessions VALUES (?, ?, ?, ?, ?)`, session.ID, session.Name, session.Proof, asJSON{session.Groups}, session.Started.UnixMilli())
	}))
}

// DeleteSessions deletes sign-ins by id.
func (s *Store) DeleteSessions(ctx context.Context, ids []string) error {
	return wrap("delete sessions", s.write(ctx, func(t txn) error {
		for _, id := range ids {
			if err := t.exec(`DELETE FROM sessions WHERE id = ?`, id); err != nil {
				return err
			}
		}
		return nil
	}))
}
