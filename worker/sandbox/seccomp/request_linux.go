package seccomp

import (
	"bytes"
	"errors"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

// notification is struct seccomp_notif.
type notification struct {
	id            uint64
	threadID      uint32
	_             uint32
	syscallNumber int32
	_             uint32
	_             uint64
	arguments     [6]uint64
}

// response is struct seccomp_notif_resp.
type response struct {
	id            uint64
	returnValue   int64
	negativeErrno int32
	flags         uint32
}

// descriptorInstallation is struct seccomp_notif_addfd.
type descriptorInstallation struct {
	id          uint64
	_           uint32
	sourceFD    uint32
	_           uint32
	targetFlags uint32
}

// request is a suspended system call. The caller is the thread that made it.
type request struct {
	notification
	server      *server
	returnValue int
}

// getInt returns the argument at index as a C int, whose upper 32 bits the kernel ignores.
func (r *request) getInt(index int) int {
	return int(int32(r.arguments[index]))
}

// getProcPath returns the path of name in the caller's /proc directory.
func (r *request) getProcPath(name string) string {
	return formatProcPath(int(r.threadID), name)
}

// getDescriptorLink returns the magic link of the caller's descriptor fd, which may be AT_FDCWD.
func (r *request) getDescriptorLink(fd int) string {
	if fd == unix.AT_FDCWD {
		return r.getProcPath("cwd")
	}
	return r.getProcPath("fd/" + strconv.Itoa(fd))
}

// checkPending fails if the caller has exited. Success proves that all earlier uses of threadID referred to the caller,
// and not to a process that reused the ID.
func (r *request) checkPending() error {
	_, err := r.server.callIoctl(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&r.id))
	return err
}

// sendResponse resumes the caller with a handler's result.
func (r *request) sendResponse(result error) {
	reply := response{id: r.id}
	switch {
	case result == nil:
		reply.returnValue = int64(r.returnValue)
	case errors.Is(result, errContinue):
		reply.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	default:
		reply.negativeErrno = -int32(getErrno(result))
	}
	// This fails only if the caller was killed or the monitor was closed.
	_, _ = r.server.callIoctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&reply))
}

// installDescriptor duplicates fd into the caller, and returns its number there. Only O_CLOEXEC is used from flags.
// SECCOMP_ADDFD_FLAG_SEND is avoided because the ioctl cannot then be restarted after a signal to the monitor.
func (r *request) installDescriptor(fd, flags int) (int, error) {
	installation := descriptorInstallation{id: r.id, sourceFD: uint32(fd), targetFlags: uint32(flags & unix.O_CLOEXEC)}
	return r.server.callIoctl(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&installation))
}

// readMemory fills buffer from the caller's memory at address.
func (r *request) readMemory(address uint64, buffer []byte) error {
	if len(buffer) == 0 {
		return nil
	}
	local := []unix.Iovec{{Base: &buffer[0], Len: uint64(len(buffer))}}
	remote := []unix.RemoteIovec{{Base: uintptr(address), Len: len(buffer)}}
	byteCount, err := unix.ProcessVMReadv(int(r.threadID), local, remote, 0)
	if err == nil && byteCount < len(buffer) {
		return unix.EFAULT
	}
	return err
}

// readPath reads a NUL-terminated path in aligned chunks, so that no read crosses into an unmapped page.
func (r *request) readPath(address uint64) (string, error) {
	const chunkSize = 256
	var path []byte
	for len(path) < unix.PathMax {
		chunk := make([]byte, chunkSize-address%chunkSize)
		err := r.readMemory(address, chunk)
		if err != nil {
			return "", err
		}
		text, _, terminated := bytes.Cut(chunk, []byte{0})
		path = append(path, text...)
		if terminated {
			return string(path), nil
		}
		address += uint64(len(chunk))
	}
	return "", unix.ENAMETOOLONG
}

// writeMemory copies data to the caller's memory at address. Unlike process_vm_writev, a descriptor of the mem file
// cannot reach a process that reuses the caller's ID.
func (r *request) writeMemory(address uint64, data []byte) error {
	fd, err := unix.Open(r.getProcPath("mem"), unix.O_WRONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	err = r.checkPending()
	if err != nil {
		return err
	}
	byteCount, err := unix.Pwrite(fd, data, int64(address))
	if err != nil || byteCount < len(data) {
		return unix.EFAULT
	}
	return nil
}

// readStruct reads a value without pointers from the caller's memory at address.
func readStruct[T any](r *request, address uint64) (T, error) {
	var value T
	err := r.readMemory(address, getBytes(&value))
	return value, err
}

// getBytes returns the memory of a value without pointers.
func getBytes[T any](value *T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value))
}
