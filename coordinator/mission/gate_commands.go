package mission

import (
	"slices"

	"github.com/muster/muster/coordinator/mission/mergequeue"
	"github.com/muster/muster/shared/spec"
)

// listCommands returns the commands that the gate run j must pass. In a repository without a gate, these are the
// test commands of the tasks in the tested commit.
func (g *gateSelector) listCommands(j *Job) []string {
	gate := j.Repo.Settings.Gate
	if j.Purpose == PurposeUntil {
		return []string{g.mission.Settings.Until}
	}
	if gate == spec.NoGate {
		return nil
	}
	commands := []string{gate}
	if gate == "" {
		commands = g.listLandedTests(j)
	}
	return deduplicate(append(commands, j.Repo.listTaskTests(g.mission.listCandidateTasks(j))...))
}

// listTaskTests returns the test commands of tasks that a gate run on their changes must pass too.
func (r *Repo) listTaskTests(tasks []*Task) []string {
	var commands []string
	for _, t := range tasks {
		// An outdated change has not passed its own test on the new change of its dependency.
		if r.Settings.Gate == "" || t.isOutdated() {
			commands = append(commands, t.Spec.Validation.TestCommand)
		}
	}
	return deduplicate(commands)
}

// listLandedTests returns the test commands of the landed tasks in the commit that j tests.
func (g *gateSelector) listLandedTests(j *Job) []string {
	switch j.Purpose {
	case PurposeQueue, PurposeScreening, PurposeIsolation:
		return slices.Clone(g.landedTests[j.Repo])
	case PurposeRollback:
		isReverted := map[*Task]bool{}
		for _, t := range g.mission.Rollback.Tasks {
			isReverted[t] = true
		}
		return j.Repo.listTestCommands(func(t *Task) bool { return !isReverted[t] })
	}
	return j.Repo.listTestCommands(func(*Task) bool { return true })
}

// listTestCommands returns the distinct test commands of the TaskLanded tasks for which isIncluded returns true.
func (r *Repo) listTestCommands(isIncluded func(*Task) bool) []string {
	var commands []string
	for _, t := range r.Landed {
		if command := t.Spec.Validation.TestCommand; command != "" && t.State == TaskLanded && isIncluded(t) {
			commands = append(commands, command)
		}
	}
	return deduplicate(commands)
}

// collectLandedTests rebuilds landedTests.
func (g *gateSelector) collectLandedTests() {
	for _, r := range g.mission.Repos {
		g.landedTests[r] = r.listTestCommands(func(*Task) bool { return true })
	}
}

// addLandedTest updates landedTests for a task that has just landed.
func (g *gateSelector) addLandedTest(t *Task) {
	if command := t.Spec.Validation.TestCommand; command != "" && t.Repo.Settings.Gate == "" {
		g.landedTests[t.Repo] = appendUnique(g.landedTests[t.Repo], command)
	}
}

// selectUngatedChanges returns the cleared changes at the front of the queue that have no command to pass.
func (g *gateSelector) selectUngatedChanges(r *Repo) mergequeue.Set {
	if r.hasGate() || len(g.landedTests[r]) > 0 && r.Settings.Gate != spec.NoGate {
		return nil
	}
	needsGate := func(taskID string) bool { return g.needsGate(g.mission.tasksByID[taskID]) }
	return r.Queue.SelectUngated(g.mission.isCleared, needsGate)
}

// needsGate reports whether a commit with the change of t has a command to pass.
func (g *gateSelector) needsGate(t *Task) bool {
	r := t.Repo
	return r.Settings.Gate != spec.NoGate && (r.hasGate() || len(g.landedTests[r]) > 0 || t.Spec.Validation.TestCommand != "")
}
