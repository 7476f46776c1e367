package store

import (
	"context"
	"errors"
	"fmt"
)

// OpenForReports opens an existing database without taking its lock, so a server
// may have it open too. It neither creates nor upgrades a file. Of the methods that
// write, only SaveReport may be used.
func OpenForReports(ctx context.Context, path string) (*Store, error) {
	keep, err := Retention{}.withDefaults()
	if err != nil {
		return nil, err
	}
	s := &Store{keep: keep, turn: make(chan struct{}, 1)}
	if err := s.openBeside(ctx, path); err != nil {
		return nil, errors.Join(fmt.Errorf("open database %q: %w", path, err), s.Close())
	}
	return s, nil
}

func (s *Store) openBeside(ctx context.Context, path string) (err error) {
	if s.path, err = existing(path); err != nil {
		return err
	}
	s.writer, s.readers = connect(s.path, writerOptions, 1), connect(s.path, readerOptions, 1)
	schema, err := schemaOf(s.writer)
	if err != nil {
		return err
	}
	current, err := checkFormat(ctx, s.path, schema)
	if err == nil && !current {
		return errors.New("it is from an older version of Rackpulse; start this version's server on it once")
	}
	s.prepared.Store(current)
	return err
}

// ReportedClusters names the clusters that have anything stored.
func (s *Store) ReportedClusters(ctx context.Context) (names []string, err error) {
	err = s.read(ctx, func(t txn) error {
		var name string
		return t.each(`SELECT name FROM clusters ORDER BY name`, nil, func() { names = append(names, name) }, &name)
	})
	return names, failed("list clusters", err)
}
