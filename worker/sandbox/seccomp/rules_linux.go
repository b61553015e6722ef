package seccomp

import (
	"slices"

	"golang.org/x/sys/unix"
)

// lastReviewedSyscall is the highest system call number that these rules take into account.
const lastReviewedSyscall = unix.SYS_RSEQ_SLICE_YIELD

// The first Landlock ABI versions that restrict each operation.
const (
	landlockTruncateABI = 3
	landlockSignalABI   = 6
	landlockUnixPathABI = 9
)

// The ioctl commands that x/sys/unix does not define. They are the same on amd64 and arm64.
const (
	ioctlFIOSETOWN           = 0x8901
	ioctlFSSetXattr          = 0x401c5820
	ioctlFSSetVersion        = 0x40087602
	ioctlExt4SetVersion      = 0x40086604
	ioctlBtrfsSnapCreate     = 0x50009401
	ioctlBtrfsSubvolCreate   = 0x5000940e
	ioctlBtrfsSnapDestroy    = 0x5000940f
	ioctlBtrfsSnapCreateV2   = 0x50009417
	ioctlBtrfsSubvolCreateV2 = 0x50009418
	ioctlBtrfsSubvolSetFlags = 0x4008941a
	ioctlBtrfsSnapDestroyV2  = 0x5000943f
)

const (
	ioprioWhoProcess    = 1
	socketTypeMask      = 0xf
	cloneNamespaceFlags = unix.CLONE_NEWNS | unix.CLONE_NEWCGROUP | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC |
		unix.CLONE_NEWUSER | unix.CLONE_NEWPID | unix.CLONE_NEWNET
)

// buildRules returns the whole policy for the calling thread.
//
// No rule may monitor a call that the Go runtime or the child of syscall.ForkExec makes on the restricted thread. Such a
// call blocks a stop-the-world pause, which in turn blocks the monitor. The calls concerned are tgkill with SIGURG,
// prlimit64 with pid 0, and the ioctl and fcntl calls that set up a child's descriptors.
func buildRules(config Config, network *network) []rule {
	metadata := metadataPolicy{writablePaths: config.WritablePaths}
	return slices.Concat(
		buildOpenRules(unix.SYS_OPENAT, 2, handleOpenat, config),
		buildSocketRules(config, network),
		buildMetadataRules(config, metadata),
		buildArchitectureRules(config, metadata),
		buildSignalRules(config),
		buildProcessRules(),
		buildKernelRules(),
	)
}

// buildOpenRules returns the rules of a system call that has open flags as the argument at flagsIndex.
func buildOpenRules(syscallNumber, flagsIndex uint32, handler handler, config Config) []rule {
	// A signal can interrupt a monitored call. Shells retry the open of a file, but leave a glob unexpanded if opendir fails.
	const excludedFlags = unix.O_ACCMODE | unix.O_CREAT | unix.O_TRUNC | unix.O_PATH | unix.O_DIRECTORY
	rules := []rule{monitorCall(syscallNumber, handler, matchMasked(flagsIndex, excludedFlags, 0))}
	if config.LandlockABI >= landlockTruncateABI {
		return rules
	}
	// With these access modes, O_TRUNC truncates a file without Landlock's write check.
	for _, mode := range []uint32{unix.O_RDONLY, unix.O_ACCMODE} {
		truncates := matchMasked(flagsIndex, unix.O_ACCMODE|unix.O_TRUNC, mode|unix.O_TRUNC)
		rules = append(rules, failCall(syscallNumber, unix.EACCES, truncates))
	}
	return rules
}

