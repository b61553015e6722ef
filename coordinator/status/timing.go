package status

import (
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/dag"
)

// TimeBreakdown is the number of seconds spent in each phase.
type TimeBreakdown struct {
	Planning float64 `json:"planning"`
	Waiting  float64 `json:"waiting"`
	Agent    float64 `json:"agent"`
	Test     float64 `json:"test"`
	Gate     float64 `json:"gate"`
}

func (b *TimeBreakdown) add(other TimeBreakdown) {
	b.Planning += other.Planning
	b.Waiting += other.Waiting
	b.Agent += other.Agent
	b.Test += other.Test
	b.Gate += other.Gate
}

func (b *TimeBreakdown) sumSeconds() float64 {
	return b.Planning + b.Waiting + b.Agent + b.Test + b.Gate
}

// taskTimer measures the phases of one task.
type taskTimer struct {
	// completed covers the time before stateChangedAt.
	completed      TimeBreakdown
	state          mission.TaskState
	stateChangedAt time.Time
}

// getElapsed returns the time of t up to now. It excludes the state TaskPending, which is the time of t's dependencies.
func (timer taskTimer) getElapsed(t *mission.Task, now time.Time) TimeBreakdown {
	elapsed := timer.completed
	seconds := max(0, now.Sub(timer.stateChangedAt).Seconds())
	switch timer.state {
	case mission.TaskReady, mission.TaskBlocked, mission.TaskWaiting:
		elapsed.Waiting += seconds
	case mission.TaskQueued, mission.TaskVerifying, mission.TaskAwaitingBase:
		elapsed.Gate += seconds
	case mission.TaskRunning:
		if t.IsPlanner {
			elapsed.Planning += seconds
		} else {
			elapsed.Agent += seconds
		}
	}
	return elapsed
}

// findCriticalPath returns the ids of the chain of planners and dependencies that has taken the most time.
func findCriticalPath(tasks []*mission.Task, getSeconds func(*mission.Task) float64) map[string]bool {
	// minSeconds extends the path through the tasks that have not started.
	const minSeconds = 0.001
	paths := dag.NewLongestPaths(listPredecessors, func(t *mission.Task) float64 { return getSeconds(t) + minSeconds })
	taskIDs := map[string]bool{}
	for _, t := range paths.FindCriticalPath(tasks) {
		taskIDs[t.ID()] = true
	}
	return taskIDs
}

// listPredecessors returns the dependencies of t or, if it has none, its planner.
func listPredecessors(t *mission.Task) []*mission.Task {
	if len(t.Deps) == 0 && t.Parent != nil && t.Parent.IsPlanner {
		return []*mission.Task{t.Parent}
	}
	return t.Deps
}
