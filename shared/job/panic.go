package job

import (
	"fmt"
	"runtime/debug"

	"github.com/muster/muster/shared/truncate"
)

// PanicError is a panic that CatchPanic has recovered.
type PanicError struct{ Value, Stack string }

func (e *PanicError) Error() string { return "panic: " + e.Value }

// AsFatal returns the failure that stops the mission for which role, such as "worker", panicked.
func (e *PanicError) AsFatal(role string) *Failure {
	reason := fmt.Sprintf("a %s panicked while running it, which is a bug in Muster: %s. Upgrade Muster, or resume to try again", role, truncate.Runes(e.Value, 300))
	return &Failure{Cause: CauseFatal, Reason: reason, Detail: e.Stack}
}

// CatchPanic returns the error of action, or a *PanicError if action panics.
func CatchPanic(action func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &PanicError{Value: fmt.Sprint(value), Stack: string(debug.Stack())}
		}
	}()
	return action()
}
