package mission

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/pathset"
	"github.com/muster/muster/shared/spec"
	"github.com/muster/muster/shared/spec/loader"
)

// maxSplitDepth is the most levels that the budget tree has, counting the mission.
const maxSplitDepth = 5

// AddPlannedTask adds the task that the planner job j emitted, and returns the reply for the planner.
//
// Planners do not see each other's task IDs. An ID that is already used gets the planner's ID as a suffix, and in
// that planner's later tasks it refers to the renamed task. A task can depend only on earlier ones, and the
// links through creates and uses are validated, so planners cannot form a cycle together.
func (sm *StateMachine) AddPlannedTask(now time.Time, j *Job, inputs []json.RawMessage) (string, error) {
	sm.writer.now = now
	if j.Kind != job.KindPlan || len(inputs) != 1 {
		return "", job.Refusef("only a planner can emit tasks, one at a time")
	}
	tasks, err := sm.graph.parseProposedTasks(j.Task, inputs)
	if err != nil {
		return "", err
	}
	if !sm.hasIdenticalTask(&tasks[0]) {
		if err := sm.graph.validateProposedTasks(sm.listAllSpecs(), tasks); err != nil {
			return "", err
		}
		sm.graph.addTasks(tasks, j.Task.ID())
	}
	return fmt.Sprintf("Accepted as task %s.", tasks[0].ID), nil
}

// SplitTask ends the attempt j by delegating its work to subtasks. The task runs again after them, to pass its own test.
func (sm *StateMachine) SplitTask(now time.Time, j *Job, inputs []json.RawMessage) error {
	sm.writer.now = now
	t := j.Task
	switch {
	case j.Kind != job.KindAttempt || len(inputs) == 0:
		return job.Refusef("a split needs an attempt and at least one subtask")
	case sm.Budget.GetDepth(t.ID()) >= maxSplitDepth:
		return job.Refusef("subtasks can be nested only %d levels deep, counting the mission: do the work yourself", maxSplitDepth)
	}
	subtasks, err := sm.graph.parseProposedTasks(t, inputs)
	if err != nil {
		return err
	}
	existing := sm.listAllSpecs()
	parent := existing[t.index]
	for i := range subtasks {
		inheritFromParent(&subtasks[i], t)
		parent.DependsOn = append(parent.DependsOn, subtasks[i].ID)
	}
	// The parent is validated with its new dependencies, as if it were added again.
	added := append([]spec.Task{parent}, subtasks...)
	if err := sm.graph.validateProposedTasks(slices.Delete(existing, t.index, t.index+1), added); err != nil {
		return err
	}
	sm.graph.addTasks(subtasks, t.ID())
	sm.writer.emitEvent(Event{TaskID: t.ID(), JobID: j.ID, Payload: &TaskSplit{}})
	for _, subtask := range subtasks {
		sm.writer.emitEvent(Event{TaskID: t.ID(), Payload: &TaskLinked{DependencyID: subtask.ID}})
	}
	sm.tracker.endJob(j, &JobEnded{Worker: j.Worker})
	sm.lifecycle.transitionTask(t, TaskStateChanged{State: TaskPending})
	return nil
}

func inheritFromParent(subtask *spec.Task, parent *Task) {
	subtask.Agent = parent.Spec.Agent
	subtask.Model = parent.Spec.Model
	subtask.Difficulty = cmp.Or(subtask.Difficulty, parent.Spec.Difficulty)
	subtask.Timeout = parent.Spec.Timeout
	subtask.AllowedTools = parent.Spec.AllowedTools
	subtask.DisallowedTools = parent.Spec.DisallowedTools
	if parent.Spec.Priority == spec.Critical || subtask.Priority == "" { // a split must not bypass the approval of critical tasks
		subtask.Priority = parent.Spec.Priority
	}
	subtask.DependsOn = deduplicate(append(subtask.DependsOn, TaskIDs(parent.Deps)...))
}

// parseProposedTasks parses the tasks that the model of author wrote, and renames those whose ID another author or a
// withdrawn task has used.
func (g *graphEditor) parseProposedTasks(author *Task, inputs []json.RawMessage) ([]spec.Task, error) {
	usedIDs := map[string]bool{}
	for _, t := range g.mission.Tasks {
		if t.Parent != author || t.IsWithdrawn() {
			usedIDs[strings.ToLower(t.ID())] = true
		}
	}
	tasks := make([]spec.Task, len(inputs))
	renamedIDs := map[string]bool{}
	for i, input := range inputs {
		task, err := loader.ParseEmitted(input)
		if err != nil {
			return nil, job.Refusef("%v", err)
		}
		if existing := g.mission.tasksByID[task.ID]; existing != nil && existing.recovered {
			return nil, job.Refusef("task %s has already landed as %q: leave it out, or give different work another id", task.ID, existing.Spec.Title)
		}
		if usedIDs[strings.ToLower(task.ID)] {
			task.ID = qualifyTaskID(task.ID, author)
			renamedIDs[task.ID] = true
		}
		task.Repo = author.Spec.Repo
		tasks[i] = task
	}
	for _, task := range tasks {
		if err := g.resolveDependencyIDs(task.DependsOn, author, renamedIDs); err != nil {
			return nil, err
		}
	}
	return tasks, nil
}

func qualifyTaskID(id string, author *Task) string { return id + "." + author.ID() }

// resolveDependencyIDs replaces, in place, each of ids that refers to a renamed task of author.
func (g *graphEditor) resolveDependencyIDs(ids []string, author *Task, renamedIDs map[string]bool) error {
	for i, id := range ids {
		if dep := g.mission.tasksByID[id]; dep != nil && dep.IsPlanner {
			return job.Refusef("%s is a planner, not a task to depend on", id)
		}
		qualifiedID := qualifyTaskID(id, author)
		if earlier := g.mission.tasksByID[qualifiedID]; renamedIDs[qualifiedID] || earlier != nil && earlier.Parent == author {
			ids[i] = qualifiedID
		}
		if dep := g.mission.tasksByID[ids[i]]; dep != nil && g.mission.isObsolete(dep) {
			return job.Refusef("task %s is %s, so no task can depend on it: depend on the task that replaces it", dep.ID(), dep.getStage())
		}
	}
	return nil
}

// validateProposedTasks checks a model's tasks against the mission's limits and its graph.
func (g *graphEditor) validateProposedTasks(existing, added []spec.Task) error {
	m := g.mission
	newTaskCount := len(existing) + len(added) - len(m.Tasks)
	if limit := *m.Settings.MaxTasks; m.proposedTaskCount+newTaskCount > limit {
		return job.Refusef("planners and agents may add at most %d tasks (max_tasks), and have added %d", limit, m.proposedTaskCount)
	}
	for _, task := range added {
		allowedPatterns := m.RepoByName(task.Repo).Settings.Allow
		for _, pattern := range task.ListFiles() {
			overlapsPattern := func(allowed string) bool { return pathset.Overlap(allowed, pattern) }
			if allowedPatterns != nil && !slices.ContainsFunc(allowedPatterns, overlapsPattern) {
				return job.Refusef("%s is outside the files that this mission may change: %s", pattern, strings.Join(allowedPatterns, ", "))
			}
		}
	}
	return g.validateNewTasks(existing, added)
}
