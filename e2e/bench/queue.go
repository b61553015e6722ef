package main

import (
	"context"
	"errors"
	"os/exec"
	"slices"
)

type changeState int

const (
	stateMerged changeState = iota
	stateGating
	statePassed
	stateFailed // the gate or the merge failed
)

// change is a finished attempt in a baseline's queue.
type change struct {
	task   int
	commit string
	// candidate is the change merged onto the commit onto. state refers to that candidate.
	onto, candidate string
	state           changeState
	cancelGate      context.CancelFunc
}

// policy lands the changes of a baseline's queue that have passed, and starts gate runs.
type policy func(*baseline)

// newSpeculativePolicy gates up to window changes at once, each on top of its predecessors, as Zuul does. As soon as
// any run fails, wherever it is in the queue, its successors restart without it. With a window of 1 it is a serial merge queue.
func newSpeculativePolicy(window int) policy {
	return func(b *baseline) {
		for b.ctx.Err() == nil {
			stack := b.stackChanges(window, b.startGate)
			if index := slices.IndexFunc(stack, func(c *change) bool { return c.state != statePassed }); index >= 0 {
				stack = stack[:index]
			}
			if len(stack) == 0 {
				return
			}
			b.landChanges(stack)
		}
	}
}

// newBatchedPolicy gates up to size changes together, one gate run at a time, and bisects a batch that fails. It does not wait
// for a batch to fill, and does not gate a second half when the first half's pass already shows that it fails.
func newBatchedPolicy(size int) policy {
	var batch []*change
	failingCount := 0 // this many changes at the front of the queue are known to fail together
	return func(b *baseline) {
		for b.ctx.Err() == nil {
			if len(batch) > 0 {
				switch tip := batch[len(batch)-1]; tip.state {
				case statePassed:
					b.landChanges(batch)
					failingCount = max(0, failingCount-len(batch))
				case stateFailed:
					// A change in the batch causes the failure, but not necessarily the last.
					failingCount = len(batch)
					tip.state = stateMerged
				default:
					return
				}
			}
			if failingCount == 1 {
				b.stackChanges(1, nil)[0].state = stateFailed
				failingCount = 0
			}
			n := size
			if failingCount > 0 {
				n = failingCount / 2
			}
			batch = b.stackChanges(n, nil)
			if len(batch) == 0 {
				return
			}
			b.startGate(batch[len(batch)-1])
		}
	}
}

// stackChanges stacks the changes that have not failed on top of the branch, until n of them have no verdict, and passes
// each to ready, if that is not nil. A change that failed directly on the branch runs again. One that failed on top of others waits for those: they
// may have caused the failure, and after a conflict a new attempt would hit the same conflict.
func (b *baseline) stackChanges(n int, ready func(*change)) (stack []*change) {
	tip := b.head
	for _, c := range slices.Clone(b.queue) {
		if n == 0 {
			// The run of a change that a returning predecessor has pushed out of the window must free its slot.
			if c.state == stateGating {
				c.cancelGate()
				c.state = stateMerged
			}
			continue
		}
		if c.onto != tip {
			b.mergeChange(c, tip)
		}
		if c.state == stateMerged || c.state == stateGating {
			n--
		}
		if c.state != stateFailed {
			stack = append(stack, c)
			tip = c.candidate
			if ready != nil {
				ready(c)
			}
		} else if len(stack) == 0 {
			b.removeChange(c)
			b.submitAttempt(c.task)
		}
	}
	return stack
}

func (b *baseline) mergeChange(c *change, onto string) {
	if c.cancelGate != nil {
		c.cancelGate()
	}
	c.onto = onto
	c.state = stateMerged
	tree, err := runGit(b.ctx, b.repo, "merge-tree", "--write-tree", onto, c.commit)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		c.state = stateFailed
	} else if err != nil {
		b.fail(err)
	} else {
		c.candidate = b.runGit("commit-tree", "-p", onto, "-m", b.tasks[c.task].id, tree)
	}
}

func (b *baseline) landChanges(changes []*change) {
	head := changes[len(changes)-1].candidate
	b.runGit("update-ref", "refs/heads/"+resultBranch, head)
	b.mu.Lock()
	b.head = head
	b.mu.Unlock()
	for _, c := range changes {
		b.removeChange(c)
		b.landedCount++
		for _, next := range b.dependents[c.task] {
			b.pendingDependencies[next]--
			if b.pendingDependencies[next] == 0 {
				b.submitAttempt(next)
			}
		}
	}
}

func (b *baseline) removeChange(c *change) {
	b.queue = slices.DeleteFunc(b.queue, func(other *change) bool { return other == c })
}
