package session

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/muster/muster/shared/bus"
)

// startSuspendHandler releases the embedded server before SIGTSTP (Ctrl-Z) stops this process, so that another
// process that uses the state directory can take it over. It returns a function that removes the handler.
func startSuspendHandler(b *bus.Bus) (stop func()) {
	signals := make(chan os.Signal, 16)
	signal.Notify(signals, syscall.SIGTSTP, syscall.SIGCONT)
	done := make(chan struct{})
	go func() {
		for {
			select {
			case <-done:
				return
			case received := <-signals:
				if received == syscall.SIGTSTP {
					b.WithoutServer(func() { suspendProcess(signals) })
				}
			}
		}
	}()
	return func() {
		signal.Stop(signals)
		close(done)
	}
}

// suspendProcess stops the process until SIGCONT, unless that is already the latest of the pending signals.
func suspendProcess(signals <-chan os.Signal) {
	var latest os.Signal
	for len(signals) > 0 {
		latest = <-signals
	}
	if latest == syscall.SIGCONT || syscall.Kill(os.Getpid(), syscall.SIGSTOP) != nil {
		return
	}
	for latest != syscall.SIGCONT {
		latest = <-signals
	}
}
