package coordinator

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/testresults"
)

// recheckResult compares a passing gate run with the current baseline, if another landing has replaced the
// one that its worker used. It returns that baseline if the run passes against it too. Otherwise it returns
// a zero blob, and the state machine repeats the gate run.
func (o *owner) recheckResult(ctx context.Context, j *mission.Job, result job.Result) job.Blob {
	if j == nil || result.Failure != nil || result.Gate.Tests == nil {
		return job.Blob{}
	}
	var current job.Blob
	var stale bool
	o.withLock(func() { current, stale = j.CheckBaseline() })
	if !stale {
		return job.Blob{}
	}
	baseline, baselineErr := o.loadTestRun(ctx, current)
	run, runErr := o.loadTestRun(ctx, result.Gate.Tests.Results)
	err := errors.Join(baselineErr, runErr)
	o.logWarning("test results could not be read, so the gate runs again", err)
	if err != nil || !run.PassesAgainst(baseline) {
		return job.Blob{}
	}
	return current
}

func (o *owner) loadTestRun(ctx context.Context, blob job.Blob) (*testresults.Run, error) {
	data, err := o.blobs.GetBlob(ctx, blob)
	if err != nil {
		return nil, err
	}
	run := &testresults.Run{}
	err = json.Unmarshal(data, run)
	return run, err
}
