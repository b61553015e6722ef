package workspace

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

const (
	trimInterval = time.Minute
	// A state directory retains this many workspaces, or the worker's peak number if that is higher.
	minRetainedWorkspaces = 16
	// A worker that has just started does not know its peak, so it retains enough workspaces for its default slots.
	initialRetainedWorkspaces = 128
	retentionPeriod           = 7 * 24 * time.Hour
	// A disk is nearly full if its free space is below both minFreeBytes and 5% of its size.
	minFreeBytes = 512 << 20
	// Below exhaustedBytes of free space, any write may fail.
	exhaustedBytes = 1 << 20
)

const freeSpaceAdvice = "free disk space, for example with muster gc --older-than 0s"

// CheckDisk returns an error if the file system of dir is nearly full. The error wraps syscall.ENOSPC if writes fail.
func CheckDisk(dir string) (free uint64, err error) {
	var disk syscall.Statfs_t
	if err := syscall.Statfs(dir, &disk); err != nil {
		return 0, fmt.Errorf("measure the disk of %s: %w", dir, err)
	}
	free = disk.Bavail * uint64(disk.Bsize)
	if disk.Files > 0 && disk.Ffree == 0 { // a file system without an inode limit reports 0 files
		return free, fmt.Errorf("the disk of %s has no free inodes (%w): %s", dir, syscall.ENOSPC, freeSpaceAdvice)
	}
	return free, checkFreeSpace(dir, free, disk.Blocks*uint64(disk.Bsize))
}

func checkFreeSpace(dir string, free, total uint64) error {
	switch {
	case free >= min(minFreeBytes, total/20):
		return nil
	case free < exhaustedBytes:
		return fmt.Errorf("the disk of %s is full (%w): %s", dir, syscall.ENOSPC, freeSpaceAdvice)
	}
	return fmt.Errorf("the disk of %s is nearly full, with %d MiB free: %s", dir, free>>20, freeSpaceAdvice)
}

// CheckDiskSpace returns an error while the disk is too full for another job.
func (p *Pool) CheckDiskSpace() error {
	_, err := CheckDisk(p.stateDirectory)
	return err
}

func (p *Pool) trimPeriodically() {
	for minWorkspaces := initialRetainedWorkspaces; ; minWorkspaces = minRetainedWorkspaces {
		if err := p.trimDirectories(time.Now(), minWorkspaces); err != nil {
			slog.Warn("old workspaces could not be removed", "error", err)
		}
		select {
		case <-p.closed:
			return
		case <-time.After(trimInterval):
		}
	}
}

// trimDirectories removes the idle directories that exceed the retained count or retentionPeriod, or all of them if the
// disk is nearly full. It otherwise retains at least minWorkspaces workspaces.
func (p *Pool) trimDirectories(now time.Time, minWorkspaces int) error {
	p.unlockIdleWorkspaces(now.Add(-trimInterval))
	p.mu.Lock()
	keep := max(minRetainedWorkspaces, p.peakHeldCount)
	p.mu.Unlock()
	retainedCounts := map[string]int{Workspaces: max(keep, minWorkspaces), Caches: keep, Snapshots: keep}
	if p.CheckDiskSpace() != nil {
		clear(retainedCounts)
	}
	var err error
	for _, kind := range []string{Workspaces, Caches, Snapshots} {
		for i, f := range ListDirectories(p.stateDirectory, kind) {
			if i >= retainedCounts[kind] || now.Sub(f.LastUsed) > retentionPeriod {
				_, discardErr := f.RunIfIdle(f.Discard)
				err = errors.Join(err, discardErr)
			}
		}
	}
	return errors.Join(err, EmptyTrash(p.stateDirectory))
}

// unlockIdleWorkspaces unlocks the workspaces that were last used at or before the time before. Their files remain, for
// any process to reuse or remove.
func (p *Pool) unlockIdleWorkspaces(before time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for k, idle := range p.idle {
		p.idle[k] = slices.DeleteFunc(idle, func(w *Workspace) bool {
			if w.lastUsed.After(before) {
				return false
			}
			_ = os.Remove(filepath.Join(w.root, inUseFile))
			p.unlockWorkspace(w)
			return true
		})
	}
}
