package process

import (
	"bytes"
	"fmt"
	"slices"

	"golang.org/x/sys/unix"
)

// zombieState is SZOMB of <sys/proc.h>.
const zombieState = 5

// macOS has no subreapers: launchd adopts every orphan.
const adoptsOrphans = false

func adoptOrphans() {}

// hasChildren adds nothing to a search of the process table where orphans are not adopted.
func hasChildren() bool { return false }

// applyTo puts the marker in the environment, because macOS shows no limits of other processes.
func (m jobMarker) applyTo(program Program) Program {
	program.Env = append(slices.Clip(program.Env), m.formatVariable())
	return program
}

func (m jobMarker) formatVariable() string { return fmt.Sprintf("MUSTER_PROCESS_GROUP=%d", m) }

func (m jobMarker) isSetOnProcess(pid int) bool {
	if m == 0 {
		return false
	}
	argsAndEnv, _ := unix.SysctlRaw("kern.procargs2", pid)
	return bytes.Contains(argsAndEnv, []byte("\x00"+m.formatVariable()+"\x00"))
}

func listProcesses(marker jobMarker) ([]process, error) {
	entries, err := unix.SysctlKinfoProcSlice("kern.proc.uid", unix.Geteuid())
	var table []process
	for i := range entries {
		if p, alive := describeProcess(&entries[i], marker); alive {
			table = append(table, p)
		}
	}
	return table, err
}

func inspectProcess(pid int, marker jobMarker) (p process, alive bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return p, false
	}
	return describeProcess(info, marker)
}

func describeProcess(info *unix.KinfoProc, marker jobMarker) (p process, alive bool) {
	pid := int(info.Proc.P_pid)
	start := info.Proc.P_starttime
	session, err := unix.Getsid(pid)
	return process{
		identity: identity{pid: pid, startTime: fmt.Sprintf("%d.%06d", start.Sec, start.Usec)},
		parent:   int(info.Eproc.Ppid),
		session:  session,
		marked:   marker.isSetOnProcess(pid),
	}, err == nil && info.Proc.P_stat != zombieState
}
