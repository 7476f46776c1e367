package store

import (
	"context"
	"encoding/json"

	"github.com/rackpulse/rackpulse/internal/auth"
)

// Sessions returns every stored sign-in, lapsed or not.
func (s *Store) Sessions(ctx context.Context) ([]auth.Session, error) {
	var all []auth.Session
	err := s.read(ctx, func(t txn) error {
		var id, name, proof, groups string
		var started int64
		return t.each(`SELECT id, name, proof, member_of, started_at FROM sessions`, nil, func() {
			session := auth.Session{ID: id, Name: name, Proof: proof, Started: timeOf(started)}
			if json.Unmarshal([]byte(groups), &session.Groups) == nil { // or else its holder signs in again
				all = append(all, session)
			}
		}, &id, &name, &proof, &groups, &started)
	})
	return all, failed("read sessions", err)
}

// SaveSession stores a new sign-in.
func (s *Store) SaveSession(ctx context.Context, session auth.Session) error {
	return failed("save session", s.write(ctx, func(t txn) error {
		groups, err := json.Marshal(session.Groups)
		if err != nil {
			return err
		}
		return t.exec(`INSERT INTO sessions VALUES (?, ?, ?, ?, ?)`, session.ID, session.Name, session.Proof, string(groups), session.Started.UnixMilli())
	}))
}

// DeleteSessions forgets sign-ins.
func (s *Store) DeleteSessions(ctx context.Context, ids []string) error {
	return failed("delete sessions", s.write(ctx, func(t txn) error {
		for _, id := range ids {
			if err := t.exec(`DELETE FROM sessions WHERE id = ?`, id); err != nil {
				return err
			}
		}
		return nil
	}))
}
