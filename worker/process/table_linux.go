package process

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

const adoptsOrphans = true

func adoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) } // available since Linux 3.4

func hasChildren() bool {
	var info unix.Siginfo
	return unix.Waitid(unix.P_ALL, 0, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil) != unix.ECHILD
}

// applyTo makes the marker the program's soft RLIMIT_RSS. Linux does not enforce that limit, keeps it across fork, exec
// and setsid, and shows it to other processes. A shell sets it, because a limit set from outside would come too late
// for the first children; most programs are shell scripts, and need no extra process.
func (m jobMarker) applyTo(program Program) Program {
	prefix := fmt.Sprintf("ulimit -S -m %d 2>/dev/null; ", m)
	args := program.Args
	if len(args) > 2 && filepath.Base(args[0]) == "sh" && args[1] == "-c" {
		program.Args = slices.Concat(args[:2], []string{prefix + args[2]}, args[3:])
	} else {
		program.Args = append([]string{"/bin/sh", "-c", prefix + `exec "$@"`, "sh"}, args...)
	}
	return program
}

func listProcesses(marker jobMarker) ([]process, error) {
	directory, err := os.Open("/proc")
	if err != nil {
		return nil, err
	}
	defer directory.Close()
	names, err := directory.Readdirnames(-1)
	var table []process
	for _, name := range names {
		pid := parseNumber(name)
		if pid == 0 {
			continue
		}
		if p, alive := inspectProcess(pid, marker); alive {
			table = append(table, p)
		}
	}
	return table, err
}

// Fields of /proc/PID/stat, counted from the one after the name. See proc_pid_stat(5).
const (
	stateField    = 0
	parentField   = 1
	sessionField  = 3
	threadsField  = 17
	startField    = 19
	rssLimitField = 22
)

func inspectProcess(pid int, marker jobMarker) (p process, alive bool) {
	stat := readProc(strconv.Itoa(pid) + "/stat")
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	// A process whose first thread has exited looks like a zombie while the others run.
	if len(fields) <= rssLimitField || fields[stateField] == "Z" && parseNumber(fields[threadsField]) <= 1 {
		return p, false
	}
	limit, _ := strconv.ParseUint(fields[rssLimitField], 10, 64)
	return process{
		identity: identity{pid: pid, startTime: getBootID() + "+" + fields[startField]},
		parent:   parseNumber(fields[parentField]),
		session:  parseNumber(fields[sessionField]),
		marked:   marker != 0 && limit == uint64(marker)*1024,
	}, true
}

var getBootID = sync.OnceValue(func() string { return readProc("sys/kernel/random/boot_id") })

// readProc returns "" for a file that cannot be read: its process has exited, or this kernel lacks it.
func readProc(name string) string {
	text, _ := os.ReadFile("/proc/" + name)
	return string(bytes.TrimSpace(text))
}

func parseNumber(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}
