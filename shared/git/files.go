package git

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// CopyFile preserves the mtime, which git compares with the entries of an index file to detect racily clean files.
func CopyFile(source, destination string) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	content, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	if err := OverwriteFile(destination, content); err != nil {
		return err
	}
	return os.Chtimes(destination, info.ModTime(), info.ModTime())
}

// OverwriteFile writes content in place, and does not follow a symlink. It truncates after writing, because ext4
// flushes a file that was truncated to zero first.
func OverwriteFile(name string, content []byte) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|unix.O_NOFOLLOW, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Truncate(int64(len(content))), file.Close())
}
