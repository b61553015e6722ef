package filetree

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/muster/muster/shared/atomicfile"
)

// MergeUpperLayer moves the files of an overlay's upper layer into destination, each in one rename, and applies the
// layer's deletions. It leaves out each directory for whose path skip is true.
func MergeUpperLayer(upper, destination string, skip func(directory string) bool) error {
	_ = os.Chmod(upper, 0o700) // moving an entry reports what this did not fix
	entries, err := os.ReadDir(upper)
	if len(entries) > 0 {
		err = errors.Join(err, os.MkdirAll(destination, 0o700))
	}
	for _, entry := range entries {
		from := filepath.Join(upper, entry.Name())
		to := filepath.Join(destination, entry.Name())
		switch {
		case entry.Type()&fs.ModeCharDevice != 0: // a whiteout
			err = errors.Join(err, RemoveAll(to))
		case entry.IsDir():
			err = errors.Join(err, mergeDirectory(from, to, skip))
		case entry.Type().IsRegular() || entry.Type() == fs.ModeSymlink:
			err = errors.Join(err, os.Rename(from, to))
		}
	}
	return err
}

func mergeDirectory(from, to string, skip func(directory string) bool) error {
	if skip != nil && skip(from) {
		return nil
	}
	existing, err := os.Lstat(to)
	switch {
	case err == nil && !existing.IsDir():
		if err := os.Remove(to); err != nil {
			return err
		}
	case err != nil && skip == nil && os.Rename(from, to) == nil:
		return nil
	}
	return MergeUpperLayer(from, to, skip)
}

// maxComparedSize bounds the memory that comparing two files takes.
const maxComparedSize = 64 << 20

// LinkDuplicates replaces each file under directory by a hard link to the same path under original, if the two have the
// same mode and content. Neither tree may be written afterwards.
func LinkDuplicates(directory, original string) error {
	return filepath.WalkDir(directory, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		counterpart := original + path[len(directory):]
		theirs, theirError := os.Lstat(counterpart)
		isComparable := theirError == nil && theirs.Mode().Type() == entry.Type()
		if entry.IsDir() && !isComparable {
			return fs.SkipDir
		}
		if !isComparable || !entry.Type().IsRegular() || !haveSameContent(path, counterpart, theirs) {
			return nil
		}
		// After an error the copy remains, which only costs disk space.
		_ = atomicfile.Replace(path, func(temporaryPath string) error { return os.Link(counterpart, temporaryPath) })
		return nil
	})
}

func haveSameContent(path, counterpart string, theirs fs.FileInfo) bool {
	ours, err := os.Lstat(path)
	if err != nil || ours.Mode() != theirs.Mode() || ours.Size() != theirs.Size() || ours.Size() > maxComparedSize {
		return false
	}
	ourContent, ourError := os.ReadFile(path)
	theirContent, theirError := os.ReadFile(counterpart)
	return ourError == nil && theirError == nil && bytes.Equal(ourContent, theirContent)
}
