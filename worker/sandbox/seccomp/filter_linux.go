package seccomp

import (
	"fmt"
	"math"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Offsets in struct seccomp_data.
const (
	syscallNumberOffset = 0
	architectureOffset  = 4
	argumentsOffset     = 16
)

// A rule applies action to a system call if all conditions hold. The first matching rule wins.
type rule struct {
	syscallNumber uint32
	conditions    []condition
	action        uint32
	// handler is set if action is SECCOMP_RET_USER_NOTIF. A system call can have only one.
	handler handler
}

// A condition compares the masked lower 32 bits of an argument with value.
type condition struct {
	argumentIndex uint32
	mask          uint32
	value         uint32
	negated       bool
}

func matchValue(argumentIndex, value uint32) condition {
	return matchMasked(argumentIndex, math.MaxUint32, value)
}

func matchMasked(argumentIndex, mask, value uint32) condition {
	return condition{argumentIndex: argumentIndex, mask: mask, value: value}
}

func matchAnyBit(argumentIndex, mask uint32) condition {
	return condition{argumentIndex: argumentIndex, mask: mask, negated: true}
}

func matchNonzero(argumentIndex uint32) condition {
	return matchAnyBit(argumentIndex, math.MaxUint32)
}

func allowCall(syscallNumber uint32, conditions ...condition) rule {
	return rule{syscallNumber: syscallNumber, conditions: conditions, action: unix.SECCOMP_RET_ALLOW}
}

func failCall(syscallNumber uint32, errno unix.Errno, conditions ...condition) rule {
	return rule{syscallNumber: syscallNumber, conditions: conditions, action: unix.SECCOMP_RET_ERRNO | uint32(errno)}
}

func monitorCall(syscallNumber uint32, handler handler, conditions ...condition) rule {
	return rule{syscallNumber: syscallNumber, conditions: conditions, action: unix.SECCOMP_RET_USER_NOTIF, handler: handler}
}

// compileFilter returns a classic BPF program that allows every reviewed native system call that matches no rule. The
// numbers of x32 calls are above lastReviewedSyscall.
func compileFilter(rules []rule) []unix.SockFilter {
	program := []unix.SockFilter{
		encodeLoad(architectureOffset),
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: nativeArchitecture, Jt: 1},
		encodeReturn(unix.SECCOMP_RET_KILL_PROCESS),
		encodeLoad(syscallNumberOffset),
		{Code: unix.BPF_JMP | unix.BPF_JGT | unix.BPF_K, K: lastReviewedSyscall, Jf: 1},
		encodeReturn(unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)),
	}
	for _, rule := range rules {
		program = append(program, compileRule(rule)...)
	}
	return append(program, encodeReturn(unix.SECCOMP_RET_ALLOW))
}

// compileRule builds the block from its end, because every failed comparison jumps over the rest of the block.
func compileRule(rule rule) []unix.SockFilter {
	block := []unix.SockFilter{encodeReturn(rule.action)}
	for _, condition := range rule.conditions {
		block = slices.Insert(block, 0,
			encodeLoad(argumentsOffset+8*condition.argumentIndex),
			unix.SockFilter{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: condition.mask},
			encodeComparison(condition.value, condition.negated, len(block)))
	}
	return slices.Insert(block, 0, encodeLoad(syscallNumberOffset), encodeComparison(rule.syscallNumber, false, len(block)))
}

func encodeLoad(offset uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
}

func encodeReturn(action uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: action}
}

// encodeComparison skips skipCount instructions if the accumulator differs from value, or equals it when negated.
func encodeComparison(value uint32, negated bool, skipCount int) unix.SockFilter {
	instruction := unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: value}
	if negated {
		instruction.Jt = uint8(skipCount)
	} else {
		instruction.Jf = uint8(skipCount)
	}
	return instruction
}

// installFilter applies program to the calling thread, and returns the notification descriptor. WAIT_KILLABLE_RECV
// keeps a signal from restarting a system call that the monitor is already performing.
func installFilter(program []unix.SockFilter) (int, error) {
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	header := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&header)))
	switch errno {
	case 0:
		return int(fd), nil
	case unix.EINVAL, unix.ENOSYS:
		return 0, fmt.Errorf("install the seccomp filter: SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV needs Linux 5.19 or later: %w", errno)
	case unix.EBUSY:
		return 0, fmt.Errorf("install the seccomp filter: an enclosing sandbox already uses seccomp notifications: %w", errno)
	case unix.EACCES:
		return 0, fmt.Errorf("install the seccomp filter: the thread must have no_new_privs: %w", errno)
	default:
		return 0, fmt.Errorf("install the seccomp filter: %w", errno)
	}
}
