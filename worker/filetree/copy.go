package filetree

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Copier makes a path under Destination equal to the same path under Source, and copies only what differs.
type Copier struct {
	Source, Destination string
	// LastCopy is a change time from after the last copy from this Source, as [GetChangeTime] returns it. A file that has
	// not changed since is intact: unlike other timestamps, a command cannot set that one. Zero trusts no file.
	LastCopy time.Time
	// IsProtected, if set, selects the files under Destination that are neither replaced nor removed.
	IsProtected func(name string) bool
	// Replacer, if set, is applied to symlinks and files. It must keep their length, so that binary files stay valid.
	Replacer *strings.Replacer
}

// GetChangeTime returns the ctime of a file, or the zero time if it does not exist.
func GetChangeTime(path string) time.Time {
	var file unix.Stat_t
	if unix.Lstat(path, &file) != nil {
		return time.Time{}
	}
	return time.Unix(file.Ctim.Unix())
}

// Copy copies a file or a directory tree, or removes it if Source lacks it. The directories above name must exist.
func (c Copier) Copy(name string) error {
	from := filepath.Join(c.Source, name)
	to := filepath.Join(c.Destination, name)
	source, err := os.Lstat(from)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	existing, _ := os.Lstat(to) // nil if there is none
	isDirectory := existing != nil && existing.IsDir()
	isProtected := c.IsProtected != nil && c.IsProtected(name)
	switch {
	case isDirectory && (isProtected || source != nil && source.IsDir()):
		return c.copyEntries(name, existing)
	case isProtected || c.isIntact(source, existing, to):
		return nil
	case existing != nil:
		if err := RemoveAll(to); err != nil {
			return err
		}
	}
	switch {
	case source == nil:
	case source.IsDir():
		return errors.Join(os.Mkdir(to, source.Mode().Perm()|0o700), c.copyEntries(name, nil))
	case source.Mode().Type() == fs.ModeSymlink:
		return c.copySymlink(from, to)
	case source.Mode().IsRegular():
		return c.copyFile(from, to, source)
	}
	return nil
}

func (c Copier) isIntact(source, existing fs.FileInfo, path string) bool {
	if source == nil || existing == nil || source.Mode() != existing.Mode() || source.Size() != existing.Size() {
		return false
	}
	// Renaming a directory does not change the ctime of the files in it, so the modification time is compared too.
	return source.ModTime().Equal(existing.ModTime()) && GetChangeTime(path).Before(c.LastCopy)
}

func (c Copier) copyEntries(name string, existing fs.FileInfo) error {
	names := map[string]bool{}
	directories := []string{filepath.Join(c.Source, name)}
	if existing != nil {
		directories = append(directories, filepath.Join(c.Destination, name))
		if existing.Mode().Perm()&0o700 != 0o700 {
			_ = os.Chmod(directories[1], 0o755) // reading it reports what this did not fix
		}
	}
	for _, directory := range directories {
		entries, err := os.ReadDir(directory)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, unix.ENOTDIR) {
			return err
		}
		for _, entry := range entries {
			names[entry.Name()] = true
		}
	}
	for child := range names {
		if err := c.Copy(filepath.Join(name, child)); err != nil {
			return err
		}
	}
	return nil
}

func (c Copier) copySymlink(from, to string) error {
	target, err := os.Readlink(from)
	if err != nil {
		return err
	}
	if c.Replacer != nil {
		target = c.Replacer.Replace(target)
	}
	var source unix.Stat_t
	if err := errors.Join(os.Symlink(target, to), unix.Lstat(from, &source)); err != nil {
		return err
	}
	return unix.UtimesNanoAt(unix.AT_FDCWD, to, []unix.Timespec{source.Atim, source.Mtim}, unix.AT_SYMLINK_NOFOLLOW)
}

func (c Copier) copyFile(from, to string, source fs.FileInfo) error {
	if c.Replacer == nil || source.Size() > maxComparedSize {
		return CopyFile(from, to, source)
	}
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return writeCopy(to, strings.NewReader(c.Replacer.Replace(string(content))), source)
}

// CopyFile creates the file to, with the content of from and the mode and modification time of source.
func CopyFile(from, to string, source fs.FileInfo) error {
	input, err := os.Open(from)
	if err != nil {
		return err
	}
	defer input.Close()
	return writeCopy(to, input, source)
}

func writeCopy(path string, content io.Reader, source fs.FileInfo) error {
	output, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(output, content)
	return errors.Join(err, output.Chmod(source.Mode().Perm()), output.Close(), os.Chtimes(path, time.Time{}, source.ModTime()))
}
