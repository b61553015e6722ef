package worker

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/git/store"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/jobrunner"
	"github.com/muster/muster/shared/testintegrity"
	"github.com/muster/muster/shared/truncate"
)

// testRun is the result of a command that ran to its end, or to its timeout.
type testRun struct {
	// failure is nil if the command passed.
	failure *job.Failure
	output  string
}

// writeLocalCommit writes a commit that only this worker has. Its ID depends only on parent and on the resulting tree.
func (env *jobEnvironment) writeLocalCommit(parent string, edits []git.Edit) (string, error) {
	tree, err := env.store.ApplyEdits(parent, edits)
	if err != nil {
		return "", err
	}
	return env.store.WriteCommit(store.Commit{Tree: tree, Parent: parent}, store.Signature{Name: "Muster", Time: time.Unix(0, 0)}, "Test integrity check\n")
}

// restoreTests returns a commit with the code of commit, and with the tests from before the analyzed change.
func (env *jobEnvironment) restoreTests(commit string, analysis *testintegrity.Analysis, isKept func(path string) bool) (string, error) {
	files, err := env.store.OpenFS(commit)
	if err != nil {
		return "", err
	}
	edits, err := analysis.RestoreTests(files, isKept)
	if err != nil {
		return "", err
	}
	return env.writeLocalCommit(commit, edits)
}

// runInCleanCheckout runs command on commit as a gate run does: in another workspace and sandbox, with the hooks, and
// with none of the files or processes of the job's own commands. Its time does not count toward the job's timeout.
func (env *jobEnvironment) runInCleanCheckout(ctx context.Context, commit, command string) (run testRun, err error) {
	j := env.job
	assignment := *j.Assignment
	assignment.Kind = job.KindGate
	assignment.StartCommit = commit
	assignment.Timeout = j.Hooks.Timeout
	assignment.Payload = &job.GatePayload{Commands: []string{command}, IsOldTestsCheck: true}
	slot := j.Slot
	if j.Hooks.Before+j.Hooks.After != "" {
		slot = env.worker.ports.getSubjobSlot(slot) // what the job's own before hook started is still running
	}
	j.SetWaitReason(fmt.Sprintf("the check of the edited tests, with `%s`", truncate.KeepFirstLine(command)), time.Time{})
	defer j.SetWaitReason("", time.Time{})
	fmt.Fprintln(j.Output, "muster: checking the edited tests in a clean checkout")
	run.output, err = j.RunSubjob(ctx, &assignment, slot, func(ctx context.Context, subjob *jobrunner.Job) error {
		_, err := env.worker.runJob(ctx, subjob, env.coordinator)
		return err
	})
	if hasCause(err, job.CauseTaskFailed) && ctx.Err() == nil {
		run.failure = job.AsFailure(err)
		return run, nil
	}
	return run, err
}

// recheckEditedTests runs the until command, which has passed, once more with the tests from before each of commits.
// Those landed while the command failed for other reasons, which may have kept it from reaching the edited tests.
func (env *jobEnvironment) recheckEditedTests(ctx context.Context, command string, commits []string) error {
	restored := env.job.StartCommit
	var locations []string
	for _, commit := range slices.Backward(commits) {
		landed, err := env.store.ReadCommit(commit)
		if err != nil {
			return err
		}
		analysis, err := testintegrity.AnalyzeCommits(env.store, landed.Parent, commit, &job.TestPolicy{Until: command})
		if err != nil {
			return err
		}
		restored, err = env.restoreTests(restored, analysis, func(string) bool { return false })
		if err != nil {
			return err
		}
		for _, edit := range analysis.Edits {
			locations = append(locations, edit.String())
		}
	}
	if len(locations) == 0 {
		return nil
	}
	run, err := env.runInCleanCheckout(ctx, restored, command)
	if err != nil || run.failure == nil {
		return err
	}
	reason := "the until command passes only because of the edits to tests at " + job.SummarizeNames(locations)
	return &job.Failure{Cause: job.CauseTaskFailed, Reason: reason, Detail: run.failure.Detail}
}
