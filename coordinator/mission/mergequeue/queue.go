package mergequeue

import (
	"path"
	"slices"
	"time"

	"github.com/muster/muster/shared/job"
)

// Change is what the queue needs to know about a task's change.
type Change struct {
	TaskID string
	// Files lists the modified files, sorted.
	Files []string
	// DependencyIDs lists the tasks that this one depends on.
	DependencyIDs []string
	// Origin has the queued changes that the attempt started from.
	Origin Set
	// EditsID is equal for the attempts of a task that made the same edits. It may be empty.
	EditsID         string
	QueuedAt        time.Time
	AttemptDuration time.Duration
}

// entry is a queued change, and what the gate runs have shown about it.
type entry struct {
	Change
	id ChangeID
	// requirements has the earlier changes that every candidate with this one must contain: its dependencies,
	// and the latest change to each of its files.
	requirements Set
	// isMerged is true if the change is known to merge onto its requirements.
	isMerged bool

	// wasAtFault is true if the same edits were found to fail the gate before.
	wasAtFault bool
	// countedFailureID is the soleFailureID of that fault, which failureStreak already counts.
	countedFailureID job.ID
	passCount        int
	// lastPassID is the latest run that passed with the change, so that a reused verdict does not count twice.
	lastPassID job.ID
	// failureStreak counts the runs that failed with the change since one last passed with it.
	failureStreak int
	// unexplainedFailures lists the runs that failed with the change, and in which no change was found at fault.
	unexplainedFailures []job.ID
	// hasHung is true if a run with the change was cut off or timed out since one last passed with it.
	hasHung bool
	hint    hint
}

// Queue is the merge queue of one repository. It is plain data, without shared pointers.
type Queue struct {
	base     string
	baseHash contentHash
	// entries is ordered by id, and ids has the id of each.
	entries   []*entry
	ids       []ChangeID
	idsByTask map[string]ChangeID
	idsByFile map[string]Set
	// fileCountsByDirectory counts the files of the queued changes below each directory.
	fileCountsByDirectory map[string]int
	unmergedCount         int
	// nodes has the base and the candidates that descend from it, by commit.
	nodes map[string]*node

	// landed lists the changes in the order in which they landed, and landedIndexes is its inverse.
	landed        []ChangeID
	landedIndexes map[ChangeID]int
	evictions     map[string]eviction

	verdicts     []*verdict
	failures     []*failure
	passedHashes map[contentHash]bool
	// faults describes the last change of each task that was at fault.
	faults  map[string]fault
	history history
	version int
}

// New returns an empty queue on the commit base.
func New(base string) *Queue {
	return &Queue{
		base: base, idsByTask: map[string]ChangeID{}, idsByFile: map[string]Set{}, nodes: map[string]*node{base: {}},
		landedIndexes: map[ChangeID]int{}, evictions: map[string]eviction{}, passedHashes: map[contentHash]bool{},
		faults: map[string]fault{}, fileCountsByDirectory: map[string]int{},
	}
}

// Len returns the number of queued changes.
func (q *Queue) Len() int { return len(q.entries) }

// Version grows with each result, landing and eviction. Only those can make a run obsolete.
func (q *Queue) Version() int { return q.version }

// TaskIDs returns the queued tasks' IDs, in order.
func (q *Queue) TaskIDs() []string {
	taskIDs := make([]string, len(q.entries))
	for i, e := range q.entries {
		taskIDs[i] = e.TaskID
	}
	return taskIDs
}

// ListTaskIDs returns the task IDs of those of changes that are still queued.
func (q *Queue) ListTaskIDs(changes Set) []string {
	var taskIDs []string
	for _, id := range changes {
		if e := q.findEntry(id); e != nil {
			taskIDs = append(taskIDs, e.TaskID)
		}
	}
	return taskIDs
}

func (q *Queue) findIndex(id ChangeID) (index int, found bool) { return slices.BinarySearch(q.ids, id) }

// findEntry returns nil unless the change is queued.
func (q *Queue) findEntry(id ChangeID) *entry {
	if index, found := q.findIndex(id); found {
		return q.entries[index]
	}
	return nil
}

func (q *Queue) isQueued(id ChangeID) bool {
	_, found := q.findIndex(id)
	return found
}

