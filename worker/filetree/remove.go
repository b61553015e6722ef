// Package filetree removes, copies and merges directory trees that commands have written. It follows no symlink inside a
// tree, and expects that no command is writing the tree meanwhile.
package filetree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// RemoveAll also removes directories that are not writable, such as Go's module cache and the work directory of overlayfs.
func RemoveAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700) // the removal reports what remains
		}
		return nil
	})
	return os.RemoveAll(path)
}

// RemoveContents empties a directory. The directories in kept, by their paths, are emptied too, and stay.
func RemoveContents(directory string, kept map[string]bool) error {
	entries, err := os.ReadDir(directory)
	for _, entry := range entries {
		path := filepath.Join(directory, entry.Name())
		if !kept[path] || !isOrdinaryDirectory(entry) || RemoveContents(path, kept) != nil {
			err = errors.Join(err, RemoveAll(path))
		}
	}
	return err
}

func isOrdinaryDirectory(entry fs.DirEntry) bool {
	info, err := entry.Info()
	return err == nil && info.Mode()&^0o077 == fs.ModeDir|0o700
}
