package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"
)

// maxQueuedGateRuns is the number of gate runs, including cancelled ones, that can wait for a slot before the queue blocks.
const maxQueuedGateRuns = 4096

// baseline runs a workload with a conventional merge queue. Every attempt and gate run gets a slot, gates first, and a
// warm worktree. The worktrees are created, and their caches warmed, before the measurement starts.
// Nothing is locked; a task starts from the branch once its dependencies have landed, and runs again after a conflict
// or a failed gate. The queue merges without a checkout and never polls.
type baseline struct {
	workload
	runDirectories
	ctx  context.Context
	fail context.CancelCauseFunc

	attempts, gates chan func()
	// events carries results from the slots to the goroutine that owns the queue.
	events                          chan func()
	attemptWorktrees, gateWorktrees worktreePool
	// gateSemaphore has an element for each gate run in progress.
	gateSemaphore chan struct{}
	gateRunCount  atomic.Int64

	queue               []*change
	pendingDependencies []int
	dependents          [][]int
	landedCount         int

	// mu guards what the slots share with the queue. Only the queue's goroutine writes head.
	mu        sync.Mutex
	head      string
	runCounts []int
}

// newQueueSystem returns a system that advances its queue with a new policy for each run.
func newQueueSystem(newPolicy func(workload) policy) system {
	return func(ctx context.Context, directories runDirectories, w workload) (result, error) {
		b := &baseline{
			workload: w, runDirectories: directories, gateSemaphore: make(chan struct{}, w.gateSlots),
			attempts: make(chan func(), len(w.tasks)), gates: make(chan func(), maxQueuedGateRuns),
			events:              make(chan func(), len(w.tasks)+maxQueuedGateRuns+w.slots),
			pendingDependencies: make([]int, len(w.tasks)), dependents: make([][]int, len(w.tasks)), runCounts: make([]int, len(w.tasks)),
		}
		if err := b.createWorktrees(ctx); err != nil {
			return result{}, err
		}
		startTime := time.Now()
		b.ctx, b.fail = context.WithCancelCause(ctx)
		var slots sync.WaitGroup
		for range w.slots {
			slots.Go(b.runSlot)
		}
		err := b.landAll(newPolicy(w))
		r := result{elapsed: time.Since(startTime), gateRunCount: int(b.gateRunCount.Load())}
		b.fail(nil)
		slots.Wait()
		for _, runs := range b.runCounts {
			r.runCount += runs
		}
		return r, err
	}
}

// createWorktrees fills both pools. The first gate worktree is the checkout, whose caches are already warm.
func (b *baseline) createWorktrees(ctx context.Context) error {
	b.gateWorktrees.idle = []string{b.repo}
	err := b.gateWorktrees.createWorktrees(ctx, b.runDirectories, "gate", b.gateSlots, func(dir string) error { return warmCaches(ctx, dir, b.workload) })
	if err != nil {
		return err
	}
	return b.attemptWorktrees.createWorktrees(ctx, b.runDirectories, "attempt", b.slots, func(string) error { return nil })
}

func (b *baseline) landAll(advance policy) error {
	b.head = b.runGit("rev-parse", baseBranch)
	for i, t := range b.tasks {
		for _, dependency := range t.dependsOn {
			b.dependents[dependency] = append(b.dependents[dependency], i)
		}
		b.pendingDependencies[i] = len(t.dependsOn)
		if b.pendingDependencies[i] == 0 {
			b.submitAttempt(i)
		}
	}
	for b.landedCount < len(b.tasks) && b.ctx.Err() == nil {
		select {
		case event := <-b.events:
			// Draining all pending events first avoids merges that the next event would invalidate.
			for event(); len(b.events) > 0; {
				(<-b.events)()
			}
			advance(b)
		case <-b.ctx.Done():
		}
	}
	return context.Cause(b.ctx)
}

