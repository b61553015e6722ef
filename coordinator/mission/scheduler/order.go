package scheduler

import (
	"cmp"
	"slices"
	"time"

	"github.com/muster/muster/shared/pathset"
)

// orderScope identifies the tasks that keep their order of arrival where their locks overlap.
type orderScope struct {
	repo          string
	priorityLevel int
}

// arrivalOrder indexes the ready tasks of one orderScope that have no offer yet, by their locks.
type arrivalOrder struct {
	listsByPattern map[string]*arrivalList
	// lists has one holder for each distinct pattern, so a search does not grow with the tasks that share a pattern.
	lists pathset.Index[*arrivalList]
}

// arrivalList has the tasks that lock one pattern, sorted by Task.Index.
type arrivalList struct{ entries []*entry }

func (s *Scheduler) getArrivalOrder(e *entry) *arrivalOrder {
	scope := orderScope{e.Repo, e.priorityLevel}
	if s.arrivalOrders[scope] == nil {
		s.arrivalOrders[scope] = &arrivalOrder{listsByPattern: map[string]*arrivalList{}}
	}
	return s.arrivalOrders[scope]
}

// findPosition returns the number of tasks in the list that arrived before e, and whether e is in the list.
func (l *arrivalList) findPosition(e *entry) (position int, found bool) {
	return slices.BinarySearchFunc(l.entries, e.Index, func(other *entry, index int) int { return cmp.Compare(other.Index, index) })
}

// joinArrivalOrder makes later tasks that overlap e wait for it.
func (e *entry) joinArrivalOrder(order *arrivalOrder) {
	e.order = order
	for _, pattern := range e.Locks {
		list := order.listsByPattern[pattern]
		if list == nil {
			list = &arrivalList{}
			order.listsByPattern[pattern] = list
			order.lists.Add(list, []string{pattern})
		}
		if position, found := list.findPosition(e); !found {
			list.entries = slices.Insert(list.entries, position, e)
		}
	}
}

// leaveArrivalOrder makes the successors of e ready. It has no effect on a task that has left already.
func (e *entry) leaveArrivalOrder(now time.Time) {
	if e.order == nil {
		return
	}
	for _, pattern := range e.Locks {
		e.order.removeEntry(pattern, e)
	}
	for _, successor := range e.successors {
		successor.markReady(now)
	}
	e.order = nil
	e.successors = nil
}

func (o *arrivalOrder) removeEntry(pattern string, e *entry) {
	list := o.listsByPattern[pattern]
	if list == nil {
		return
	}
	switch position, found := list.findPosition(e); {
	case !found:
	case len(list.entries) == 1:
		delete(o.listsByPattern, pattern)
		o.lists.Remove(list)
	case position == 0: // the usual case, in constant time
		list.entries = list.entries[1:]
	default:
		list.entries = slices.Delete(list.entries, position, position+1)
	}
}

// deferIfPreceded makes e a successor of an earlier task that overlaps it, and reports whether there is such a task.
// It selects the nearest one in a list, so that the tasks of one file form a chain, and each is examined only twice.
func (e *entry) deferIfPreceded(now time.Time) bool {
	for _, pattern := range e.Locks {
		for list := range e.order.lists.FindAll(pattern) {
			if position, _ := list.findPosition(e); position > 0 {
				predecessor := list.entries[position-1]
				predecessor.successors = append(predecessor.successors, e)
				e.promoteWaitQueues(now) // the predecessor may be in one of them
				return true
			}
		}
	}
	return false
}
