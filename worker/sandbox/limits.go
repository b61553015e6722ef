package sandbox

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"

	"github.com/muster/muster/worker/capacity"
	"github.com/muster/muster/worker/sandbox/supervisor"
)

// maxDefaultDiskLimit caps the default disk limit on a large disk.
const maxDefaultDiskLimit = 64 << 30

var getMemorySize = sync.OnceValue(func() int64 { return capacity.MeasureMemory().Total })

// resolveLimits fills in the defaults: half of the machine's memory, and half of the space that is free at directory.
func resolveLimits(chosen Limits, directory string) Limits {
	diskLimit := int64(maxDefaultDiskLimit)
	var disk unix.Statfs_t
	if unix.Statfs(directory, &disk) == nil {
		diskLimit = min(diskLimit, int64(disk.Bavail)*int64(disk.Bsize)/2) //nolint:unconvert // the types differ between systems
	}
	return Limits{Memory: cmp.Or(chosen.Memory, getMemorySize()/2), Disk: cmp.Or(chosen.Disk, diskLimit)}
}

// LimitError reports that a job's processes were killed because the job exceeded a limit.
type LimitError struct {
	resource supervisor.Resource
	limits   Limits
}

func (e *LimitError) Error() string {
	limit := e.limits.Memory
	if e.resource == supervisor.Disk {
		limit = e.limits.Disk
	}
	return fmt.Sprintf("the job exceeded its %[1]s limit of %[2]s; the worker's --job-%[1]s sets that limit", e.resource, humanize.IBytes(uint64(limit)))
}
