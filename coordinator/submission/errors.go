package submission

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/muster/muster/shared/job"
)

// NewInputError converts err to a job.RefusedError: the input is invalid, and nothing was started. It returns nil for nil.
func NewInputError(err error) error {
	if err == nil {
		return nil
	}
	return &job.RefusedError{Reason: err.Error()}
}

// NewPathError is NewInputError for a path that the user supplied. expectedContent describes the file, such as "a mission file".
func NewPathError(err error, expectedContent string) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return job.Refusef("%s: %v; give the path of %s", cause.Path, cause.Err, expectedContent)
	}
	return NewInputError(err)
}

func newUnknownBaseError(base string) error {
	return fmt.Errorf("the base %q is not a commit of this repository: name a branch, a tag or a commit, and fetch it if necessary", base)
}
