package mission

import (
	"slices"
	"time"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/truncate"
)

const maxTitleRunes = 100

// Summary is what a list of missions shows. It is stored in the header of every record of the log.
type Summary struct {
	ID          string    `json:"id"`
	State       State     `json:"state"`
	Title       string    `json:"title"`
	Repo        string    `json:"repo"`
	Base        string    `json:"base"`
	Branch      string    `json:"branch"`
	Author      string    `json:"author"`
	Created     time.Time `json:"created"`
	Tasks       int       `json:"tasks"`
	Landed      int       `json:"landed"`
	Used        job.Cost  `json:"used"`
	IsQuiescent bool      `json:"at_rest"`
	// Interrupted is Mission.Interrupted.
	Interrupted bool `json:"interrupted,omitempty"`
	// Reserved is the maximum cost of the model calls in progress.
	Reserved job.Cost `json:"reserved,omitzero"`
	// PendingActionCount is the length of Mission.ListPendingActions.
	PendingActionCount int `json:"needs,omitempty"`
	// OtherRepos has the base commit of each repository after the first, by repository ID.
	OtherRepos       map[string]string `json:"other_repos,omitempty"`
	CheckedMissionID string            `json:"checks,omitempty"`
}

// GetBaseCommit returns the mission's base commit in a repository, or "" if the mission does not include it.
func (s *Summary) GetBaseCommit(repoID string) string {
	if s.Repo == repoID {
		return s.Base
	}
	return s.OtherRepos[repoID]
}

// Summary returns the mission's summary, in a time that does not grow with the number of tasks.
func (m *Mission) Summary() Summary {
	s := Summary{
		ID: m.ID, State: m.State, Title: m.Goal, Repo: m.Repo, Base: m.Base, Branch: m.Branch, CheckedMissionID: m.CheckedMissionID,
		Author: m.Author.Email, Created: m.CreatedAt, Tasks: len(m.Tasks) - m.plannerCount, Landed: m.taskCounts[TaskLanded],
		Used: m.Budget.Used, Reserved: m.Budget.Reserved, IsQuiescent: m.IsQuiescent(), Interrupted: m.Interrupted,
		PendingActionCount: m.countUnresolved(TaskWaiting, TaskFailed, TaskExpired) + boolToInt(m.PendingAction() != nil),
	}
	if s.Title == "" && s.Tasks > 0 {
		s.Title = m.Tasks[slices.IndexFunc(m.Tasks, func(t *Task) bool { return !t.IsPlanner })].Spec.Title
	}
	s.Title = truncate.Runes(s.Title, maxTitleRunes)
	if len(m.OtherRepos) > 0 {
		s.OtherRepos = map[string]string{}
		for _, other := range m.OtherRepos {
			s.OtherRepos[other.Repo] = other.Base
		}
	}
	return s
}
