package mission

// taskIndex lists the few tasks that are looked up as a group, so that no step scans all tasks. Each list is in
// the order of the tasks' last transitions.
type taskIndex struct {
	awaitingBase []*Task
	// blocked lists the tasks that have BlockedOn set.
	blocked []*Task
	// evicted lists the tasks whose change has left the merge queue and may return.
	evicted []*Task
	// dueReviews lists the reviews of queued changes that have not started.
	dueReviews []dueReview
	// awaitingCreator holds the planned tasks that use a name that no task creates yet.
	awaitingCreator map[*Task]bool
}

func newTaskIndex() *taskIndex { return &taskIndex{awaitingCreator: map[*Task]bool{}} }

// updateTask moves t to the lists that fit its new state.
func (x *taskIndex) updateTask(t *Task, previousState TaskState) {
	if list := x.getList(previousState); list != nil {
		*list = removeItem(*list, t)
	}
	if list := x.getList(t.State); list != nil && (t.State != TaskBlocked || t.BlockedOn != nil) {
		*list = append(*list, t)
	}
	x.updateDueReview(t)
	x.evicted = removeItem(x.evicted, t)
	if !t.State.IsTerminal() && (t.nextAttempt.regeneration != nil || t.Repo.Queue.IsEvicted(t.ID())) {
		x.evicted = append(x.evicted, t)
	}
}

// getList returns the list for state, or nil if it has none.
func (x *taskIndex) getList(state TaskState) *[]*Task {
	switch state {
	case TaskAwaitingBase:
		return &x.awaitingBase
	case TaskBlocked:
		return &x.blocked
	}
	return nil
}
