package git

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/muster/muster/shared/atomicfile"
)

// LFSDirectory is a directory of LFS objects in the layout of git-lfs.
type LFSDirectory string

func (l LFSDirectory) getObjectPath(p LFSPointer) string {
	return filepath.Join(string(l), "objects", p.OID[:2], p.OID[2:4], p.OID)
}

// Has reports whether the object exists and has the size p.Size.
func (l LFSDirectory) Has(p LFSPointer) bool {
	info, err := os.Stat(l.getObjectPath(p))
	return err == nil && info.Size() == p.Size
}

// Open opens an object for reading.
func (l LFSDirectory) Open(p LFSPointer) (*os.File, error) { return os.Open(l.getObjectPath(p)) }

// ErrContentMismatch means that the content of an LFS object does not match its pointer.
var ErrContentMismatch = errors.New("its content does not match its OID")

// Add stores an object atomically. It returns [ErrContentMismatch] if content does not match p.
func (l LFSDirectory) Add(p LFSPointer, content io.Reader) error {
	temporaryDir := filepath.Join(string(l), "tmp")
	path := l.getObjectPath(p)
	if err := errors.Join(os.MkdirAll(temporaryDir, 0o777), os.MkdirAll(filepath.Dir(path), 0o777)); err != nil {
		return err
	}
	copyAndVerify := func(file *os.File) error {
		actual, err := ComputePointer(io.TeeReader(io.LimitReader(content, p.Size+1), file))
		if err == nil && actual != p {
			return fmt.Errorf("the LFS object %s: %w", p.OID, ErrContentMismatch)
		}
		return err
	}
	return atomicfile.Write(path, copyAndVerify, renameio.WithTempDir(temporaryDir), renameio.WithPermissions(0o666))
}

// Verify returns an error if an object is missing or its content does not match p.
func (l LFSDirectory) Verify(p LFSPointer) error {
	file, err := l.Open(p)
	if err != nil {
		return err
	}
	defer file.Close()
	actual, err := ComputePointer(file)
	if err == nil && actual != p {
		return fmt.Errorf("the LFS object %s: %w", file.Name(), ErrContentMismatch)
	}
	return err
}

// VerifyAll verifies every object, and returns the first error.
func (l LFSDirectory) VerifyAll() error {
	return filepath.WalkDir(filepath.Join(string(l), "objects"), func(_ string, entry fs.DirEntry, _ error) error {
		if entry == nil || len(entry.Name()) != 2*sha256.Size {
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return l.Verify(LFSPointer{entry.Name(), info.Size()})
	})
}
