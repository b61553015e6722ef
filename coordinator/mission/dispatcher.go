package mission

import (
	"cmp"
	"slices"

	"github.com/muster/muster/coordinator/mission/scheduler"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/pathset"
	"github.com/muster/muster/shared/spec"
)

// mergeFileLockThreshold is the number of conflicts from which a task also locks the merge files that it conflicted in.
const mergeFileLockThreshold = 3

// dispatcher translates between the mission's tasks and the scheduler.
type dispatcher struct {
	mission   *Mission
	writer    *eventWriter
	scheduler *scheduler.Scheduler
	ranking   scheduler.Ranking
	// deferredTasks lists the tasks that must be added to ranking before it is used.
	deferredTasks []*Task
	// hasWithheldTasks is true for a repository whose ready agent tasks are not offered.
	hasWithheldTasks map[*Repo]bool
	// estimateDuration is nil until SetDurationEstimator is called.
	estimateDuration DurationEstimator
}

// GetWorkerClass returns the class of workers that can run the task's next job.
func (m *Mission) GetWorkerClass(t *Task) job.WorkerClass {
	if !t.Spec.UsesModel() || t.nextAttempt.regeneration != nil {
		return job.CommandClass
	}
	return job.AgentClass(t.getNextJobKind(), cmp.Or(t.Spec.Agent, m.Settings.Agent), cmp.Or(t.Spec.Model, m.Settings.Model))
}

// ListLocks returns the file patterns that the task's next or current attempt locks.
func (m *Mission) ListLocks(t *Task) []string {
	if t.nextAttempt.regeneration != nil {
		return nil
	}
	locks := t.Repo.Settings.ListLocks(&t.Spec)
	locksMergeFiles := t.nextAttempt.failureCounts[job.CauseConflict] >= mergeFileLockThreshold
	for _, file := range t.nextAttempt.conflictFiles {
		if locksMergeFiles || !pathset.Match(t.Repo.Settings.MergeFiles, file) {
			locks = append(locks, file)
		}
	}
	return deduplicate(locks)
}

// updateTask tells the scheduler about a transition of t.
func (d *dispatcher) updateTask(t *Task, previousState TaskState) {
	if previousState == TaskReady && t.State == TaskRunning {
		d.scheduler.MarkRunning(t.ID())
		return
	}
	if previousState == TaskReady || previousState == TaskRunning {
		d.scheduler.Remove(d.writer.now, t.ID())
	}
	switch t.State {
	case TaskReady:
		d.scheduleReadyTask(t)
	case TaskRunning:
		d.scheduler.AddRunning(d.describeTask(t))
	}
}

func (d *dispatcher) describeTask(t *Task) scheduler.Task {
	d.rankDeferredTasks()
	return scheduler.Task{
		ID: t.ID(), Index: t.index, Class: d.mission.GetWorkerClass(t), Priority: t.Spec.Priority, IsRerun: t.AttemptCount > 0,
		Rank: d.ranking.GetRank(t.index), Repo: t.Repo.Name, Locks: d.mission.ListLocks(t), TTL: t.Spec.GetTTL(),
	}
}

// rescheduleReadyTasks closes the offer of every ready task, and restarts its TTL.
func (d *dispatcher) rescheduleReadyTasks() {
	for _, t := range d.mission.Tasks {
		if t.State == TaskReady {
			d.updateTask(t, TaskReady)
		}
	}
}

// resetRanking has all tasks ranked again when a rank is next needed. Many requests to a large mission need none.
func (d *dispatcher) resetRanking() {
	d.ranking = scheduler.Ranking{}
	d.deferredTasks = d.mission.Tasks
}

func (d *dispatcher) rankDeferredTasks() {
	if len(d.deferredTasks) > 0 {
		d.addToRanking(d.deferredTasks)
		d.deferredTasks = nil
	}
}

// rankTasks ranks tasks that have just been added.
func (d *dispatcher) rankTasks(added []*Task) {
	d.rankDeferredTasks()
	d.addToRanking(added)
}

func (d *dispatcher) addToRanking(added []*Task) {
	files := make([][]string, len(added))
	taskCountByFile := make(map[string]int, len(added))
	for i, t := range added {
		files[i] = t.Spec.ListFiles()
		for _, file := range files[i] {
			taskCountByFile[file]++
		}
	}
	isShared := func(file string) bool { return taskCountByFile[file] > 1 }
	// IsMergeFile is slow, so it is cached. It is skipped for a task that shares no file, whose locks do not affect a rank.
	type repoFile struct {
		repo *Repo
		path string
	}
	isMergeFile := map[repoFile]bool{}
	nodes := make([]scheduler.Node, len(added))
	for i, t := range added {
		nodes[i] = scheduler.Node{Weight: 1, Repo: t.Repo.Name, Dependencies: listTaskIndexes(t.Deps)}
		if slices.ContainsFunc(files[i], isShared) {
			nodes[i].Locks = slices.DeleteFunc(files[i], func(path string) bool {
				key := repoFile{t.Repo, path}
				if _, cached := isMergeFile[key]; !cached {
					isMergeFile[key] = t.Repo.Settings.IsMergeFile(path)
				}
				return isMergeFile[key]
			})
		}
		if d.estimateDuration != nil {
			nodes[i].Weight = max(1, int(d.estimateDuration(t).Milliseconds()))
		}
	}
	d.ranking.AddNodes(nodes)
}

// takeOffers returns the offers to publish since the last call.
func (d *dispatcher) takeOffers() []job.Offer {
	var messages []job.Offer
	for _, offer := range d.scheduler.TakeOffers() {
		message := job.Offer{Mission: d.mission.ID, WorkerClass: offer.Class, Number: offer.Number, Priority: spec.Critical, TTL: offer.TTL}
		if offer.TaskID != "" {
			message.Task = &d.mission.tasksByID[offer.TaskID].Spec
			message.Priority = message.Task.Priority
		}
		messages = append(messages, message)
	}
	return messages
}
