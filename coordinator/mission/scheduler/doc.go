// Package scheduler decides which ready tasks are offered to workers, and in what order. It does no I/O, reads
// no clock, and identifies each task by its ID.
//
// Its state is not stored. A new owner rebuilds it by adding the ready and the running tasks, which also
// restarts their TTLs.
//
// # Terms
//
//   - A worker class is what a worker needs in order to run a task. Each class has its own ready tasks.
//   - An offer is a task, a gate run or a review on the work queue. It is republished until it is claimed or expires.
//   - The window is the number of offers that may be open in a class. It is small, so that the order is chosen
//     late, when the most is known.
//   - A lock is a file pattern. A task holds its locks from its offer until its job ends.
//   - A lock wait queue has the ready tasks that wait for one pattern of one holder. When the holder ends, only
//     the first is examined again and the rest follow it, so the cost of a step does not grow with the queue.
//   - A task's predecessors are the earlier ready tasks of its priority whose locks overlap its own. It is not
//     offered before them, even if its locks are free. A task that is not ready precedes none.
//   - A task's rank is the length of the longest chain that it starts, counting dependents and shared locks.
//
// Tasks are ordered by priority, with aging so that none starves. Within a priority, reruns go first, since other
// changes may be blocked on them, then higher ranks, and then earlier tasks.
//
//	AddReady --> ready --OfferTasks--> offered --MarkRunning--> running --Remove-->
//	              | ^
//	  a lock is   v |   the holder is removed
//	  held      lock wait queue
//
// # Example
//
// A has no locks. B and C both lock go.mod, and C has a dependent, so the ranks are 1, 3 and 2. All three are ready.
//
//	step                   offers    lock wait queue for go.mod
//	OfferTasks             B, A      C, behind B
//	B is claimed           A         C, behind B
//	B is removed           A
//	OfferTasks             A, C
//	A's offer is claimed             the worker gets C, which has the higher rank, and A is republished
package scheduler
