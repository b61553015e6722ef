package git

import (
	"errors"
	"fmt"
)

// InvalidChangeError means that the state of a worktree, or a path in a tree, cannot be part of a change.
type InvalidChangeError struct{ Err error }

func (e *InvalidChangeError) Error() string { return e.Err.Error() }

func (e *InvalidChangeError) Unwrap() error { return e.Err }

// ExitError is the error of a git command that exited with a non-zero code.
type ExitError struct {
	Subcommand string
	Code       int
	Stderr     string
}

func (e *ExitError) Error() string {
	return fmt.Sprintf("git %s failed (exit %d): %s", e.Subcommand, e.Code, e.Stderr)
}

// GetExitCode returns the code of an [ExitError], or -1 for nil and for any other error.
func GetExitCode(err error) int {
	if exit, ok := errors.AsType[*ExitError](err); ok {
		return exit.Code
	}
	return -1
}
