// Package atomicfile replaces files so that a reader sees either the old content or the complete new content.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// temporaryPrefix is git's own: in an object directory, git fsck reports files with any other prefix.
const temporaryPrefix = "tmp_obj_"

// CreateError means that [Write] could not create the temporary file for Path.
type CreateError struct {
	Path string
	// Err is the error of the system call, without the temporary file's name.
	Err error
}

func (e *CreateError) Error() string { return fmt.Sprintf("create %s: %v", e.Path, e.Err) }

func (e *CreateError) Unwrap() error { return e.Err }

// Write passes a temporary file to writeContent, calls fsync, and renames the file to path. After an error, path is
// unchanged. Unless options override it, the temporary file is created in the directory of path, with mode 0600.
func Write(path string, writeContent func(*os.File) error, options ...renameio.Option) error {
	options = append([]renameio.Option{renameio.WithTempDir(filepath.Dir(path))}, options...)
	pending, err := renameio.NewPendingFile(path, options...)
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		return &CreateError{Path: path, Err: pathErr.Err}
	}
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }()
	if err := writeContent(pending.File); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}

// WriteWithoutSync is [Write] without the fsync, for content that can be rebuilt: after a power failure, the file may
// be empty. It creates missing parent directories with mode 0700.
func WriteWithoutSync(path string, writeContent func(*os.File) error) error {
	return Replace(path, func(temporaryPath string) error {
		file, err := createWithParents(temporaryPath)
		if err != nil {
			return err
		}
		return errors.Join(writeContent(file), file.Close())
	})
}

func createWithParents(path string) (*os.File, error) {
	const flags = os.O_WRONLY | os.O_CREATE | os.O_EXCL
	file, err := os.OpenFile(path, flags, 0o600)
	if !errors.Is(err, os.ErrNotExist) {
		return file, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(path, flags, 0o600)
}

// Replace lets create make a file or a hard link at an unused path in the directory of path, and renames it to path.
// It does not call fsync. After an error, path is unchanged.
func Replace(path string, create func(temporaryPath string) error) error {
	temporaryPath := filepath.Join(filepath.Dir(path), temporaryPrefix+rand.Text())
	err := create(temporaryPath)
	if err == nil {
		err = os.Rename(temporaryPath, path)
	}
	if err != nil {
		_ = os.Remove(temporaryPath)
	}
	return err
}
