package supervisor

import (
	"io/fs"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/muster/muster/worker/process"
)

// Resource is something that a job's use of is limited.
type Resource string

// The limited resources.
const (
	Memory Resource = "memory"
	Disk   Resource = "disk"
)

// LimitError reports that a job's processes were killed because the job exceeded a limit.
type LimitError struct{ Resource Resource }

func (e *LimitError) Error() string { return "the job exceeded its " + string(e.Resource) + " limit" }

const (
	pollInterval = 250 * time.Millisecond
	// maxWalkInterval bounds the time for which other jobs' deletions can hide this job's growth from statfs.
	maxWalkInterval = 30 * time.Second
)

// limiter polls a job's use of memory and disk, and kills the job past a limit. Control groups and quotas would be
// exact, but a user who is not root can rarely set them up.
type limiter struct {
	group   *process.Group
	limits  Limits
	paths   []string
	started time.Time
	stopped chan struct{}
	exited  chan struct{}

	mu        sync.Mutex
	violation error
	// diskEstimate is the last measured growth, plus each decrease of the free space since then.
	diskEstimate int64
	freeBytes    int64
	lastWalk     time.Time
}

func startLimiter(group *process.Group, spec Spec) *limiter {
	l := &limiter{
		group: group, limits: spec.Limits, paths: spec.MeteredPaths,
		started: time.Now(), lastWalk: time.Now(), stopped: make(chan struct{}), exited: make(chan struct{}),
	}
	l.freeBytes = l.measureFreeBytes()
	go l.pollUsage()
	return l
}

func (l *limiter) pollUsage() {
	defer close(l.exited)
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for l.getViolation() == nil {
		select {
		case <-l.stopped:
			return
		case <-ticker.C:
			l.checkMemory()
			l.checkDisk()
		}
	}
}

// stop returns once no check can kill a process any more, which could be one of the next job.
func (l *limiter) stop() {
	close(l.stopped)
	<-l.exited
	l.mu.Lock()
	defer l.mu.Unlock()
	l.limits = Limits{}
}

func (l *limiter) getViolation() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.violation
}

// killJob must be called with l.mu held.
func (l *limiter) killJob(exceeded Resource) {
	if l.violation == nil {
		l.violation = &LimitError{exceeded}
		_ = l.group.Kill() // closing the job reports a process that survives
	}
}

func (l *limiter) checkMemory() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.limits.Memory == 0 {
		return
	}
	pids, _ := l.group.ListPIDs() // the next poll tries again
	if process.ExceedsMemory(pids, l.limits.Memory) {
		l.killJob(Memory)
	}
}

// checkDisk walks the job's files only if the file system has lost enough free space for the job to be past its limit.
func (l *limiter) checkDisk() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.limits.Disk == 0 {
		return
	}
	freeBytes := l.measureFreeBytes()
	l.diskEstimate += max(0, l.freeBytes-freeBytes)
	l.freeBytes = freeBytes
	if l.diskEstimate <= l.limits.Disk && time.Since(l.lastWalk) < maxWalkInterval {
		return
	}
	pids, _ := l.group.ListPIDs() // the next poll tries again
	l.diskEstimate = l.measureWrittenFiles() + process.MeasureDeletedFiles(pids)
	l.lastWalk = time.Now()
	if l.diskEstimate > l.limits.Disk {
		l.killJob(Disk)
	}
}

// measureFreeBytes counts each file system of the metered paths once.
func (l *limiter) measureFreeBytes() (freeBytes int64) {
	counted := map[unix.Fsid]bool{}
	for _, path := range l.paths {
		var disk unix.Statfs_t
		if unix.Statfs(path, &disk) == nil && !counted[disk.Fsid] {
			counted[disk.Fsid] = true
			freeBytes += int64(disk.Bfree) * int64(disk.Bsize) //nolint:unconvert // the types differ between systems
		}
	}
	return freeBytes
}

// measureWrittenFiles returns the disk space of the files that have changed since the job started.
func (l *limiter) measureWrittenFiles() (size int64) {
	const timestampGranularity = 10 * time.Millisecond
	since := l.started.Add(-timestampGranularity).UnixNano()
	counted := map[uint64]bool{}
	for _, root := range l.paths {
		_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error { // the job may delete files meanwhile
			var file unix.Stat_t
			if unix.Lstat(path, &file) == nil && file.Ctim.Nano() >= since && !counted[file.Ino] {
				counted[file.Ino] = true
				size += file.Blocks * 512
			}
			return nil
		})
	}
	return size
}