func buildSocketRules(config Config, network *network) []rule {
	isUnix := matchValue(0, unix.AF_UNIX)
	rules := []rule{
		allowCall(unix.SYS_SOCKET, matchValue(0, unix.AF_NETLINK), matchValue(2, unix.NETLINK_ROUTE)),
		monitorCall(unix.SYS_SOCKET, network.handleSocket),
		monitorCall(unix.SYS_BIND, network.handleBind),
		monitorCall(unix.SYS_LISTEN, network.handleListen),
		monitorCall(unix.SYS_CONNECT, network.handleConnect),
		monitorCall(unix.SYS_GETSOCKNAME, network.handleGetsockname),
		allowCall(unix.SYS_SOCKETPAIR, isUnix, matchMasked(1, socketTypeMask, unix.SOCK_STREAM)),
		allowCall(unix.SYS_SOCKETPAIR, isUnix, matchMasked(1, socketTypeMask, unix.SOCK_SEQPACKET)),
	}
	isDatagram := matchMasked(1, socketTypeMask, unix.SOCK_DGRAM)
	if config.LandlockABI >= landlockUnixPathABI {
		rules = append(rules, allowCall(unix.SYS_SOCKETPAIR, isUnix, isDatagram))
	} else {
		rules = append(rules, monitorCall(unix.SYS_SOCKETPAIR, handleDatagramSocketpair, isUnix, isDatagram))
	}
	rules = append(rules, failCall(unix.SYS_SOCKETPAIR, unix.EOPNOTSUPP))
	if config.OpenNetwork {
		return rules
	}
	failOption := func(level, name uint32) rule {
		return failCall(unix.SYS_SETSOCKOPT, unix.EPERM, matchValue(1, level), matchValue(2, name))
	}
	return append(rules,
		// TCP Fast Open connects during a send.
		failCall(unix.SYS_SENDTO, unix.EOPNOTSUPP, matchAnyBit(3, unix.MSG_FASTOPEN)),
		failCall(unix.SYS_SENDMSG, unix.EOPNOTSUPP, matchAnyBit(2, unix.MSG_FASTOPEN)),
		failCall(unix.SYS_SENDMMSG, unix.EOPNOTSUPP, matchAnyBit(3, unix.MSG_FASTOPEN)),
		failOption(unix.IPPROTO_TCP, unix.TCP_FASTOPEN_CONNECT),
		// These options change the device or, by source routing, the destination.
		failOption(unix.SOL_SOCKET, unix.SO_BINDTODEVICE),
		failOption(unix.SOL_SOCKET, unix.SO_BINDTOIFINDEX),
		failOption(unix.IPPROTO_IP, unix.IP_OPTIONS),
		failOption(unix.IPPROTO_IPV6, unix.IPV6_RTHDR),
		failOption(unix.IPPROTO_IPV6, unix.IPV6_2292PKTOPTIONS),
	)
}

func buildMetadataRules(config Config, metadata metadataPolicy) []rule {
	rules := []rule{
		monitorCall(unix.SYS_FCHMOD, metadata.newHandler(parseDescriptor, newModeChange(1))),
		monitorCall(unix.SYS_FCHMODAT, metadata.newHandler(parsePathAt, newModeChange(2))),
		monitorCall(unix.SYS_FCHMODAT2, metadata.newHandler(parsePathAtWithFlags(3), newModeChange(2))),
		monitorCall(unix.SYS_FCHOWN, metadata.newHandler(parseDescriptor, newOwnerChange(1))),
		monitorCall(unix.SYS_FCHOWNAT, metadata.newHandler(parsePathAtWithFlags(4), newOwnerChange(2))),
		monitorCall(unix.SYS_UTIMENSAT, metadata.newHandler(allowNullPath(parsePathAtWithFlags(3)), newTimesChange(2, decodeTimespecs))),
		failCall(unix.SYS_FILE_SETATTR, unix.EPERM),
	}
	for _, syscallNumber := range []uint32{
		unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR, unix.SYS_SETXATTRAT,
		unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR, unix.SYS_FREMOVEXATTR, unix.SYS_REMOVEXATTRAT,
	} {
		rules = append(rules, failCall(syscallNumber, unix.ENOTSUP))
	}
	// These commands modify a file or directory through a read-only descriptor.
	rules = append(rules, failIoctls(
		unix.FS_IOC_SETFLAGS, unix.FS_IOC_ENABLE_VERITY, unix.FS_IOC_SET_ENCRYPTION_POLICY,
		ioctlFSSetXattr, ioctlFSSetVersion, ioctlExt4SetVersion,
		ioctlBtrfsSnapCreate, ioctlBtrfsSnapCreateV2, ioctlBtrfsSnapDestroy, ioctlBtrfsSnapDestroyV2,
		ioctlBtrfsSubvolCreate, ioctlBtrfsSubvolCreateV2, ioctlBtrfsSubvolSetFlags,
	)...)
	if config.LandlockABI >= landlockTruncateABI {
		return rules
	}
	return append(rules,
		monitorCall(unix.SYS_TRUNCATE, metadata.newHandler(parsePath, newLengthChange(1))),
		// The filter cannot read the flags of openat2, which may include O_TRUNC.
		failCall(unix.SYS_OPENAT2, unix.ENOSYS),
	)
}

