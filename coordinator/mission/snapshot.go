package mission

import (
	"fmt"
	"slices"

	"github.com/muster/muster/shared/binarycodec"
	"github.com/muster/muster/shared/job"
)

// SnapshotVersion must be incremented when applyEvent derives a different state from the same events. A change to
// the fields of the state needs no increment, since the encoding has a fingerprint of the types.
const SnapshotVersion = 1

// noIndex stands for a nil *Task.
const noIndex = -1

// snapshot is a Mission without reference cycles. Encoding mission omits its fields that are tagged `binary:"-"`.
// The other fields of snapshot hold those, as indexes into Mission.Tasks and Mission.Repos.
type snapshot struct {
	version       int
	mission       *Mission
	tasks         []taskLinks
	repos         []repoLinks
	jobs          map[job.ID]jobLinks
	rollbackTasks []int
}

type taskLinks struct {
	repo, parent, blockedOn int
	deps, dependents        []int
	jobID                   job.ID
}

type repoLinks struct {
	landedTasks, dependencies []int
}

type jobLinks struct {
	task, repo int
}

// MarshalSnapshot encodes the mission's state. Restoring it and replaying the later events gives the same state
// as replaying all events. It is a cache and not a stored format: another release may refuse it.
func (m *Mission) MarshalSnapshot() ([]byte, error) {
	s := &snapshot{version: SnapshotVersion, mission: m, tasks: make([]taskLinks, len(m.Tasks)), jobs: map[job.ID]jobLinks{}}
	for i, t := range m.Tasks {
		s.tasks[i] = taskLinks{
			repo: slices.Index(m.Repos, t.Repo), parent: getTaskIndex(t.Parent), blockedOn: getTaskIndex(t.BlockedOn),
			deps: listTaskIndexes(t.Deps), dependents: listTaskIndexes(t.dependents),
		}
		if t.Job != nil {
			s.tasks[i].jobID = t.Job.ID
		}
	}
	for _, r := range m.Repos {
		links := repoLinks{landedTasks: listTaskIndexes(r.Landed)}
		for _, dependency := range r.dependencies {
			links.dependencies = append(links.dependencies, slices.Index(m.Repos, dependency))
		}
		s.repos = append(s.repos, links)
	}
	for id, j := range m.Jobs {
		s.jobs[id] = jobLinks{task: getTaskIndex(j.Task), repo: slices.Index(m.Repos, j.Repo)}
	}
	if m.Rollback != nil {
		s.rollbackTasks = listTaskIndexes(m.Rollback.Tasks)
	}
	return binarycodec.Marshal(s)
}

// UnmarshalSnapshot decodes the result of MarshalSnapshot. It returns an error if data is corrupt, or was written
// for another SnapshotVersion or other types. The caller must then replay the log from its first event.
func UnmarshalSnapshot(data []byte) (*Mission, error) {
	var s snapshot
	if err := binarycodec.Unmarshal(data, &s); err != nil {
		return nil, fmt.Errorf("decode the snapshot: %w", err)
	}
	if s.version != SnapshotVersion {
		return nil, fmt.Errorf("the snapshot has version %d, expected %d", s.version, SnapshotVersion)
	}
	restoreLinks := func() error {
		s.restoreLinks()
		return nil
	}
	if err := job.CatchPanic(restoreLinks); err != nil {
		return nil, fmt.Errorf("the snapshot has an invalid reference: %w", err)
	}
	return s.mission, nil
}

func (s *snapshot) restoreLinks() {
	m := s.mission
	m.tasksByID = make(map[string]*Task, len(m.Tasks))
	for i, t := range m.Tasks {
		links := &s.tasks[i]
		m.tasksByID[t.ID()] = t
		t.Repo = m.Repos[links.repo]
		t.Parent = s.getTask(links.parent)
		t.BlockedOn = s.getTask(links.blockedOn)
		t.Deps = selectByIndex(m.Tasks, links.deps)
		t.dependents = selectByIndex(m.Tasks, links.dependents)
		t.Job = m.Jobs[links.jobID]
	}
	for i, r := range m.Repos {
		r.Landed = selectByIndex(m.Tasks, s.repos[i].landedTasks)
		r.dependencies = selectByIndex(m.Repos, s.repos[i].dependencies)
	}
	for id, j := range m.Jobs {
		j.Task = s.getTask(s.jobs[id].task)
		j.Repo = m.Repos[s.jobs[id].repo]
	}
	if m.Rollback != nil {
		m.Rollback.Tasks = selectByIndex(m.Tasks, s.rollbackTasks)
	}
}

func (s *snapshot) getTask(index int) *Task {
	if index == noIndex {
		return nil
	}
	return s.mission.Tasks[index]
}

func getTaskIndex(t *Task) int {
	if t == nil {
		return noIndex
	}
	return t.index
}

// listTaskIndexes returns the index of each task in Mission.Tasks, or nil if there are none.
func listTaskIndexes(tasks []*Task) []int {
	indexes := slices.Grow([]int(nil), len(tasks))
	for _, t := range tasks {
		indexes = append(indexes, t.index)
	}
	return indexes
}

// selectByIndex returns the elements of list at indexes, or nil if there are none.
func selectByIndex[T any](list []T, indexes []int) []T {
	selected := slices.Grow([]T(nil), len(indexes))
	for _, index := range indexes {
		selected = append(selected, list[index])
	}
	return selected
}
