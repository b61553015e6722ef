package store

import (
	"context"
	"io"
)

// WritePack writes a pack of the objects that are reachable from tip, but not from base or knownCommits.
func (s *Store) WritePack(ctx context.Context, w io.Writer, tip, base string, knownCommits []string) error {
	revs := []string{"--shallow " + base, tip, "--not", base}
	for _, id := range knownCommits {
		if s.HasObject(id) {
			revs = append(revs, id)
		}
	}
	if _, err := s.ReadCommit(tip); err != nil {
		return err
	}
	return s.runner.WritePack(ctx, w, revs)
}

// Unpack adds the objects of pack.
func (s *Store) Unpack(ctx context.Context, pack io.Reader) error { return s.runner.Unpack(ctx, pack) }
