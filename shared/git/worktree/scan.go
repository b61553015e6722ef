package worktree

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/muster/muster/shared/git"
)

// umask is read during initialization, because reading it requires setting it temporarily.
var umask = func() int64 {
	mask := unix.Umask(0o022)
	unix.Umask(mask)
	return int64(mask)
}()

// getPermissions returns the permission bits with which git checks out a file.
func getPermissions(mode git.Mode) int64 {
	if mode == git.ModeExecutable {
		return 0o777 &^ umask
	}
	return 0o666 &^ umask
}

// scanTrackedFiles compares the tracked files with the index. modified lists those whose content or mode may differ.
// stale lists those whose content is unchanged, but whose stat data or permissions differ.
//
// Git could list the first kind, but it compares timestamps in whole seconds and ignores permissions.
func (w *Worktree) scanTrackedFiles() (modified, stale []string, err error) {
	var indexStat, stat unix.Stat_t
	if err := unix.Lstat(w.indexPath, &indexStat); err != nil {
		return nil, nil, err
	}
	dir, err := unix.Open(w.dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, nil, fmt.Errorf("open %s: %w", w.dir, err)
	}
	defer unix.Close(dir)
	for i := range w.entries {
		e := &w.entries[i]
		mode := e.mode()
		if unix.Fstatat(dir, e.path, &stat, unix.AT_SYMLINK_NOFOLLOW) != nil || modeFromStat(&stat) != mode {
			modified = append(modified, e.path)
			continue
		}
		// A file whose ctime is not older than the index can have changed again within the same clock tick.
		same := e.matchesStat(&stat)
		racy := stat.Ctim.Nano() >= indexStat.Mtim.Nano()
		switch {
		case mode == git.ModeSubmodule || same && !racy:
		case e.fileSize() != 0 && e.fileSize() != int64(uint32(stat.Size)) || !w.matchesEntry(e.path, e.entry(), stat.Size):
			modified = append(modified, e.path)
		case !same || mode.IsFile() && int64(stat.Mode)&0o7777 != getPermissions(mode):
			stale = append(stale, e.path)
		}
	}
	return modified, stale, nil
}

// modeFromStat returns the mode of the index entry that a file could match. A directory can match only a submodule.
func modeFromStat(stat *unix.Stat_t) git.Mode {
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		return git.ModeFromPermissions(int64(stat.Mode))
	case unix.S_IFLNK:
		return git.ModeSymlink
	case unix.S_IFDIR:
		return git.ModeSubmodule
	}
	return 0
}

// matchesEntry reports whether the file name has the content of entry, or of the LFS object that entry points to.
func (w *Worktree) matchesEntry(name string, entry git.Entry, size int64) bool {
	if entry.Mode == git.ModeSymlink {
		target, err := os.Readlink(filepath.Join(w.dir, name))
		expected, _ := w.objects.ReadBlob(entry.ID)
		return err == nil && bytes.Equal([]byte(target), expected)
	}
	if w.usesLFS {
		if expected, ok := w.objects.ReadLFSPointer(entry.ID); ok && expected.Size == size {
			return w.matchesLFSPointer(name, expected)
		}
	}
	return w.matchesBlob(name, entry.ID)
}

func (w *Worktree) matchesBlob(name, id string) bool {
	file, err := w.openFile(name)
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return false
	}
	h := w.objects.NewObjectHasher("blob", info.Size())
	_, err = io.CopyN(h, file, info.Size())
	return err == nil && hex.EncodeToString(h.Sum(nil)) == id
}

func (w *Worktree) matchesLFSPointer(name string, expected git.LFSPointer) bool {
	file, err := w.openFile(name)
	if err != nil {
		return false
	}
	defer file.Close()
	actual, err := git.ComputePointer(io.LimitReader(file, expected.Size+1))
	return err == nil && actual == expected
}
