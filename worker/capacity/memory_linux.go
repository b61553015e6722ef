package capacity

import (
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
)

// memoryController names the files of one version of the memory controller.
type memoryController struct {
	mountPoint, limitFile, usageFile string
	// cacheKeys are the entries of memory.stat that count toward the usage, and that the kernel can reclaim.
	cacheKeys []string
}

// memoryControllers is keyed by the controller list of a line in /proc/self/cgroup, which is empty for version 2.
var memoryControllers = map[string]memoryController{
	"":       {"sys/fs/cgroup", "memory.max", "memory.current", []string{"active_file", "inactive_file"}},
	"memory": {"sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", []string{"total_active_file", "total_inactive_file"}},
}

// MeasureMemory returns the machine's memory, within the limits of this process's control groups.
func MeasureMemory() Memory { return readMemory(os.DirFS("/")) }

func readMemory(root fs.FS) Memory {
	readText := func(elements ...string) string {
		text, _ := fs.ReadFile(root, path.Join(elements...)) // the kernel may lack control groups, and a group its limit
		return strings.TrimSpace(string(text))
	}
	machine := readText("proc/meminfo")
	memory := Memory{Total: sumValues(machine, "MemTotal:") << 10, Available: sumValues(machine, "MemAvailable:") << 10}
	for line := range strings.Lines(readText("proc/self/cgroup")) {
		_, membership, _ := strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(membership, ":")
		controller, isMemoryController := memoryControllers[controllers]
		for isRoot := false; isMemoryController && !isRoot; group = path.Dir(group) {
			isRoot = len(group) <= 1
			directory := path.Join(controller.mountPoint, group)
			limit, err := strconv.ParseInt(readText(directory, controller.limitFile), 10, 64)
			if err != nil || limit >= sumValues(machine, "MemTotal:")<<10 {
				continue
			}
			usage, _ := strconv.ParseInt(readText(directory, controller.usageFile), 10, 64) // the kernel wrote it
			usage -= sumValues(readText(directory, "memory.stat"), controller.cacheKeys...)
			memory.Total = min(memory.Total, limit)
			memory.Available = min(memory.Available, limit-usage)
		}
	}
	return memory
}

// sumValues adds the numbers that follow keys at the start of a line of text.
func sumValues(text string, keys ...string) (sum int64) {
	for _, key := range keys {
		_, rest, _ := strings.Cut("\n"+text, "\n"+key+" ")
		number, _, _ := strings.Cut(strings.TrimSpace(rest), "\n")
		value, _ := strconv.ParseInt(strings.TrimSuffix(number, " kB"), 10, 64) // a missing key counts as 0
		sum += value
	}
	return sum
}
