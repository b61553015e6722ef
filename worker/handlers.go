package worker

import (
	"context"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/worker/agent"
)

// jobHandler is everything that differs between job kinds on a worker.
type jobHandler struct {
	// run does the job in a prepared environment, and returns its edits.
	run func(ctx context.Context, env *jobEnvironment) (edits []byte, err error)
	// commands are the payload's own shell commands, from which the job's toolchains are detected.
	commands []string
	// report is set if the job writes a test report.
	report *job.ReportConfig
	// locks are the path patterns to lease, and displacedJobs are the jobs whose leases may be taken over.
	locks         []string
	displacedJobs []job.ID

	// checksOutBase is true if the workspace has the mission's base instead of the job's start commit.
	checksOutBase bool
	// preparesWorkspace is true if the workspace gets the copied files and the cached build artifacts.
	preparesWorkspace bool
	runsSetup         bool
	// runsHooks is true if the before and after hooks run. With excludesHookEdits, the edits of the before hook
	// are not part of the job's change.
	runsHooks         bool
	excludesHookEdits bool
	// verifiesCommit is true if the job's result decides whether its commit lands. Such a job gets a clean
	// workspace and an exact setup snapshot, and may add to the shared caches.
	verifiesCommit bool
	// discardsCaches keeps a job that verifies a commit from adding to the shared caches.
	discardsCaches bool
}

// newJobHandler selects the handler for an assignment's kind.
func newJobHandler(assignment *job.Assignment) (*jobHandler, error) {
	switch payload := assignment.Payload.(type) {
	case *job.AttemptPayload:
		return newAttemptHandler(payload), nil
	case *job.GatePayload:
		return newGateHandler(payload), nil
	case *job.PlanPayload:
		return newPlanHandler(payload), nil
	case *job.RegeneratePayload:
		return newRegenerateHandler(payload), nil
	case *job.ReviewPayload:
		return newProgramReviewHandler(payload), nil
	}
	return nil, job.Failf(job.CauseWorkerLost, "this worker cannot run a job of kind %q: upgrade Muster", assignment.Kind)
}

func newAttemptHandler(payload *job.AttemptPayload) *jobHandler {
	return &jobHandler{
		locks: payload.Locks, displacedJobs: payload.DisplacedJobs,
		preparesWorkspace: true, runsSetup: true, runsHooks: true, excludesHookEdits: true,
		run: func(ctx context.Context, env *jobEnvironment) ([]byte, error) {
			if !payload.Task.UsesModel() {
				return env.runCommandTask(ctx, payload)
			}
			tests := env.newTestChecker(payload.TestPolicy)
			err := env.runAgentTask(ctx, agent.New(payload.Task.Agent, env.worker.Providers), payload, tests)
			edits, err := env.finishJob(ctx, err)
			if err != nil {
				return edits, err
			}
			return edits, tests.reportOldTests(ctx, edits)
		},
	}
}

func newGateHandler(payload *job.GatePayload) *jobHandler {
	return &jobHandler{
		commands: payload.Commands, report: payload.Report,
		preparesWorkspace: true, runsSetup: true, runsHooks: true, verifiesCommit: true, discardsCaches: payload.IsOldTestsCheck,
		run: func(ctx context.Context, env *jobEnvironment) ([]byte, error) {
			return nil, env.runGate(ctx, payload)
		},
	}
}

func newPlanHandler(payload *job.PlanPayload) *jobHandler {
	return &jobHandler{
		run: func(ctx context.Context, env *jobEnvironment) ([]byte, error) {
			return nil, env.runPlanningAgent(ctx, agent.New(payload.Task.Agent, env.worker.Providers), payload)
		},
	}
}

// newRegenerateHandler skips setup, which would fail on a lock file that does not match its manifest.
func newRegenerateHandler(payload *job.RegeneratePayload) *jobHandler {
	return &jobHandler{
		commands: payload.Commands, preparesWorkspace: true,
		run: func(ctx context.Context, env *jobEnvironment) ([]byte, error) {
			err := env.runCommands(ctx, "the command", payload.Commands)
			return env.finishJob(ctx, err)
		},
	}
}
