package worker

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/worker/testreport"
)

// runGateWithReport runs command and evaluates its test report. It returns errRerun while a failure may come from a
// flaky test.
func (env *jobEnvironment) runGateWithReport(ctx context.Context, command string) error {
	j := env.job
	evaluator := env.evaluator
	baseline, err := env.coordinator.LoadBlob(ctx, env.handler.report.Baseline)
	evaluator.KnownFlaky = env.handler.report.Flaky
	if err == nil && baseline != nil {
		err = json.Unmarshal(baseline, &evaluator.Baseline)
	}
	if err != nil {
		return err
	}
	gateResult, err := env.runTests(ctx, command, evaluator)
	if err == nil && evaluator.NeedsRerun() {
		fmt.Fprintln(j.Output, "Running the gate again, to distinguish flaky tests from failing ones.")
		return errRerun
	}
	// If a rerun has no usable report, the results of the earlier runs decide.
	if err != nil && (evaluator.RunCount() == 0 || ctx.Err() != nil || !hasCause(err, job.CauseTaskFailed)) {
		return err
	}
	summary := &job.TestSummary{Flaky: evaluator.ListFlaky()}
	j.Result.Gate.Tests = summary
	if reason, detail := evaluator.DescribeRegressions(); reason != "" {
		return &job.Failure{Cause: job.CauseTaskFailed, Reason: "the gate found tests that are " + reason, Detail: detail + "\n" + gateResult.evidence}
	}
	result := evaluator.BuildBaseline()
	data, err := json.Marshal(result)
	if err == nil {
		summary.FailingCount = result.CountFailures()
		summary.Results, err = env.coordinator.StoreBlob(ctx, data)
	}
	return err
}

// runTests runs command once, and adds its report to evaluator.
func (env *jobEnvironment) runTests(ctx context.Context, command string, evaluator *testreport.Evaluator) (gateResult commandResult, err error) {
	tracked, err := env.store.OpenFS(env.job.StartCommit)
	if err != nil {
		return gateResult, err
	}
	root, err := os.OpenRoot(env.workspace.Dir)
	if err != nil {
		return gateResult, err
	}
	defer root.Close()
	files := &testreport.Files{Root: root, Pattern: env.handler.report.Path, Redact: env.job.Redact, PathReplacer: env.newPathReplacer()}
	if err := files.RemoveOldReports(func(name string) bool { return fileExists(tracked, name) }); err != nil {
		return gateResult, err
	}
	gateResult, err = env.runLogged(ctx, "the gate", command)
	if err != nil {
		return gateResult, err
	}
	run, err := files.ReadRun(gateResult.exitCode)
	if err != nil {
		return gateResult, gateResult.newFailure("exited with code %d and %v", gateResult.exitCode, err)
	}
	if !evaluator.AddRun(run) {
		return gateResult, gateResult.newFailure("exited with code %d, which the tests in %s do not explain", gateResult.exitCode, files.Pattern)
	}
	return gateResult, nil
}

// newPathReplacer returns a replacer that strips the workspace's path, with or without resolved symlinks. Some runners
// include it in test names.
func (env *jobEnvironment) newPathReplacer() *strings.Replacer {
	visible := env.sandbox.Paths.Workspace
	resolved, err := filepath.EvalSymlinks(visible)
	if err != nil {
		resolved = visible
	}
	return strings.NewReplacer(resolved+"/", "", visible+"/", "", resolved, ".", visible, ".")
}

func fileExists(files fs.FS, name string) bool {
	_, err := fs.Stat(files, name)
	return err == nil
}
