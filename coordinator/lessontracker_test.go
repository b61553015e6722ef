package coordinator

import (
	"testing"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

func TestLessonOfAnAttemptWithFindingsIsDropped(t *testing.T) {
	for cause, expectedCount := range map[job.Cause]int{job.CauseReview: 0, job.CauseConflict: 1} {
		tracker := lessonTracker{pendingByTask: map[string][]string{"a": {"a lesson"}}}
		task := &mission.Task{Spec: spec.Task{ID: "a"}}
		tracker.recordTransition(task, &mission.TaskStateChanged{State: mission.TaskPending, Failure: &job.Failure{Cause: cause}})
		if released := tracker.recordTransition(task, &mission.TaskStateChanged{State: mission.TaskLanded}); len(released) != expectedCount {
			t.Errorf("after the cause %s, %d lessons were released, expected %d", cause, len(released), expectedCount)
		}
	}
}
