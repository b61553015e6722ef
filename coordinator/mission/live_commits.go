package mission

// ListLiveCommits returns the commits of r, without duplicates, that a running or a future job or merge can name, apart from those that are yet to be built.
// It omits their ancestors, and the changes that were merged into them. No other commit in the log is needed
// again, which excludes most invalidated candidates.
func (m *Mission) ListLiveCommits(r *Repo) []string {
	commits := append([]string{r.Head, r.publishedHead}, r.Queue.ListCommits()...)
	for _, j := range m.listJobs() {
		if j.Repo == r {
			commits = append(commits, j.Commit, j.RepairedCommit)
		}
	}
	if m.IsRollingBack() {
		if part := m.Rollback.findPart(r); part != nil {
			commits = append(commits, part.commit)
		}
	}
	for _, t := range m.Tasks {
		if t.Repo == r && !t.State.isSuccessful() && !t.result.isUnpublished {
			commits = append(commits, t.listRetainedCommits()...)
		}
	}
	return deduplicate(commits)
}

// listRetainedCommits returns the commits that the task's next merge or job starts from.
func (t *Task) listRetainedCommits() []string {
	var commits []string
	if t.Change != nil {
		commits = append(commits, t.Change.Start, t.Change.Commit)
	}
	if progress := t.nextAttempt.progress; progress != nil {
		commits = append(commits, progress.startCommit)
	}
	if pending := t.nextAttempt.regeneration; pending != nil {
		commits = append(commits, pending.partialMerge.ParentCommit, pending.partialMerge.Commit)
	}
	return commits
}
