package scheduler

import (
	"container/heap"
	"slices"
	"time"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/pathset"
	"github.com/muster/muster/shared/spec"
)

// Task is what the scheduler needs to know about a task that is ready or running.
type Task struct {
	ID string
	// Index is the task's position in the order of arrival.
	Index    int
	Class    job.WorkerClass
	Priority spec.Priority
	IsRerun  bool
	Rank     int
	// Locks conflict only with those of tasks that have the same Repo.
	Repo  string
	Locks []string
	// TTL is how long the task may wait for a worker.
	TTL time.Duration
}

// Scheduler holds the ready and running tasks of one mission, and its open offers.
type Scheduler struct {
	entries map[string]*entry
	// classes is in the order of first use.
	classes       []*classQueue
	locksByRepo   map[string]*pathset.Index[*entry]
	arrivalOrders map[orderScope]*arrivalOrder

	gateOffers      []*openOffer
	reviewOffers    []*openOffer
	lastOfferNumber int
	// unpublished holds the offers that TakeOffers has not yet returned.
	unpublished []Offer
}

// entry is the scheduler's record of a task.
type entry struct {
	Task
	priorityLevel int
	class         *classQueue
	lockHolders   *pathset.Index[*entry]
	// readyAt is when the task began to wait for a worker.
	readyAt time.Time
	// offer is set while the task is on the work queue.
	offer *openOffer
	// waitQueues holds the tasks that wait behind this one.
	waitQueues []*lockWaitQueue
	// order is set until the task is offered, and successors are the later tasks that wait for that.
	order      *arrivalOrder
	successors []*entry
	// isRemoved marks an entry that a heap may still contain, but that is no longer scheduled.
	isRemoved bool
}

// classQueue holds the tasks of one worker class that wait for a worker.
type classQueue struct {
	name job.WorkerClass
	// ready has one heap for each priority level.
	ready   [len(spec.Priorities)]entryHeap
	aging   job.PriorityAging
	offered []*entry
}

// New returns an empty scheduler.
func New() *Scheduler {
	return &Scheduler{entries: map[string]*entry{}, locksByRepo: map[string]*pathset.Index[*entry]{}, arrivalOrders: map[orderScope]*arrivalOrder{}}
}

// TaskCount returns the number of ready and running tasks.
func (s *Scheduler) TaskCount() int { return len(s.entries) }

// GetLocks returns the locks of a task that is ready or running.
func (s *Scheduler) GetLocks(taskID string) []string { return s.entries[taskID].Locks }

// AddReady adds a task that waits for a worker from now on.
func (s *Scheduler) AddReady(now time.Time, task Task) {
	e := s.addEntry(task)
	e.joinArrivalOrder(s.getArrivalOrder(e))
	e.markReady(now)
}

// AddWithheld adds a ready task that is not offered, but that precedes the later tasks whose locks overlap its own.
// To have it offered, the caller removes it and calls AddReady.
func (s *Scheduler) AddWithheld(task Task) {
	e := s.addEntry(task)
	e.joinArrivalOrder(s.getArrivalOrder(e))
}

// AddRunning adds a task whose job is already running, so it holds its locks.
func (s *Scheduler) AddRunning(task Task) {
	e := s.addEntry(task)
	e.lockHolders.Add(e, e.Locks)
}

// MarkRunning closes the offer of a task that a worker has claimed. The task keeps its locks.
func (s *Scheduler) MarkRunning(taskID string) { s.entries[taskID].closeOffer() }

// Remove removes a task, if it is scheduled, and releases its locks.
func (s *Scheduler) Remove(now time.Time, taskID string) {
	e := s.entries[taskID]
	if e == nil {
		return
	}
	delete(s.entries, taskID)
	e.isRemoved = true
	e.closeOffer()
	e.lockHolders.Remove(e)
	e.leaveArrivalOrder(now)
	e.promoteWaitQueues(now)
}

func (s *Scheduler) addEntry(task Task) *entry {
	if s.locksByRepo[task.Repo] == nil {
		s.locksByRepo[task.Repo] = &pathset.Index[*entry]{}
	}
	e := &entry{Task: task, priorityLevel: task.Priority.Level(), class: s.getClassQueue(task.Class), lockHolders: s.locksByRepo[task.Repo]}
	s.entries[task.ID] = e
	return e
}

func (s *Scheduler) getClassQueue(name job.WorkerClass) *classQueue {
	for _, class := range s.classes {
		if class.name == name {
			return class
		}
	}
	class := &classQueue{name: name}
	s.classes = append(s.classes, class)
	return class
}

func (e *entry) markReady(now time.Time) {
	e.readyAt = now
	heap.Push(&e.class.ready[e.priorityLevel], e)
}

func (e *entry) closeOffer() {
	if e.offer != nil {
		e.offer = nil
		e.class.offered = slices.DeleteFunc(e.class.offered, func(other *entry) bool { return other == e })
	}
}
