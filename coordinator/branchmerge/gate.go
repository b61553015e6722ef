package branchmerge

import (
	"context"
	"slices"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/spec"
)

// MissionRunner submits a mission, and returns it once it has ended.
type MissionRunner func(*client.SubmitRequest) (*mission.Mission, error)

func (update *BranchUpdate) needsGate() bool {
	gate := update.repo.Settings.Gate
	return update.Replayed && gate != spec.NoGate && (gate != "" || len(listLandedTestCommands(update.repo, nil)) > 0)
}

// NeedsGate reports whether RunGate has a tree to test.
func (merge *Merge) NeedsGate() bool {
	return slices.ContainsFunc(merge.Updates, (*BranchUpdate).needsGate)
}

// RunGate tests the replayed trees in verification missions. getBus returns the current connection, which run
// replaces if a hub stops.
func (merge *Merge) RunGate(ctx context.Context, getBus func() *bus.Bus, run MissionRunner) error {
	return merge.runGate(ctx, busBackend{getBus}, run)
}

// runGate tests the final trees first, which is faster and does not require intermediate commits to pass. If that
// fails, or is not possible, it tests step by step to find the task that causes the failure.
func (merge *Merge) runGate(ctx context.Context, storage backend, run MissionRunner) error {
	gated := slices.DeleteFunc(slices.Clone(merge.Updates), func(update *BranchUpdate) bool { return !update.needsGate() })
	groups := merge.groupFinalTreeChecks(gated)
	for i, group := range groups {
		v := merge.newVerification(storage, group)
		result, err := v.runMission(ctx, run, true)
		if err != nil {
			return err
		}
		if merge.needsStepwiseRun(result) {
			break
		}
		if err := v.checkResult(ctx, result); err != nil || i == len(groups)-1 {
			return err
		}
	}
	v := merge.newVerification(storage, gated)
	result, err := v.runMission(ctx, run, false)
	if err != nil {
		return err
	}
	return v.checkResult(ctx, result)
}

// needsStepwiseRun reports whether testing each step can explain why a final tree failed. A fatal failure means that
// the base fails, but with several repositories the base may only be older than that of a dependency.
func (merge *Merge) needsStepwiseRun(result *mission.Mission) bool {
	return result.State == mission.StateFailed && (!result.HasFatalFailure() || len(merge.Updates) > 1)
}

// groupFinalTreeChecks returns the groups of updates whose final trees are tested together. If gates read other
// repositories, each is tested alone, against the final trees of the others. There are no groups if a gate consists
// of the tasks' test commands, or if another repository's changes would become part of a gate_report baseline.
func (merge *Merge) groupFinalTreeChecks(gated []*BranchUpdate) [][]*BranchUpdate {
	hasCrossRepoDependencies := len(merge.Updates) > 1 &&
		slices.ContainsFunc(merge.mission.Tasks, func(task *mission.Task) bool { return len(listCrossRepoDependencies(task)) > 0 })
	requiresSteps := func(update *BranchUpdate) bool {
		return update.repo.Settings.Gate == "" || hasCrossRepoDependencies && update.repo.Settings.GateReport != ""
	}
	switch {
	case slices.ContainsFunc(gated, requiresSteps):
		return nil
	case hasCrossRepoDependencies:
		return slices.Collect(slices.Chunk(gated, 1))
	case slices.ContainsFunc(gated, func(update *BranchUpdate) bool { return len(update.steps) > 1 }):
		return [][]*BranchUpdate{gated}
	}
	return nil
}
