package mission

// isClearedToLand reports whether the task's change may land once it passes the gate. A change that is not cleared
// is still screened, and its verdict is reused when it is cleared.
func (t *Task) isClearedToLand() bool { return !t.IsReviewed() || t.Review.isAccepted() }