// Insert appends change. id must be positive, and grow with each call.
func (q *Queue) Insert(change Change, id ChangeID) {
	e := &entry{Change: change, id: id}
	if change.EditsID != "" && change.EditsID == q.faults[change.TaskID].editsID {
		e.wasAtFault = true
		e.hasHung = q.faults[change.TaskID].hasHung
		e.countedFailureID = q.faults[change.TaskID].soleFailureID
		e.failureStreak = 1
	}
	q.entries = append(q.entries, e)
	q.ids = append(q.ids, id)
	q.idsByTask[change.TaskID] = id
	for _, file := range change.Files {
		q.idsByFile[file] = q.idsByFile[file].union(Set{id})
		q.countFile(file, 1)
	}
	q.linkRequirements(e)
	q.unmergedCount++
	delete(q.evictions, change.TaskID)
}

// countFile adds delta to the count of each directory above file.
func (q *Queue) countFile(file string, delta int) {
	for directory := file; directory != "." && directory != "/"; {
		directory = path.Dir(directory)
		q.fileCountsByDirectory[directory] += delta
		if q.fileCountsByDirectory[directory] == 0 {
			delete(q.fileCountsByDirectory, directory)
		}
	}
}

func (q *Queue) linkRequirements(e *entry) {
	var required Set
	for _, taskID := range e.DependencyIDs {
		if id, found := q.idsByTask[taskID]; found && id < e.id {
			required = append(required, id)
		}
	}
	for _, file := range e.Files {
		if index, _ := slices.BinarySearch(q.idsByFile[file], e.id); index > 0 {
			required = append(required, q.idsByFile[file][index-1])
		}
	}
	e.requirements = required.union(nil)
}

// addRequirements returns those of changes that are queued, with their transitive requirements. changes may be unsorted.
func (q *Queue) addRequirements(changes ...ChangeID) Set {
	var closure Set
	isVisited := make([]bool, len(q.entries))
	for remaining := slices.Clone(changes); len(remaining) > 0; remaining = remaining[1:] {
		if index, found := q.findIndex(remaining[0]); found && !isVisited[index] {
			isVisited[index] = true
			closure = append(closure, remaining[0])
			remaining = append(remaining, q.entries[index].requirements...)
		}
	}
	slices.Sort(closure)
	return closure
}

// selectClosed returns the changes for which isIncluded returns true, except those that require another change.
func (q *Queue) selectClosed(isIncluded func(*entry) bool) Set {
	var selected Set
	isMissing := func(id ChangeID) bool { return !selected.contains(id) && q.isQueued(id) }
	for _, e := range q.entries {
		if isIncluded(e) && !slices.ContainsFunc(e.requirements, isMissing) {
			selected = append(selected, e.id)
		}
	}
	return selected
}

func (q *Queue) removeEntry(taskID string) *entry {
	index, _ := q.findIndex(q.idsByTask[taskID])
	e := q.entries[index]
	q.entries = slices.Delete(q.entries, index, index+1)
	q.ids = slices.Delete(q.ids, index, index+1)
	q.version++
	delete(q.idsByTask, taskID)
	for _, file := range e.Files {
		q.idsByFile[file] = q.idsByFile[file].without(e.id)
		q.countFile(file, -1)
		if len(q.idsByFile[file]) == 0 {
			delete(q.idsByFile, file)
		}
	}
	if !e.isMerged {
		q.unmergedCount--
	}
	return e
}

// Rebase moves the queue to a base that it did not produce. It discards every candidate and every result.
func (q *Queue) Rebase(base string) {
	q.base = base
	q.nodes = map[string]*node{base: {}}
	q.unmergedCount = len(q.entries)
	for _, e := range q.entries {
		e.isMerged = false
	}
	q.ClearResults()
}

// State specifies what has become of a set of changes.
type State int

// The states of a set of changes.
const (
	// StatePending means that some are queued, and the others have landed.
	StatePending State = iota
	StateLanded
	// StateInvalidated means that one was evicted.
	StateInvalidated
)

// GetState returns the state of changes. The empty set has landed.
func (q *Queue) GetState(changes Set) State {
	state := StateLanded
	for _, id := range changes {
		if _, hasLanded := q.landedIndexes[id]; hasLanded {
			continue
		}
		if !q.isQueued(id) {
			return StateInvalidated
		}
		state = StatePending
	}
	return state
}
