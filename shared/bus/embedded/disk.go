package embedded

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

// minFreeBytes is the free space below which the disk counts as full. It holds the largest message.
const minFreeBytes = 1 << 20

// CheckFreeSpace returns an error if the disk of the state directory is full. Its text follows "waits for" or "needs".
func (s *Server) CheckFreeSpace() error {
	var disk syscall.Statfs_t
	err := syscall.Statfs(s.directory, &disk)
	if err == nil && disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < minFreeBytes {
		return fmt.Errorf("free space on the disk of %s, which is full", s.directory)
	}
	return nil
}

// HasWriteFailed reports whether this process's server refuses writes after a write error.
func (s *Server) HasWriteFailed() bool { return s.writeFailed.Load() }

// probeDisk returns nil if minFreeBytes can be written to the state directory and synced.
func (s *Server) probeDisk() error {
	if err := s.CheckFreeSpace(); err != nil {
		return err
	}
	file, err := os.CreateTemp(s.directory, "probe-")
	if err != nil {
		return err
	}
	removeErr := os.Remove(file.Name())
	_, err = file.Write(make([]byte, minFreeBytes))
	return errors.Join(removeErr, err, file.Sync(), file.Close())
}