// runSlot runs jobs one at a time, gate runs first.
func (b *baseline) runSlot() {
	for b.ctx.Err() == nil {
		var job func()
		select {
		case job = <-b.gates:
		default:
			select {
			case job = <-b.gates:
			case job = <-b.attempts:
			case <-b.ctx.Done():
				return
			}
		}
		job()
	}
}

func (b *baseline) submitAttempt(i int) {
	b.attempts <- func() {
		b.mu.Lock()
		b.runCounts[i]++
		from := b.head
		attempt := b.runCounts[i]
		b.mu.Unlock()
		// Each other task can cause one conflict, and a broken edit one more run.
		if attempt > len(b.tasks)+1 {
			b.fail(fmt.Errorf("%s has not landed in %d runs", b.tasks[i].id, attempt-1))
		}
		err := b.attemptWorktrees.runInWorktree(b.ctx, from, func(dir string) error {
			if err := runTask(b.ctx, dir, b.workload, b.tasks[i], attempt); err != nil {
				return err
			}
			commit, err := runGit(b.ctx, dir, "rev-parse", "HEAD")
			b.events <- func() { b.queue = append(b.queue, &change{task: i, commit: commit}) }
			return err
		})
		if err != nil {
			b.fail(err)
		}
	}
}

// startGate gates a change's candidate, unless a gate run for it has started.
func (b *baseline) startGate(c *change) {
	if c.state != stateMerged {
		return
	}
	if b.gate == "" {
		c.state = statePassed
		return
	}
	ctx, cancel := context.WithCancel(b.ctx)
	c.state = stateGating
	c.cancelGate = cancel
	candidate := c.candidate
	run := func() {
		outcome := b.runGate(ctx, candidate)
		b.events <- func() {
			if ctx.Err() == nil {
				c.state = outcome
			}
		}
	}
	select {
	case <-ctx.Done():
	case b.gates <- run:
	}
}

// runGate runs the gate on commit. The outcome is meaningless once ctx has ended.
func (b *baseline) runGate(ctx context.Context, commit string) changeState {
	// The policies start at most gateSlots runs, so this waits only for a cancelled one to exit.
	select {
	case b.gateSemaphore <- struct{}{}:
		defer func() { <-b.gateSemaphore }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return stateFailed
	}
	outcome := statePassed
	// The checkout is not cancelled with the run, since it would leave its lock file.
	err := b.gateWorktrees.runInWorktree(b.ctx, commit, func(dir string) error {
		if ctx.Err() != nil {
			return nil //nolint:nilerr // a cancelled run is not an error of the benchmark
		}
		b.gateRunCount.Add(1)
		_, err := runCommand(newCommand(ctx, dir, "sh", "-c", b.gate))
		if _, exited := errors.AsType[*exec.ExitError](err); exited || ctx.Err() != nil {
			outcome = stateFailed
			return nil //nolint:nilerr // the failure is the run's outcome
		}
		return err
	})
	if err != nil {
		b.fail(err)
	}
	return outcome
}

// runGit runs git in the repository. A failure ends the run.
func (b *baseline) runGit(args ...string) string {
	out, err := runGit(b.ctx, b.repo, args...)
	if err != nil {
		b.fail(err)
	}
	return out
}

// runManualWorkflow is the minimal manual workflow: for each task a worktree, a commit and a merge.
func runManualWorkflow(ctx context.Context, directories runDirectories, w workload) (result, error) {
	if err := runGitCommands(ctx, directories.repo, "switch -q -c "+resultBranch); err != nil {
		return result{}, err
	}
	startTime := time.Now()
	for _, t := range w.tasks {
		dir := filepath.Join(directories.scratch, t.id)
		_, err := runGit(ctx, directories.repo, "worktree", "add", "-q", "-b", t.id, dir)
		if err == nil {
			err = runTask(ctx, dir, w, t, 1)
		}
		if err == nil {
			err = runGitCommands(ctx, directories.repo, "merge -q "+t.id)
		}
		if err != nil {
			return result{}, err
		}
	}
	return result{elapsed: time.Since(startTime), runCount: len(w.tasks)}, nil
}
