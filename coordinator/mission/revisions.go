package mission

import (
	"slices"
	"strings"

	"github.com/muster/muster/shared/job"
)

// repoRevisions has the head of every repository at one time. The zero value stands for their base commits.
//
// It determines which commits of the other repositories a job reads. A change in one repository may break another
// until the task that depends on it has landed there. So a repository advances to newer commits of the others
// only with such a task: each commit is edited and tested with the newest revisions among the tasks in it.
type repoRevisions struct {
	headVersion int
	// heads has the order of Mission.Repos.
	heads []string
}

func (m *Mission) getCurrentRevisions() repoRevisions {
	revisions := repoRevisions{headVersion: m.headVersion}
	for _, r := range m.Repos {
		revisions.heads = append(revisions.heads, r.Head)
	}
	return revisions
}

// selectNewest returns the newest among the receiver and the revisions of tasks.
func (r repoRevisions) selectNewest(tasks ...*Task) repoRevisions {
	newest := r
	for _, t := range tasks {
		if t.origin.revisions.headVersion > newest.headVersion {
			newest = t.origin.revisions
		}
	}
	return newest
}

func (t *Task) hasCrossRepoDependency() bool {
	return slices.ContainsFunc(t.Deps, func(dep *Task) bool { return dep.Repo != t.Repo })
}

func (m *Mission) getJobRevisions(j *Job) repoRevisions {
	r := j.Repo
	switch {
	case j.concernsWholeMission():
		return m.getCurrentRevisions()
	case j.Purpose == PurposeBase:
		return r.revisions
	case j.Purpose == PurposeRollback:
		revisions := m.getCurrentRevisions()
		for i, other := range m.Repos {
			if part := m.Rollback.findPart(other); part != nil {
				revisions.heads[i] = part.commit
			}
		}
		return revisions
	}
	return r.revisions.selectNewest(m.listCandidateTasks(j)...).selectNewest(j.Task)
}

// listCandidateTasks returns the tasks whose changes are in j.Commit and have not landed.
func (m *Mission) listCandidateTasks(j *Job) []*Task {
	return m.getTasks(j.ListTestedTaskIDs())
}

func (j *Job) concernsWholeMission() bool {
	return j.Kind == job.KindPlan || j.Purpose == PurposeUntil || j.IsGoalReview()
}

// readsAllRepos reports whether a job may read every repository, and not only those that its own depends on.
func (m *Mission) readsAllRepos(j *Job) bool {
	settings := &j.Repo.Settings
	// Commands that name the other repositories must work whichever tasks there are.
	commandsNameRepos := strings.Contains(settings.Gate+settings.Setup+settings.Before+settings.After, "MUSTER_REPOS")
	// A mission that checks a merge lacks the tasks that would give it transitive dependencies.
	lacksTransitiveDeps := m.CheckedMissionID != "" && len(j.Repo.dependencies) > 0
	return j.concernsWholeMission() || commandsNameRepos || lacksTransitiveDeps
}

// listRepoDependencies returns the other repositories that a job may read, including transitive dependencies.
func (m *Mission) listRepoDependencies(j *Job) []job.RepoDependency {
	reachable := []*Repo{j.Repo}
	if m.readsAllRepos(j) {
		reachable = appendUnique(reachable, m.Repos...)
	}
	for i := 0; i < len(reachable); i++ {
		reachable = appendUnique(reachable, reachable[i].dependencies...)
	}
	if len(reachable) == 1 || j.Kind == job.KindReview && !j.IsGoalReview() {
		return nil
	}
	var dependencies []job.RepoDependency
	revisions := m.getJobRevisions(j)
	for _, r := range reachable[1:] {
		commit := r.Base
		if revisions.heads != nil {
			commit = revisions.heads[slices.Index(m.Repos, r)]
		}
		dependencies = append(dependencies, job.RepoDependency{Name: r.Name, Repo: r.Repo, Base: r.Base, Commit: commit})
	}
	return dependencies
}
