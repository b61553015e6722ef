package seccomp

import (
	"slices"

	"golang.org/x/sys/unix"
)

// newTargetHandler continues a system call if its argument at pidIndex is 0, which denotes the caller, or a process or
// thread of the job. The argument is in a register, so the job cannot change it after the check.
func newTargetHandler(pidIndex int) handler {
	return func(r *request) error {
		return continueForJobProcess(r.getInt(pidIndex))
	}
}

func continueForJobProcess(pid int) error {
	if pid == 0 {
		return errContinue
	}
	err := checkJobProcess(pid)
	if err != nil {
		return err
	}
	return errContinue
}

// handleSetOwner serves fcntl(F_SETOWN), in which a negative owner is a process group.
func handleSetOwner(r *request) error {
	owner := r.getInt(2)
	if owner > 0 {
		return continueForJobProcess(owner)
	}
	_, foreignProcesses := listProcesses()
	if slices.ContainsFunc(foreignProcesses, newGroupPredicate(-owner)) {
		return unix.EPERM
	}
	return errContinue
}

func handleKill(r *request) error {
	pid := r.getInt(0)
	signal := unix.Signal(r.getInt(1))
	switch {
	case pid > 0:
		return continueForJobProcess(pid)
	case pid == -1:
		return signalAllExceptCaller(r, signal)
	case pid == 0:
		caller, err := readProcess(int(r.threadID))
		if err != nil {
			return err
		}
		return signalGroup(caller.groupID, signal)
	default:
		return signalGroup(-pid, signal)
	}
}

func signalAllExceptCaller(r *request, signal unix.Signal) error {
	callerPID, err := readThreadGroupID(int(r.threadID))
	if err != nil {
		return err
	}
	jobProcesses, _ := listProcesses()
	return signalMatching(jobProcesses, signal, func(entry process) bool { return entry.pid != callerPID })
}

// signalGroup signals the members of a process group that belong to the job.
func signalGroup(groupID int, signal unix.Signal) error {
	isMember := newGroupPredicate(groupID)
	jobProcesses, foreignProcesses := listProcesses()
	hasJobMember := slices.ContainsFunc(jobProcesses, isMember)
	hasForeignMember := slices.ContainsFunc(foreignProcesses, isMember)
	if hasForeignMember && !hasJobMember {
		return unix.EPERM
	}
	// kill(-1) and kill(0) would not denote the groups 1 and 0.
	if groupID > 1 && hasJobMember && !hasForeignMember {
		// A single call also reaches the children that were forked after the listing.
		return unix.Kill(-groupID, signal)
	}
	return signalMatching(jobProcesses, signal, isMember)
}

// signalMatching succeeds if at least one process received the signal, as kill does.
func signalMatching(processes []process, signal unix.Signal, matches func(process) bool) error {
	var result error = unix.ESRCH
	for _, entry := range processes {
		if !matches(entry) {
			continue
		}
		err := unix.Kill(entry.pid, signal)
		if result != nil {
			result = err
		}
	}
	return result
}

func newGroupPredicate(groupID int) func(process) bool {
	return func(entry process) bool { return entry.groupID == groupID }
}
