package branchmerge

import (
	"context"
	"fmt"
	"slices"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/job"
)

// checkResult returns nil if m, the verification mission, has succeeded with the expected trees.
func (v *verification) checkResult(ctx context.Context, m *mission.Mission) error {
	if m.State != mission.StateSucceeded {
		return v.explainFailure(ctx, m)
	}
	return v.compareTrees(ctx, m)
}

// compareTrees fails unless each tree that passed the gate equals the one that Apply will check out.
func (v *verification) compareTrees(ctx context.Context, m *mission.Mission) error {
	for i, update := range v.Updates {
		if !slices.Contains(v.gated, update) {
			continue
		}
		if err := v.storage.downloadHead(ctx, m.ID, m.Repos[i], update.checkout); err != nil {
			return err
		}
		deltas, err := update.checkout.ListDeltas(ctx, m.Repos[i].Head, update.To)
		if err != nil {
			return err
		}
		var files []string
		for _, d := range deltas {
			files = append(files, d.Path)
		}
		if len(files) > 0 {
			return update.wrapError(&ConflictError{Reason: "the tree that passed the gate differs from the result in " + job.SummarizeNames(files) +
				": a hook, an ignore rule or a line-ending rule changes it in the workspace"})
		}
	}
	return nil
}

// explainFailure returns the *ConflictError for a verification mission that did not succeed.
func (v *verification) explainFailure(ctx context.Context, m *mission.Mission) error {
	for _, t := range m.Tasks {
		if s, known := v.steps[t.ID()]; known && t.State == mission.TaskFailed {
			update := v.Updates[slices.Index(m.Repos, t.Repo)]
			return update.wrapError(&ConflictError{s.getTaskID(), fmt.Sprintf("%s fails on top of %s: %s", s.formatName(v.mission.ID), update.Branch, t.Failure.Reason), t.Failure.Detail})
		}
	}
	if r, failure := v.findFailedBase(ctx, m); r != nil {
		update := v.Updates[slices.Index(m.Repos, r)]
		return update.wrapError(&ConflictError{Reason: fmt.Sprintf("the gate fails on your own %s (%.10s), before any task: %s", update.Branch, update.From, failure.Reason), Detail: failure.Detail})
	}
	conflict := &ConflictError{Reason: fmt.Sprintf("the check is %s; muster status %s says why", m.State, m.ID)}
	if m.Failure != nil {
		conflict.Reason = "the check stopped because " + m.Failure.Reason
		conflict.Detail = m.Failure.Detail
	}
	return conflict
}

// findFailedBase returns a repository whose gate failed on the base commit and never passed, with its last failure.
func (v *verification) findFailedBase(ctx context.Context, m *mission.Mission) (*mission.Repo, *job.Failure) {
	records, _ := v.storage.listJobs(ctx, m.ID) // after an error, the caller reports the mission's own failure
	for _, record := range slices.Backward(records) {
		if record.Purpose != mission.PurposeBase || record.Failure == nil || record.Failure.Cause != job.CauseTaskFailed {
			continue
		}
		if repo := m.RepoByName(record.RepoName); !repo.BasePassed {
			return repo, record.Failure
		}
	}
	return nil, nil
}
