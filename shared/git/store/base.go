package store

import (
	"os"
	"path/filepath"

	"github.com/muster/muster/shared/atomicfile"
)

func (s *Store) getBaseRefPath(id string) string { return filepath.Join(s.dir, "refs", "bases", id) }

// HasBase reports whether [Store.MarkBase] has been called for the commit id.
func (s *Store) HasBase(id string) bool {
	info, err := os.Stat(s.getBaseRefPath(id))
	return err == nil && info.Size() > 0
}

// MarkBase records that the commit id and its complete tree are in the store.
func (s *Store) MarkBase(id string) error {
	if _, err := s.ReadCommit(id); err != nil {
		return err
	}
	return atomicfile.WriteWithoutSync(s.getBaseRefPath(id), func(file *os.File) error {
		_, err := file.WriteString(id + "\n")
		return err
	})
}
