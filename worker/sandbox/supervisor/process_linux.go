package supervisor

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// namespaceCapabilities are those that the supervisor needs in its user namespace. Overlayfs acts with the capabilities
// of the thread that mounted it, and needs the last three for its work directory and for copying files up.
var namespaceCapabilities = []uintptr{
	unix.CAP_SYS_ADMIN, unix.CAP_SYS_CHROOT, unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE,
	unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN,
}

// newCommand uses /proc/self/exe, which stays valid when an upgrade replaces the executable.
func newCommand(isolation Isolation) (*exec.Cmd, error) {
	command := &exec.Cmd{Path: "/proc/self/exe", SysProcAttr: &syscall.SysProcAttr{}}
	if isolation != Namespaces {
		return command, nil
	}
	attributes := command.SysProcAttr
	attributes.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWPID | unix.CLONE_NEWNS
	attributes.AmbientCaps = namespaceCapabilities
	attributes.UidMappings = mapOwnIDs("uid_map", os.Geteuid())
	attributes.GidMappings = mapOwnIDs("gid_map", os.Getegid())
	setgroups, _ := os.ReadFile("/proc/self/setgroups") // a kernel without user namespaces fails in clone
	attributes.GidMappingsEnableSetgroups = os.Geteuid() == 0 && string(setgroups) == "allow\n"
	return command, nil
}

// mapOwnIDs keeps the worker's ID in the namespace. For root it keeps every ID, since builds that run as root change
// owners and users.
func mapOwnIDs(mapFile string, ownID int) []syscall.SysProcIDMap {
	if os.Geteuid() != 0 {
		return []syscall.SysProcIDMap{{ContainerID: ownID, HostID: ownID, Size: 1}}
	}
	text, _ := os.ReadFile("/proc/self/" + mapFile) // a kernel without user namespaces fails in clone
	var mappings []syscall.SysProcIDMap
	for line := range strings.Lines(string(text)) {
		var first, outside, size int
		if _, err := fmt.Sscan(line, &first, &outside, &size); err == nil {
			mappings = append(mappings, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
		}
	}
	return mappings
}

// jobOOMScore makes the kernel kill a job before the worker or the user's other programs when memory runs out.
const jobOOMScore = "500"

func prepareProcess(isolation Isolation) error {
	if isolation == Namespaces {
		if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
			return fmt.Errorf("make the mounts private: %w", err)
		}
		if err := unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
			return fmt.Errorf("mount /proc: %w", err)
		}
	}
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte(jobOOMScore), 0) // the memory limit holds without it
	// Landlock lets a command inspect what shares its restrictions, as the job's thread does. A process that is not
	// dumpable is closed to all who lack CAP_SYS_PTRACE.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return fmt.Errorf("protect the supervisor's memory: %w", err)
	}
	return nil
}
