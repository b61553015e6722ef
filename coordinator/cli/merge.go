package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/branchmerge"
	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/shared/job"
)

// mergeResult is the JSON output of muster merge.
type mergeResult struct {
	MissionID string                      `json:"id"`
	Merged    bool                        `json:"merged"`
	Branches  []*branchmerge.BranchUpdate `json:"branches,omitempty"`
	// IncompleteReason is set if the result contains only part of the mission.
	IncompleteReason string `json:"partial,omitempty"`
	Error            string `json:"error,omitempty"`
	TaskID           string `json:"task_id,omitempty"`
	Detail           string `json:"detail,omitempty"`
}

func (a *app) newMergeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "merge", Short: "Merge a mission's result into the current branch, gating it again if that has moved",
		Example: "  muster merge\n  muster merge k3x9",
	}
	worker := addWorkerFlags(cmd)
	return a.withMissionArgument(cmd, controlAccess, func(ctx context.Context, target *missionTarget) error {
		options, err := a.getRunOptions(worker)
		if err != nil {
			return err
		}
		m, checkouts, err := target.FetchResult(ctx, target.missionID)
		if err != nil {
			return err
		}
		result := mergeResult{MissionID: m.ID, IncompleteReason: client.DescribeMissingWork(m, nil)}
		if result.IncompleteReason != "" && !client.HasResult(m) {
			return job.Refusef("mission %s has nothing to merge: %s; muster status shows the next step", m.ID, result.IncompleteReason)
		}
		result.Branches, err = a.manager.MergeResult(ctx, m, checkouts, options)
		if conflict, ok := errors.AsType[*branchmerge.ConflictError](err); ok {
			result.Error = err.Error()
			result.TaskID = conflict.Task
			result.Detail = conflict.Detail
			printErr := printResult(a, result, func(w *textWriter) { writeMergeConflict(w, result, m.Task(result.TaskID)) })
			return cmp.Or[error](printErr, exitCodeError(exitFailed))
		}
		if err != nil {
			return err
		}
		result.Merged = true
		return printResult(a, result, func(w *textWriter) { writeMergedBranches(w, result) })
	})
}

// writeMergeConflict writes why nothing was merged. task caused the conflict, and is nil if no single task did.
func writeMergeConflict(w *textWriter, result mergeResult, task *mission.Task) {
	w.writeLinef("Nothing was merged: %s.", toSingleLine(result.Error))
	w.writeExcerpt(result.Detail)
	if task != nil && task.State == mission.TaskLanded {
		w.writeLinef("To merge the other tasks without it: muster rollback %s --task=%s && muster merge %[1]s", result.MissionID, quoteShellWord(result.TaskID))
		w.writeLinef("To resolve the conflict manually: git merge %s", quoteShellWord(task.Repo.Branch))
	}
}

func writeMergedBranches(w *textWriter, result mergeResult) {
	for _, update := range result.Branches {
		noun := "commit"
		if update.Signed {
			noun = "signed commit"
		}
		switch {
		case update.Branch == "":
			w.writeLinef("Nothing landed in %s.", update.Repo)
		case update.From == update.To:
			w.writeLinef("The branch %s%s already has all landed commits.", update.Branch, formatRepoSuffix(update.Repo))
		default:
			w.writeLinef("The branch %s%s moved from %.10s to %.10s, with %s.",
				update.Branch, formatRepoSuffix(update.Repo), update.From, update.To, status.FormatCount(update.Commits, noun))
		}
		for _, note := range update.Notes {
			w.writeLinef("  %s", note)
		}
	}
	writeIncompleteReason(w, result.MissionID, result.IncompleteReason)
}

func writeIncompleteReason(w *textWriter, missionID, reason string) {
	if reason != "" {
		w.writeLinef("That is only part of mission %s: %s.", missionID, toSingleLine(reason))
	}
}
