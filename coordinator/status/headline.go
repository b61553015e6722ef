package status

import (
	"fmt"
	"strings"

	"github.com/muster/muster/coordinator/mission"
)

// headlineStates are the task states that a headline counts, in the order of their display.
var headlineStates = []mission.TaskState{
	mission.TaskLanded, mission.TaskUnchanged, mission.TaskFailed, mission.TaskSkipped,
	mission.TaskExpired, mission.TaskCancelled, mission.TaskReverted, TaskWithdrawn, mission.TaskWaiting,
}

// DescribeState returns the predicate of a sentence about a mission in this state.
func DescribeState(state mission.State) string {
	if state == mission.StateSucceeded || state == mission.StateFailed {
		return string(state)
	}
	return "is " + string(state)
}

// FormatTaskCounts returns the number of tasks in each state, such as "3 landed, 1 failed, 2 remaining".
func FormatTaskCounts(tasks []Task) string {
	countsByState := map[mission.TaskState]int{}
	for i := range tasks {
		countsByState[tasks[i].DescribeState()]++
	}
	var counts []string
	remainingCount := len(tasks)
	for _, state := range headlineStates {
		remainingCount -= countsByState[state]
		if countsByState[state] > 0 || state == mission.TaskLanded {
			counts = append(counts, fmt.Sprintf("%d %s", countsByState[state], state))
		}
	}
	if remainingCount > 0 {
		counts = append(counts, fmt.Sprintf("%d remaining", remainingCount))
	}
	return strings.Join(counts, ", ")
}
