package coordinator

import (
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/job"
)

// lessonTracker keeps the lessons that agents record until their task succeeds. Nothing is learned from a change that
// waits for a user, even if it is then approved, or from one that a user rejects.
type lessonTracker struct {
	pendingByTask map[string][]string
	// isHeld has the tasks whose latest change has waited for a user.
	isHeld map[string]bool
}

// agentLesson is a lesson of a task that has succeeded.
type agentLesson struct {
	task *mission.Task
	text string
}

// recordEvents returns the lessons that events release.
func (t *lessonTracker) recordEvents(m *mission.Mission, events []mission.Event) []agentLesson {
	if t.pendingByTask == nil {
		t.pendingByTask = map[string][]string{}
	}
	if t.isHeld == nil {
		t.isHeld = map[string]bool{}
	}
	var released []agentLesson
	for _, e := range events {
		switch payload := e.Payload.(type) {
		case *mission.LessonRecorded:
			t.pendingByTask[e.TaskID] = append(t.pendingByTask[e.TaskID], payload.Text)
		case *mission.JobStarted:
			if payload.Kind.CountsAsAttempt() {
				delete(t.isHeld, e.TaskID)
			}
		case *mission.TaskStateChanged:
			released = append(released, t.recordTransition(m.Task(e.TaskID), payload)...)
		}
	}
	return released
}

func (t *lessonTracker) recordTransition(task *mission.Task, transition *mission.TaskStateChanged) (released []agentLesson) {
	isWaiting := transition.State == mission.TaskWaiting && !task.IsPlanner
	switch {
	case transition.Reason == mission.ReasonRejected, isWaiting && (transition.Reason == mission.ReasonApproval || transition.Reason == mission.ReasonReview):
		t.isHeld[task.ID()] = true
	case transition.Failure != nil && transition.Failure.Cause == job.CauseReview: // the reviewer sent the attempt back
	case transition.State == mission.TaskLanded || transition.State == mission.TaskUnchanged:
		for _, text := range t.pendingByTask[task.ID()] {
			released = append(released, agentLesson{task, text})
		}
	default:
		return nil
	}
	delete(t.pendingByTask, task.ID())
	return released
}
