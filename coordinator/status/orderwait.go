package status

import (
	"fmt"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/pathset"
)

// describeOrderWaits returns the WaitingFor text of each ready task that shares a file with an earlier ready task of
// the same priority.
func describeOrderWaits(m *mission.Mission) map[*mission.Task]string {
	type orderScope struct {
		repo          *mission.Repo
		priorityLevel int
	}
	earlierTasks := map[orderScope]*pathset.Index[*mission.Task]{}
	reasons := map[*mission.Task]string{}
	for _, t := range m.Tasks {
		if t.State != mission.TaskReady {
			continue
		}
		scope := orderScope{t.Repo, t.Spec.Priority.Level()}
		if earlierTasks[scope] == nil {
			earlierTasks[scope] = new(pathset.Index[*mission.Task])
		}
		locks := m.ListLocks(t)
		for _, pattern := range locks {
			if earlier, found := earlierTasks[scope].Find(pattern); found {
				reasons[t] = fmt.Sprintf("%s, which task %s changes first", pattern, earlier.ID())
				break
			}
		}
		earlierTasks[scope].Add(t, locks)
	}
	return reasons
}
