package client

import (
	"context"
	"errors"
	"slices"

	"github.com/muster/muster/coordinator/mission"
)

// HasResult reports whether any repository of m has landed commits.
func HasResult(m *mission.Mission) bool {
	return slices.ContainsFunc(m.Repos, (*mission.Repo).HasResult)
}

// AreCommitsFetched reports whether a run that returned runErr has fetched all commits: it succeeded, or it only
// could not move a local branch. That is sufficient for a push, which uses commit ids.
func AreCommitsFetched(ctx context.Context, runErr error) bool {
	_, staged := errors.AsType[*StagedError](runErr)
	return runErr == nil || staged && ctx.Err() == nil
}