// buildSignalRules must be called on the thread that gets the filter.
func buildSignalRules(config Config) []rule {
	// The Go runtime preempts goroutines with SIGURG, which other programs ignore by default.
	rules := []rule{allowCall(unix.SYS_TGKILL, matchValue(2, uint32(unix.SIGURG)))}
	threadID := unix.Gettid()
	// The restricted thread is inside the job's Landlock domain, so signal scoping does not protect the supervisor from
	// a signal to that thread. A signal to a process group is sent to the main thread.
	if config.LandlockABI >= landlockSignalABI && threadID != unix.Getpid() {
		return append(rules,
			failCall(unix.SYS_KILL, unix.EPERM, matchValue(0, uint32(threadID))),
			failCall(unix.SYS_TGKILL, unix.EPERM, matchValue(1, uint32(threadID))),
		)
	}
	return append(rules,
		monitorCall(unix.SYS_KILL, handleKill),
		monitorCall(unix.SYS_TGKILL, newTargetHandler(0)),
		// The job could replace the descriptor after a check. Callers fall back to kill.
		failCall(unix.SYS_PIDFD_SEND_SIGNAL, unix.ENOSYS),
	)
}

// buildProcessRules covers the infrequent calls that act on another process, in the same way at every Landlock ABI.
func buildProcessRules() []rule {
	rules := []rule{
		// The owner of a descriptor receives its SIGIO.
		monitorCall(unix.SYS_FCNTL, handleSetOwner, matchValue(1, unix.F_SETOWN), matchNonzero(2)),
		failCall(unix.SYS_FCNTL, unix.EPERM, matchValue(1, unix.F_SETOWN_EX)),
		monitorCall(unix.SYS_SETPRIORITY, newTargetHandler(1), matchValue(0, unix.PRIO_PROCESS)),
		failCall(unix.SYS_SETPRIORITY, unix.EPERM),
		monitorCall(unix.SYS_IOPRIO_SET, newTargetHandler(1), matchValue(0, ioprioWhoProcess)),
		failCall(unix.SYS_IOPRIO_SET, unix.EPERM),
		// The monitor cannot read the arguments of a process that is not dumpable, so this succeeds without effect.
		failCall(unix.SYS_PRCTL, 0, matchValue(0, unix.PR_SET_DUMPABLE), matchValue(1, 0)),
	}
	for _, syscallNumber := range []uint32{
		unix.SYS_TKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO, unix.SYS_PIDFD_OPEN,
		unix.SYS_PRLIMIT64, unix.SYS_SCHED_SETAFFINITY, unix.SYS_SCHED_SETSCHEDULER, unix.SYS_SCHED_SETPARAM,
		unix.SYS_SCHED_SETATTR,
	} {
		rules = append(rules, monitorCall(syscallNumber, newTargetHandler(0), matchNonzero(0)))
	}
	return append(rules, failIoctls(ioctlFIOSETOWN, unix.SIOCSPGRP, unix.TIOCSTI, unix.TIOCLINUX)...)
}

// buildKernelRules refuses the kernel interfaces that bypass the other rules.
func buildKernelRules() []rule {
	rules := []rule{
		failCall(unix.SYS_CLONE, unix.EPERM, matchAnyBit(0, cloneNamespaceFlags)),
		failCall(unix.SYS_UNSHARE, unix.EPERM, matchAnyBit(0, cloneNamespaceFlags|unix.CLONE_NEWTIME)),
		// Once the monitor is closed, a newer filter with a listener could continue the monitored calls.
		failCall(unix.SYS_SECCOMP, unix.EBUSY,
			matchValue(0, unix.SECCOMP_SET_MODE_FILTER), matchAnyBit(1, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)),
	}
	// ENOSYS selects the callers' fallbacks. The filter cannot read the flags of clone3.
	for _, syscallNumber := range []uint32{
		unix.SYS_CLONE3, unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER,
		unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_KEYCTL, unix.SYS_LISTNS,
	} {
		rules = append(rules, failCall(syscallNumber, unix.ENOSYS))
	}
	for _, syscallNumber := range []uint32{
		unix.SYS_SETNS, unix.SYS_CHROOT, unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_OPEN_BY_HANDLE_AT,
		unix.SYS_SYSLOG,
	} {
		rules = append(rules, failCall(syscallNumber, unix.EPERM))
	}
	return rules
}

func failIoctls(commands ...uint32) []rule {
	var rules []rule
	for _, command := range commands {
		rules = append(rules, failCall(unix.SYS_IOCTL, unix.EPERM, matchValue(1, command)))
	}
	return rules
}
