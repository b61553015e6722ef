package worker

import (
	"context"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/worker/capacity"
	"github.com/muster/muster/worker/workspace"
)

// Each concurrent job needs a workspace, so below minWideningDiskSpace a worker runs at most maxJobsOnLowDisk.
const (
	minWideningDiskSpace = 4 << 30
	maxJobsOnLowDisk     = 4
)

// resolveSlots replaces the automatic values of config.Slots and config.GateSlots. It returns nil if config.Slots is
// explicit, since that is then the only limit.
func resolveSlots(ctx context.Context, config *Config) *capacity.Limiter {
	machine := capacity.DetectMachine()
	if config.GateSlots < 0 {
		config.GateSlots = machine.ComputeGateSlots()
	}
	if config.Slots > 0 {
		return nil
	}
	config.Slots = machine.ComputeMaxJobs() + config.GateSlots
	return capacity.NewLimiter(ctx, machine)
}

// jobThrottle is the jobrunner.Throttle of a worker that has a limiter.
type jobThrottle struct {
	*capacity.Limiter
	stateDirectory string
}

func (t jobThrottle) CanStartJob(jobCount int) bool {
	if !t.Limiter.CanStartJob(jobCount) {
		return false
	}
	freeBytes, _ := workspace.CheckDisk(t.stateDirectory) // the server's readiness check reports the error
	return jobCount < maxJobsOnLowDisk || freeBytes >= minWideningDiskSpace
}

// runHandler runs the job's handler, whose commands need permits unless it is a gate run or a review, which have limits
// of their own. Hooks need none: a job that runs one counts as active.
func (env *jobEnvironment) runHandler(ctx context.Context) (edits []byte, err error) {
	if env.job.Kind != job.KindGate && env.job.Kind != job.KindReview {
		env.capacity = env.worker.limiter.AddJob(env.sandbox.MeasureLoad, env.job.SetWaitReason)
	}
	defer func() {
		env.capacity.Close()
		env.capacity = nil
	}()
	return env.handler.run(ctx, env)
}
