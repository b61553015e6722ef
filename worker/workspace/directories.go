package workspace

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/muster/muster/worker/filetree"
)

// Glob patterns for the rebuildable directories in a state directory. A process that uses one holds the adjacent lock
// file.
const (
	Workspaces = "work/*/*"
	Caches     = "cache/*/*"
	Snapshots  = "setup/*/*"
	Mirrors    = "mirrors/*"
)

// Directory is a workspace, a cache, a snapshot or a mirror.
type Directory struct {
	Path     string
	LastUsed time.Time

	stateDirectory, kind string
}

// ListDirectories returns the directories under stateDirectory that match the pattern kind, most recently used first.
func ListDirectories(stateDirectory, kind string) []Directory {
	names, _ := fs.Glob(os.DirFS(stateDirectory), kind) // only a bad pattern is an error
	var directories []Directory
	for _, name := range names {
		path := filepath.Join(stateDirectory, name)
		info, err := os.Lstat(path)
		if err != nil || !info.IsDir() {
			continue
		}
		if lock, err := os.Stat(path + ".lock"); err == nil {
			info = lock
		}
		directories = append(directories, Directory{path, info.ModTime(), stateDirectory, kind})
	}
	slices.SortFunc(directories, func(a, b Directory) int { return b.LastUsed.Compare(a.LastUsed) })
	return directories
}

// RunIfIdle calls operation while it holds the directory's lock. It returns false if another process holds that lock.
func (d Directory) RunIfIdle(operation func() error) (idle bool, err error) {
	lock := flock.New(d.Path + ".lock")
	defer lock.Close()
	idle, err = lock.TryLock()
	if !idle {
		return false, err
	}
	return true, operation()
}

// Discard atomically moves the directory to the trash, so that no process sees it partly deleted. Call it within
// RunIfIdle.
func (d Directory) Discard() error {
	// Commands can write to a cache, so a process record in a cache cannot be trusted.
	if d.kind == Workspaces {
		if err := discardIfUnclean(d.Path); err != nil {
			return err
		}
	}
	trash := filepath.Join(d.stateDirectory, "trash")
	if err := os.MkdirAll(trash, 0o700); err != nil {
		return err
	}
	if err := os.Rename(d.Path, filepath.Join(trash, rand.Text())); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// EmptyTrash deletes the directories that were discarded.
func EmptyTrash(stateDirectory string) error {
	if err := filetree.RemoveContents(filepath.Join(stateDirectory, "trash"), nil); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// MeasureSize returns the total size in bytes of the directory's regular files.
func (d Directory) MeasureSize() (size int64) {
	_ = filepath.WalkDir(d.Path, func(_ string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}

// CheckIntegrity returns an error if an idle workspace is corrupt.
func (d Directory) CheckIntegrity() error {
	if _, err := os.Stat(filepath.Join(d.Path, inUseFile)); err == nil {
		return errors.New("its worker exited without releasing it")
	}
	if index, err := os.ReadFile(filepath.Join(d.Path, indexFile)); err == nil && !slices.Equal(index[:min(len(index), 4)], []byte("DIRC")) {
		return errors.New("its git index is corrupt")
	}
	return nil
}
