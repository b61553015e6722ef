package process

import (
	"sync"
	"syscall"
)

// reaper waits for every child of the current process, adopted orphans included.
type reaper struct {
	mu sync.Mutex
	// waiters receive the exit codes of the children that start created.
	waiters map[int]chan<- int
	started chan struct{}
}

var getReaper = sync.OnceValue(func() *reaper {
	adoptOrphans()
	r := &reaper{waiters: map[int]chan<- int{}, started: make(chan struct{}, 1)}
	go func() {
		for range r.started {
			r.reapChildren()
		}
	}()
	return r
})

// startChild calls fork, and returns the child's PID and a channel for its exit code.
func (r *reaper) startChild(fork func() (int, error)) (int, <-chan int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	pid, err := fork()
	if err != nil {
		return 0, nil, err
	}
	exited := make(chan int, 1)
	r.waiters[pid] = exited
	select {
	case r.started <- struct{}{}:
	default:
	}
	return pid, exited, nil
}

// reapChildren returns when the current process has no child.
func (r *reaper) reapChildren() {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		switch err {
		case nil:
			r.deliverExitCode(pid, status)
		case syscall.EINTR:
		default:
			return
		}
	}
}

func (r *reaper) deliverExitCode(pid int, status syscall.WaitStatus) {
	r.mu.Lock()
	defer r.mu.Unlock()
	waiter := r.waiters[pid]
	delete(r.waiters, pid)
	switch {
	case waiter == nil:
	case status.Signaled():
		waiter <- 128 + int(status.Signal())
	default:
		waiter <- status.ExitStatus()
	}
}
