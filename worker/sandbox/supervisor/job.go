package supervisor

import (
	"cmp"
	"context"
	"os"
	"runtime"
	"sync"

	"github.com/muster/muster/worker/process"
)

// job is the supervisor's state for the job that it serves.
type job struct {
	confinement *confinement
	group       *process.Group
	limiter     *limiter

	// calls are executed on the restricted thread, which exits when the channel is closed.
	calls chan func()
	// mu is held for reading during each use of calls.
	mu     sync.RWMutex
	closed bool
}

func startJob(isolation Isolation, spec Spec) (*job, error) {
	j := &job{calls: make(chan func())}
	go func() {
		// This is not the main thread, which init has locked. Without an unlock, the thread exits with the goroutine.
		runtime.LockOSThread()
		for call := range j.calls {
			call()
		}
	}()
	var err error
	j.callOnThread(func() { j.confinement, err = confineThread(isolation, spec) })
	if err != nil {
		close(j.calls)
		return nil, err
	}
	if isolation == Namespaces {
		spec.ProcessRecord = ""
	}
	j.group = process.NewGroup(spec.ProcessRecord, j.callOnThread)
	j.limiter = startLimiter(j.group, spec)
	return j, nil
}

func (j *job) callOnThread(call func()) {
	returned := make(chan struct{})
	j.calls <- func() {
		defer close(returned)
		call()
	}
	<-returned
}

func (j *job) run(ctx context.Context, program process.Program, stdio []*os.File) (exitCode int, err error) {
	exitCode, err = j.group.Run(ctx, program, stdio)
	// A command can exceed the disk limit and exit between two polls.
	j.limiter.checkDisk()
	return exitCode, cmp.Or(j.limiter.getViolation(), err)
}

func (j *job) listen(port int) (listener *os.File, visiblePort int, err error) {
	j.mu.RLock()
	defer j.mu.RUnlock()
	if j.closed {
		return nil, 0, process.ErrClosed
	}
	return j.confinement.listen(port, j.callOnThread)
}

func (j *job) close() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.closed {
		return nil
	}
	j.closed = true
	// A closed group makes no more calls on the thread.
	err := j.group.Close()
	j.limiter.stop()
	close(j.calls)
	return cmp.Or(err, j.confinement.close())
}
