package mission

// isAwaitingBaseCheck reports whether t needs an agent, and the gate has not passed on its repository's base yet. If the
// gate cannot pass there, nothing that the agent does can land.
func (t *Task) isAwaitingBaseCheck() bool { return t.Repo.isBaseUnverified() && t.needsBaseCheck() }

// needsBaseCheck is false for a planner, whose work stays valid, and for a command, which costs nothing.
func (t *Task) needsBaseCheck() bool { return !t.IsPlanner && t.Spec.UsesModel() }

// scheduleReadyTask adds t to the scheduler, which withholds it if it must wait for the base check.
func (d *dispatcher) scheduleReadyTask(t *Task) {
	if t.isAwaitingBaseCheck() {
		d.hasWithheldTasks[t.Repo] = true
		d.scheduler.AddWithheld(d.describeTask(t))
		return
	}
	d.scheduler.AddReady(d.writer.now, d.describeTask(t))
}

// applyBaseChecks schedules the withheld tasks of each repository whose base has passed the gate, or whose gate was
// dropped. Their TTLs start now. It withholds ready tasks again if a base must be checked again, as after a recovery.
func (d *dispatcher) applyBaseChecks() {
	for _, r := range d.mission.Repos {
		if d.hasWithheldTasks[r] == r.isBaseUnverified() {
			continue
		}
		d.hasWithheldTasks[r] = r.isBaseUnverified()
		for _, t := range d.mission.Tasks {
			if t.Repo == r && t.State == TaskReady && t.needsBaseCheck() {
				d.updateTask(t, TaskReady)
			}
		}
	}
}
