// Package lock provides expiring leases on a task's files: in memory for one process, and in Redis for a fleet.
//
// A lease prevents concurrent edits, but is not a fence. The job id is the fencing token, so losing a store loses no
// work.
package lock

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/muster/muster/shared/pathset"
)

// Store holds leases. It is safe for concurrent use.
type Store interface {
	// Acquire locks all of a lease's patterns or none, and returns a *HeldError if an unexpired lease in the same scope
	// overlaps. Calling it again renews the lease, or reacquires it if it has expired or the store has lost it.
	Acquire(ctx context.Context, lease Lease) error
	// Release removes the lease with this scope, holder and token, if it exists.
	Release(ctx context.Context, lease Lease) error
}

// Lease is one attempt's lock on a set of paths.
type Lease struct {
	Scope    string   // a mission and repository; leases of different scopes never conflict
	Holder   string   // the task
	Token    int64    // the job id
	Patterns []string // in the syntax of package pathset
	TTL      time.Duration
	// Displaces lists the tokens of the jobs that the coordinator has abandoned. A conflicting lease is removed
	// entirely if its token is in this list and is lower than Token.
	Displaces []int64
}

// HeldError reports a conflict with another lease. The caller may retry once that lease is released or expires.
type HeldError struct {
	Pattern string // the requested pattern
	Holder  string // the task that holds an overlapping pattern
}

func (e *HeldError) Error() string {
	return fmt.Sprintf("%q is locked by task %q", e.Pattern, e.Holder)
}

// formatID returns the lease's key within its scope.
func (l Lease) formatID() string { return fmt.Sprintf("%d:%s", l.Token, l.Holder) }

func (l Lease) validate() error {
	if l.TTL < time.Millisecond {
		return fmt.Errorf("the lease of task %q needs a TTL of at least 1ms, not %v", l.Holder, l.TTL)
	}
	return nil
}

// findDisplacedLeases compares l with the other unexpired leases of its scope. It returns the ids of those that l
// displaces, or a *HeldError if l conflicts with one that it cannot displace.
func (l Lease) findDisplacedLeases(others []Lease) (displaced []string, err error) {
	var requested pathset.Index[string]
	for _, pattern := range l.Patterns {
		requested.Add(pattern, []string{pattern})
	}
	for _, other := range others {
		for _, held := range other.Patterns {
			pattern, overlaps := requested.Find(held)
			if !overlaps {
				continue
			}
			if other.Token >= l.Token || !slices.Contains(l.Displaces, other.Token) {
				return nil, &HeldError{pattern, other.Holder}
			}
			displaced = append(displaced, other.formatID())
			break
		}
	}
	return displaced, nil
}
