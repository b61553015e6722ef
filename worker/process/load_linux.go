package process

import (
	"os"
	"strconv"
	"strings"
	"sync"
)

// hasChildrenFiles is false on a kernel without CONFIG_PROC_CHILDREN.
var hasChildrenFiles = sync.OnceValue(func() bool {
	_, err := os.Stat("/proc/thread-self/children")
	return err == nil
})

// MeasureDescendants samples the descendants of the process pid, without that process itself.
func MeasureDescendants(pid int) Load {
	if !hasChildrenFiles() {
		return unknownLoad
	}
	var load Load
	pending := listChildren(listThreads(strconv.Itoa(pid)))
	for ; len(pending) > 0; pending = pending[1:] {
		threads := listThreads(pending[0])
		for _, thread := range threads {
			stat := readProc(thread + "/stat")
			afterName := stat[strings.LastIndexByte(stat, ')')+1:]
			if strings.HasPrefix(afterName, " R") || strings.HasPrefix(afterName, " D") {
				load.RunnableCount++
			}
		}
		memory, _ := sumSizes(pending[0]+"/status", "RssAnon:", "RssShmem:")
		load.Memory += memory
		pending = append(pending, listChildren(threads)...)
	}
	return load
}

// listThreads returns the directories of a process's threads, relative to /proc.
func listThreads(pid string) (threads []string) {
	entries, _ := os.ReadDir("/proc/" + pid + "/task") // the process may have exited
	for _, entry := range entries {
		threads = append(threads, pid+"/task/"+entry.Name())
	}
	return threads
}

func listChildren(threads []string) (pids []string) {
	for _, thread := range threads {
		pids = append(pids, strings.Fields(readProc(thread+"/children"))...)
	}
	return pids
}
