package mission

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// graphEditor validates and adds tasks, planners and dependencies.
type graphEditor struct {
	mission    *Mission
	writer     *eventWriter
	index      *taskIndex
	dispatcher *dispatcher
	lifecycle  *lifecycle
}

// AddTasksRequest adds tasks to an existing mission.
type AddTasksRequest struct {
	// ID is unique to the request.
	ID    string      `json:"id"`
	Tasks []spec.Task `json:"tasks"`
	// Reopen allows adding them to a mission that has ended, under its budget and on its branch.
	Reopen bool   `json:"reopen,omitempty"`
	By     string `json:"by"`
}

// AddTasks adds the tasks of request. It changes nothing if the mission already has all of them.
func (sm *StateMachine) AddTasks(now time.Time, request AddTasksRequest) error {
	sm.writer.now = now
	if !slices.ContainsFunc(request.Tasks, func(t spec.Task) bool { return !sm.hasIdenticalTask(&t) }) {
		return nil
	}
	if sm.State.IsTerminal() && !request.Reopen || sm.IsRollingBack() {
		return job.Refusef("mission %s is %s, so it takes no more tasks; run them with --branch %s to continue its branch", sm.ID, sm.State, sm.Branch)
	}
	if err := sm.graph.validateNewTasks(sm.listAllSpecs(), request.Tasks); err != nil {
		return err
	}
	if sm.State.IsTerminal() {
		sm.lifecycle.reopenMission(request.By)
	}
	sm.graph.addTasks(request.Tasks, "")
	return nil
}

// AttachPatch stores edits that are applied before the command of the task taskID runs.
func (sm *StateMachine) AttachPatch(taskID string, edits job.Blob) error {
	if _, err := sm.FindTask(taskID); err != nil {
		return err
	}
	sm.writer.emitEvent(Event{TaskID: taskID, Payload: &PatchAttached{Edits: edits}})
	return nil
}

// hasIdenticalTask reports whether the mission has a task with exactly this spec, as after a duplicate request.
func (m *Mission) hasIdenticalTask(task *spec.Task) bool {
	t := m.tasksByID[task.ID]
	return t != nil && !t.IsWithdrawn() && reflect.DeepEqual(&t.Spec, task)
}

// listAllSpecs returns the spec of each of m.Tasks. DependsOn has every dependency, including those that were added later.
// An obsolete task creates nothing, so that the users of a name depend only on the task that replaces it.
func (m *Mission) listAllSpecs() []spec.Task {
	specs := make([]spec.Task, len(m.Tasks))
	for i, t := range m.Tasks {
		specs[i] = t.Spec
		specs[i].DependsOn = TaskIDs(t.Deps)
		if m.isObsolete(t) {
			specs[i].Creates = nil
		}
	}
	return specs
}

func (g *graphEditor) validateNewTasks(existing, added []spec.Task) error {
	for _, task := range added {
		if g.mission.RepoByName(task.Repo) == nil {
			return job.Refusef("task %s is for the repository %q, which the mission's repos do not name: name one of them, or start a new mission", task.ID, task.Repo)
		}
	}
	if err := spec.CheckAddedTasks(existing, added); err != nil {
		return job.Refusef("%v", err)
	}
	return nil
}

func formatPlannerID(number int) string { return "planner-" + strconv.Itoa(number) }

// addPlanners adds planners, each under the next unused ID.
func (g *graphEditor) addPlanners(planners []spec.Task) {
	m := g.mission
	firstIndex := len(m.Tasks)
	for _, planner := range planners {
		number := m.plannerCount + 1
		for slices.ContainsFunc(m.Tasks, func(t *Task) bool { return strings.EqualFold(t.ID(), formatPlannerID(number)) }) {
			number++
		}
		planner.ID = formatPlannerID(number)
		g.writer.emitEvent(Event{TaskID: planner.ID, Payload: &TaskAdded{Spec: &planner, IsPlanner: true}})
	}
	g.dispatcher.rankTasks(m.Tasks[firstIndex:])
	g.lifecycle.reconcileTasks(m.Tasks[firstIndex:])
}

// addTasks adds validated tasks, each after its dependencies. parentID is the planner or task that proposed them, if any.
func (g *graphEditor) addTasks(tasks []spec.Task, parentID string) {
	m := g.mission
	firstIndex := len(m.Tasks)
	g.dispatcher.rankDeferredTasks() // before any of them gets another dependency
	specs := append(m.listAllSpecs(), tasks...)
	dependencies := spec.BuildDependencyGraph(specs)
	var addInDependencyOrder func(index int)
	addInDependencyOrder = func(index int) {
		if m.tasksByID[specs[index].ID] != nil {
			return
		}
		added := &TaskAdded{Spec: &tasks[index-firstIndex]}
		for _, depIndex := range dependencies[index] {
			addInDependencyOrder(depIndex)
			added.DependencyIDs = append(added.DependencyIDs, specs[depIndex].ID)
		}
		g.writer.emitEvent(Event{TaskID: specs[index].ID, ParentID: parentID, Payload: added})
	}
	for i := range tasks {
		addInDependencyOrder(firstIndex + i)
	}

	// An existing task that has not started gets a dependency on a new one that creates what it uses.
	affected := slices.Clone(m.Tasks[firstIndex:])
	for i, t := range m.Tasks[:firstIndex] {
		for _, depIndex := range dependencies[i] {
			if depIndex >= firstIndex && t.AttemptCount == 0 && !t.State.IsTerminal() {
				g.writer.emitEvent(Event{TaskID: t.ID(), Payload: &TaskLinked{DependencyID: specs[depIndex].ID}})
				affected = append(affected, t)
			}
		}
	}
	g.dispatcher.rankTasks(m.Tasks[firstIndex:])
	for _, t := range affected {
		g.updateAwaitingCreator(t)
	}
	g.lifecycle.reconcileTasks(affected)
}

// updateAwaitingCreator keeps a planned task pending while a planner may still add the task that creates what it uses.
func (g *graphEditor) updateAwaitingCreator(t *Task) {
	delete(g.index.awaitingCreator, t)
	if !g.mission.IsPlanning() || t.State != TaskPending || t.AttemptCount > 0 || t.Parent == nil {
		return
	}
	for _, name := range t.Spec.Uses {
		if !slices.ContainsFunc(t.Deps, func(dep *Task) bool { return slices.Contains(dep.Spec.Creates, name) }) {
			g.index.awaitingCreator[t] = true
		}
	}
}
