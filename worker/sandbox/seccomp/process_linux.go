package seccomp

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// forkedWithoutExecFlag is PF_FORKNOEXEC in the flags field of /proc/PID/stat.
const forkedWithoutExecFlag = 0x40

// process is a snapshot of /proc/PID/stat. The pid may also be a thread ID.
type process struct {
	pid       int
	parentPID int
	groupID   int
	flags     uint64
}

// jobDescriptor is an entry of /proc/PID/fd.
type jobDescriptor struct {
	pid    int
	name   string
	target string
}

func formatProcPath(pid int, name string) string {
	return "/proc/" + strconv.Itoa(pid) + "/" + name
}

// readProcess returns ESRCH if pid does not exist.
func readProcess(pid int) (process, error) {
	content, err := os.ReadFile(formatProcPath(pid, "stat"))
	if err != nil {
		return process{}, unix.ESRCH
	}
	// The command name is in parentheses, and may itself contain any character.
	fields := string(content[bytes.LastIndexByte(content, ')')+1:])
	result := process{pid: pid}
	var skipped string
	_, err = fmt.Sscan(fields, &skipped, &result.parentPID, &result.groupID, &skipped, &skipped, &skipped, &result.flags)
	if err != nil {
		return process{}, fmt.Errorf("parse the stat file of process %d: %w", pid, err)
	}
	return result, nil
}

// readThreadGroupID returns the ID of the process that contains the thread.
func readThreadGroupID(threadID int) (int, error) {
	content, err := os.ReadFile(formatProcPath(threadID, "status"))
	if err != nil {
		return 0, err
	}
	_, remainder, _ := strings.Cut(string(content), "\nTgid:\t")
	value, _, _ := strings.Cut(remainder, "\n")
	return strconv.Atoi(value)
}

// checkJobProcess returns nil if pid is a process or thread of the job, ESRCH if it does not exist, and otherwise EPERM.
func checkJobProcess(pid int) error {
	// The limit ends the walk if reused IDs form a cycle.
	const maxSteps = 4096
	supervisorPID := os.Getpid()
	currentPID := pid
	for range maxSteps {
		current, err := readProcess(currentPID)
		switch {
		case err != nil && currentPID == pid:
			return err
		case err != nil:
			// An ancestor has exited, so its children have a new parent.
			currentPID = pid
		case current.parentPID == supervisorPID:
			return nil
		case current.parentPID <= 1:
			return unix.EPERM
		default:
			currentPID = current.parentPID
		}
	}
	return unix.EPERM
}

// listProcesses returns every process in /proc, split into those of the job and the foreign ones.
func listProcesses() (jobProcesses, foreignProcesses []process) {
	children := map[int][]process{}
	for _, name := range readDirectoryNames("/proc") {
		pid, err := strconv.Atoi(name)
		if err != nil {
			continue
		}
		entry, err := readProcess(pid)
		if err == nil {
			children[entry.parentPID] = append(children[entry.parentPID], entry)
		}
	}
	pendingPIDs := []int{os.Getpid()}
	for index := 0; index < len(pendingPIDs); index++ {
		for _, child := range children[pendingPIDs[index]] {
			jobProcesses = append(jobProcesses, child)
			pendingPIDs = append(pendingPIDs, child.pid)
		}
		delete(children, pendingPIDs[index])
	}
	for _, remaining := range children {
		foreignProcesses = append(foreignProcesses, remaining...)
	}
	return jobProcesses, foreignProcesses
}

// listJobDescriptors returns the open descriptors of all processes of the job.
func listJobDescriptors() []jobDescriptor {
	var descriptors []jobDescriptor
	jobProcesses, _ := listProcesses()
	for _, entry := range jobProcesses {
		for _, name := range readDirectoryNames(formatProcPath(entry.pid, "fd")) {
			target, err := os.Readlink(formatProcPath(entry.pid, "fd/"+name))
			if err == nil {
				descriptors = append(descriptors, jobDescriptor{pid: entry.pid, name: name, target: target})
			}
		}
	}
	return descriptors
}

// readDirectoryNames ignores errors, because a directory in /proc disappears when its process exits.
func readDirectoryNames(path string) []string {
	directory, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer directory.Close()
	names, _ := directory.Readdirnames(0)
	return names
}
