package process

import (
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// ExceedsMemory reports whether processes use more than limit bytes of anonymous memory, shared memory and swap.
// Memory that they share counts once. File pages do not count, because the kernel can reclaim them.
func ExceedsMemory(pids []int, limit int64) bool {
	// The first sum counts shared pages once for each process, but costs no walk of the page tables.
	upperBounds := make([]int64, len(pids))
	var total int64
	for i, pid := range pids {
		upperBounds[i], _ = sumSizes(strconv.Itoa(pid)+"/status", "RssAnon:", "RssShmem:", "VmSwap:")
		total += upperBounds[i]
	}
	if total <= limit {
		return false
	}
	for i, pid := range pids {
		if size, readable := sumSizes(strconv.Itoa(pid)+"/smaps_rollup", "Pss_Anon:", "Pss_Shmem:", "SwapPss:"); readable {
			total -= upperBounds[i] - size
		}
	}
	return total > limit
}

// sumSizes adds the values of some "key: N kB" lines of a file in /proc.
func sumSizes(name string, keys ...string) (size int64, found bool) {
	for line := range strings.Lines(readProc(name)) {
		for _, key := range keys {
			if value, matches := strings.CutPrefix(line, key); matches {
				size += int64(parseNumber(strings.Fields(value)[0])) << 10
				found = true
			}
		}
	}
	return size, found
}

// MeasureDeletedFiles returns the bytes in the files that processes hold open and that have no name any more.
func MeasureDeletedFiles(pids []int) (size int64) {
	counted := map[uint64]bool{}
	for _, pid := range pids {
		directory := "/proc/" + strconv.Itoa(pid) + "/fd/"
		entries, _ := os.ReadDir(directory) // the process may have exited
		for _, entry := range entries {
			var file unix.Stat_t
			err := unix.Stat(directory+entry.Name(), &file)
			if err == nil && file.Nlink == 0 && !counted[file.Ino] {
				counted[file.Ino] = true
				size += file.Blocks * 512
			}
		}
	}
	return size
}
