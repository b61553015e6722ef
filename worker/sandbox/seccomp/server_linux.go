package seccomp

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A handler serves one request. It returns nil to make the system call return request.returnValue, an error to make it
// fail, or one of the two sentinels below.
type handler func(*request) error

var (
	errContinue = errors.New("the kernel continues the system call")
	errDeferred = errors.New("the handler responds asynchronously")
)

// server receives the notifications of one filter and dispatches them.
type server struct {
	file *os.File
	// connection keeps asynchronous responses from using the descriptor number after file is closed.
	connection syscall.RawConn
	stopFD     int
	handlers   map[int32]handler
	done       chan error
}

// startServer installs rules on the calling thread. The Go runtime never clones a locked thread, so the goroutines of
// the server run without the filter.
func startServer(rules []rule) (*server, error) {
	stopFD, err := unix.Eventfd(0, unix.EFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("create the seccomp monitor's eventfd: %w", err)
	}
	notificationFD, err := installFilter(compileFilter(rules))
	if err != nil {
		_ = unix.Close(stopFD)
		return nil, err
	}
	// This reduces the latency by switching to the monitor on the same CPU. Kernels before 6.6 reject it.
	_ = unix.IoctlSetInt(notificationFD, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)

	s := &server{
		file:     os.NewFile(uintptr(notificationFD), "seccomp notifications"),
		stopFD:   stopFD,
		handlers: map[int32]handler{},
		done:     make(chan error, 1),
	}
	// SyscallConn fails only for a nil file.
	s.connection, _ = s.file.SyscallConn()
	for _, rule := range rules {
		if rule.handler != nil {
			s.handlers[int32(rule.syscallNumber)] = rule.handler
		}
	}
	go func() {
		err := s.serveRequests(notificationFD)
		s.done <- errors.Join(err, s.file.Close())
	}()
	return s, nil
}

// serveRequests returns when stop is called or the last thread with the filter has exited.
func (s *server) serveRequests(notificationFD int) error {
	pollFDs := []unix.PollFd{
		{Fd: int32(notificationFD), Events: unix.POLLIN},
		{Fd: int32(s.stopFD), Events: unix.POLLIN},
	}
	for {
		err := waitForEvents(pollFDs)
		if err != nil {
			return fmt.Errorf("poll for seccomp notifications: %w", err)
		}
		if pollFDs[1].Revents != 0 || pollFDs[0].Revents&unix.POLLHUP != 0 {
			return nil
		}
		if pollFDs[0].Revents&unix.POLLIN == 0 {
			// The kernel reports POLLERR when a signal interrupts the poll.
			continue
		}
		r := &request{server: s}
		_, err = s.callIoctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&r.notification))
		if errors.Is(err, unix.ENOENT) {
			// A signal interrupted the caller after the poll.
			continue
		}
		if err != nil {
			return fmt.Errorf("receive a seccomp notification: %w", err)
		}
		err = s.handlers[r.syscallNumber](r)
		if !errors.Is(err, errDeferred) {
			r.sendResponse(err)
		}
	}
}

func (s *server) callIoctl(command uintptr, argument unsafe.Pointer) (int, error) {
	var result uintptr
	errno := unix.EINTR
	err := s.connection.Control(func(fd uintptr) {
		for errno == unix.EINTR {
			result, _, errno = unix.Syscall(unix.SYS_IOCTL, fd, command, uintptr(argument))
		}
	})
	if err != nil {
		return 0, err
	}
	return int(result), convertErrno(errno)
}

func (s *server) stop() error {
	defer unix.Close(s.stopFD)
	_, err := unix.Write(s.stopFD, []byte{1, 0, 0, 0, 0, 0, 0, 0})
	if err != nil {
		return fmt.Errorf("stop the seccomp monitor: %w", err)
	}
	return <-s.done
}

func waitForEvents(pollFDs []unix.PollFd) error {
	for {
		_, err := unix.Poll(pollFDs, -1)
		if !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// convertErrno returns nil for the error number 0.
func convertErrno(errno unix.Errno) error {
	if errno == 0 {
		return nil
	}
	return errno
}
