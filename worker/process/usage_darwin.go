package process

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
)

// ExceedsMemory reports whether the resident sets of processes add up to more than limit bytes. Without cgo, only ps
// can read those sizes.
func ExceedsMemory(pids []int, limit int64) bool {
	if len(pids) == 0 {
		return false
	}
	arguments := make([]string, len(pids))
	for i, pid := range pids {
		arguments[i] = strconv.Itoa(pid)
	}
	ps := exec.Command("/bin/ps", "-o", "rss=", "-p", strings.Join(arguments, ","))
	ps.Env = []string{}
	ps.Stderr = os.Stderr
	output, _ := ps.Output() // the reaper may collect its exit status first
	var total int64
	for field := range strings.FieldsSeq(string(output)) {
		kibibytes, _ := strconv.ParseInt(field, 10, 64)
		total += kibibytes << 10
	}
	return total > limit
}

// MeasureDeletedFiles returns 0: macOS does not show the open files of other processes without cgo.
func MeasureDeletedFiles([]int) int64 { return 0 }
