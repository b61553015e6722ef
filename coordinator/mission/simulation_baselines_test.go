package mission

import (
	"hash/crc32"
	"slices"
	"testing"
	"time"
)

// conflictOneIn makes one in this many pairs of concurrent edits to a file conflict.
const conflictOneIn = 4

// conventionalQueue simulates a merge queue without file locks or stacking. A task starts from the branch once its
// dependencies have landed, and runs again after a conflict or a failed gate. Gate runs get slots first.
type conventionalQueue struct {
	workload
	tasks []simulatedTask
	now   time.Duration
	// advance lands and drops changes, and starts gate runs.
	advance func(*conventionalQueue)

	ready         []int
	attemptCounts []int
	running       []*conventionalJob
	queue         []*conventionalChange
	// landed lists the tasks in the order in which they landed.
	landed []int
	// failingCount is the number of changes at the front that the batching queue knows to fail together.
	failingCount int
	result       simulationResult
}

type conventionalChange struct {
	task int
	// baseLength is the number of landed tasks that the change was made on.
	baseLength int
	isBad      bool
	// hasFailed is true after a conflict or a failed gate. Since those before it may be the cause, it waits for them.
	hasFailed bool
	// gate is the run on the queue up to this change, if one has started.
	gate *conventionalJob
}

type conventionalJob struct {
	endsAt time.Duration
	// change is the result of an attempt, and nil for a gate run.
	change             *conventionalChange
	hasEnded, willFail bool
}

func newConventionalSystem(advance func(*conventionalQueue)) simulatedSystem {
	return func(_ testing.TB, w workload, tasks []simulatedTask) simulationResult {
		q := &conventionalQueue{workload: w, tasks: tasks, advance: advance, attemptCounts: make([]int, len(tasks))}
		q.releaseTasks()
		for len(q.landed) < len(tasks) {
			q.startAttempts()
			q.endNextJob()
			q.advance(q)
		}
		q.result.units = float64(q.now) / float64(timeUnit)
		return q.result
	}
}

// releaseTasks makes the tasks ready that have not run, and whose dependencies have landed.
func (q *conventionalQueue) releaseTasks() {
	isUnlanded := func(task int) bool { return !slices.Contains(q.landed, task) }
	for i, task := range q.tasks {
		if q.attemptCounts[i] == 0 && !slices.ContainsFunc(task.dependencies, isUnlanded) {
			q.ready = appendUnique(q.ready, i)
		}
	}
}

func (q *conventionalQueue) startAttempts() {
	for ; len(q.ready) > 0 && len(q.running) < q.slots; q.ready = q.ready[1:] {
		i := q.ready[0]
		q.attemptCounts[i]++
		q.result.attempts++
		change := &conventionalChange{task: i, baseLength: len(q.landed), isBad: q.tasks[i].isBad && q.attemptCounts[i] == 1}
		q.running = append(q.running, &conventionalJob{endsAt: q.now + q.tasks[i].duration, change: change})
	}
}

func (q *conventionalQueue) endNextJob() {
	j := slices.MinFunc(q.running, func(a, b *conventionalJob) int { return int(a.endsAt - b.endsAt) })
	q.running = removeItem(q.running, j)
	q.now = j.endsAt
	j.hasEnded = true
	if j.change == nil {
		return
	}
	conflicts := func(other int) bool { return q.hasConflict(j.change.task, other) }
	conflictsWithChange := func(other *conventionalChange) bool { return !other.hasFailed && conflicts(other.task) }
	j.change.hasFailed = slices.ContainsFunc(q.landed[j.change.baseLength:], conflicts) || slices.ContainsFunc(q.queue, conflictsWithChange)
	q.queue = append(q.queue, j.change)
}

// hasConflict reports whether two tasks edit the same section of a file that cannot be merged otherwise.
func (q *conventionalQueue) hasConflict(a, b int) bool {
	getSection := func(task int, file string) uint32 {
		return crc32.ChecksumIEEE([]byte(q.tasks[task].ID+file)) >> 8 % conflictOneIn
	}
	return slices.ContainsFunc(q.tasks[a].AffectedFiles, func(file string) bool {
		return slices.Contains(q.tasks[b].AffectedFiles, file) && getSection(a, file) == getSection(b, file)
	})
}

// startGate starts a run on the first length changes, and reports whether there was a slot for it.
func (q *conventionalQueue) startGate(length int) bool {
	gateCount := 0
	for _, j := range q.running {
		gateCount += boolToInt(j.change == nil)
	}
	if len(q.running) >= q.slots || gateCount >= q.gateSlots {
		return false
	}
	gate := &conventionalJob{endsAt: q.now + timeUnit, willFail: slices.ContainsFunc(q.queue[:length], func(c *conventionalChange) bool { return c.isBad && !c.hasFailed })}
	q.queue[length-1].gate = gate
	q.running = append(q.running, gate)
	q.result.gates++
	return true
}

// removeChanges removes the first count changes. Those that have failed run again, and the others land.
func (q *conventionalQueue) removeChanges(count int) {
	for _, change := range q.queue[:count] {
		if change.hasFailed {
			q.ready = append(q.ready, change.task)
		} else {
			q.landed = append(q.landed, change.task)
		}
	}
	q.queue = q.queue[count:]
	q.releaseTasks()
}

func (c *conventionalChange) hasVerdict() bool { return c.gate != nil && c.gate.hasEnded }

// advanceSpeculatively gates every prefix at once, and restarts the later runs as soon as one fails, as Zuul does.
func advanceSpeculatively(q *conventionalQueue) {
	if index := slices.IndexFunc(q.queue, func(c *conventionalChange) bool { return !c.hasFailed && c.hasVerdict() && c.gate.willFail }); index >= 0 {
		q.queue[index].hasFailed = true
		for _, change := range q.queue[index:] {
			q.running = removeItem(q.running, change.gate)
			change.gate = nil
		}
	}
	for len(q.queue) > 0 && (q.queue[0].hasFailed || q.queue[0].hasVerdict()) {
		q.removeChanges(1)
	}
	for i, change := range q.queue {
		if !change.hasFailed && change.gate == nil && !q.startGate(i+1) {
			return
		}
	}
}

// advanceInBatches gates the whole queue in one run, and bisects a batch that fails.
func advanceInBatches(q *conventionalQueue) {
	if index := slices.IndexFunc(q.queue, func(c *conventionalChange) bool { return c.gate != nil }); index >= 0 {
		last := q.queue[index]
		if !last.hasVerdict() {
			return
		}
		if last.gate.willFail {
			q.failingCount = index + 1
		} else {
			q.removeChanges(index + 1)
			q.failingCount = max(0, q.failingCount-index-1)
		}
		last.gate = nil
	}
	for len(q.queue) > 0 && (q.queue[0].hasFailed || q.failingCount == 1) {
		q.queue[0].hasFailed = true
		q.removeChanges(1)
		q.failingCount = max(0, q.failingCount-1)
	}
	if q.failingCount > 0 {
		q.startGate(q.failingCount / 2)
	} else if len(q.queue) > 0 {
		q.startGate(len(q.queue))
	}
}
