package scheduler

import (
	"container/heap"
	"time"
)

// maxSearchedWaitQueues bounds the search for a holder's wait queue. A holder has few queues for its own
// patterns. Under a broad pattern it can have many, and there a duplicate queue does not affect the result.
const maxSearchedWaitQueues = 16

// lockWaitQueue holds the ready tasks that wait for one pattern.
type lockWaitQueue struct {
	pattern string
	waiters entryHeap
}

// promoteFirst makes the first waiter ready, and puts the rest of the queue behind it.
func (q *lockWaitQueue) promoteFirst(now time.Time) {
	if first := q.waiters.popFirst(); first != nil {
		first.waitQueues = append(first.waitQueues, q)
		first.markReady(now)
	}
}

// promoteWaitQueues promotes the first waiter of each queue behind e.
func (e *entry) promoteWaitQueues(now time.Time) {
	for _, waitQueue := range e.waitQueues {
		waitQueue.promoteFirst(now)
	}
	e.waitQueues = nil
}

// enqueueIfBlocked puts e behind a holder of one of its locks, and reports whether there is such a holder.
func (e *entry) enqueueIfBlocked(now time.Time) bool {
	patterns := e.Locks
	if len(e.waitQueues) > 0 { // trying the same pattern first keeps the wait queue in one piece
		patterns = append([]string{e.waitQueues[0].pattern}, patterns...)
	}
	for _, pattern := range patterns {
		if holder, found := e.lockHolders.Find(pattern); found {
			holder.getWaitQueue(pattern).addWaiter(now, e)
			return true
		}
	}
	return false
}

// addWaiter adds e and the tasks behind it that wait for the same pattern. Its other wait queues are promoted.
func (q *lockWaitQueue) addWaiter(now time.Time, e *entry) {
	heap.Push(&q.waiters, e)
	followers := e.waitQueues
	e.waitQueues = nil
	for _, other := range followers {
		if other.pattern == q.pattern {
			q.waiters.mergeFrom(other.waiters)
		} else {
			other.promoteFirst(now)
		}
	}
}

// getWaitQueue returns the queue behind e for pattern, which it creates if necessary.
func (e *entry) getWaitQueue(pattern string) *lockWaitQueue {
	for _, waitQueue := range e.waitQueues[:min(len(e.waitQueues), maxSearchedWaitQueues)] {
		if waitQueue.pattern == pattern {
			return waitQueue
		}
	}
	waitQueue := &lockWaitQueue{pattern: pattern}
	e.waitQueues = append(e.waitQueues, waitQueue)
	return waitQueue
}
