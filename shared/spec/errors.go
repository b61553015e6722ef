package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/go-multierror"

	"github.com/muster/muster/shared/truncate"
)

// MaxErrors bounds an ErrorList, which for a generated file could otherwise be larger than the file.
const MaxErrors = 1000

// ValidationError is one error in a mission. The validating functions of spec and loader return a *multierror.Error of
// them.
type ValidationError struct {
	Source  string // a file name or a flag; empty if the input has no name
	Line    int    // 1-based; zero if the source has no lines
	Message string
}

func (e ValidationError) Error() string {
	switch {
	case e.Source == "":
		return e.Message
	case e.Line == 0:
		return e.Source + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d: %s", e.Source, e.Line, e.Message)
}

// ErrorList accumulates validation errors. The zero value is empty.
type ErrorList struct {
	errors []ValidationError
	count  int // includes duplicates, and errors beyond MaxErrors
}

// Add records an error, unless it is a duplicate or the list is full.
func (r *ErrorList) Add(err ValidationError) {
	r.count++
	// YAML aliases can produce the same error many times.
	if !r.IsFull() && !slices.Contains(r.errors, err) {
		r.errors = append(r.errors, err)
	}
}

// Count returns the number of calls to Add.
func (r *ErrorList) Count() int { return r.count }

// IsFull reports whether the list has MaxErrors entries.
func (r *ErrorList) IsFull() bool { return len(r.errors) == MaxErrors }

// Err returns the errors, one for each line and sorted by source and line, or nil if there are none.
func (r *ErrorList) Err() error {
	slices.SortStableFunc(r.errors, func(a, b ValidationError) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Line, b.Line))
	})
	all := &multierror.Error{ErrorFormat: formatErrorLines}
	for _, err := range r.errors {
		all = multierror.Append(all, err)
	}
	if r.IsFull() {
		all = multierror.Append(all, ValidationError{Message: fmt.Sprintf("stopped after %d errors", MaxErrors)})
	}
	return all.ErrorOrNil()
}

func formatErrorLines(errs []error) string {
	lines := make([]string, len(errs))
	for i, err := range errs {
		lines[i] = err.Error()
	}
	return strings.Join(lines, "\n")
}

// QuoteText truncates and quotes untrusted text for an error message.
func QuoteText(text string) string { return strconv.Quote(truncate.RunesWithDots(text, MaxIDBytes)) }
