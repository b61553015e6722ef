// Package planner turns a mission's goal into tasks with the built-in agent. It reads the repository from the git
// object store, and runs no command. It also takes the built-in agent's reviews, since it may be a fleet's only role with a key.
package planner

import (
	"context"
	"time"

	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/git/store"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/jobrunner"
	"github.com/muster/muster/shared/model"
	"github.com/muster/muster/shared/planning"
	"github.com/muster/muster/shared/redact"
	"github.com/muster/muster/shared/review"
	"github.com/muster/muster/shared/spec"
)

// Config holds a planner's dependencies and settings.
type Config struct {
	Bus       *bus.Bus
	Mirrors   CommitFetcher
	Providers *model.Providers
	Redactor  *redact.Redactor
	Slots     int
	// DrainTimeout is how long running jobs may continue after the context of Run has ended.
	DrainTimeout time.Duration
}

// CommitFetcher provides an assignment's commits, and the history of its start commit. *mirror.Set implements it.
type CommitFetcher interface {
	Fetch(ctx context.Context, assignment *job.Assignment, commits ...string) (*store.Store, error)
	FetchCommitLog(ctx context.Context, assignment *job.Assignment) (store.CommitLog, error)
}

// coordinatorClient makes a plan job's requests to its coordinator. *jobrunner.Job implements it, and retries a request
// whose reply is lost, so an error is final.
type coordinatorClient interface {
	model.Account
	planning.Coordinator
}

// Run claims and runs plan jobs and reviews until ctx ends.
func Run(ctx context.Context, config Config) error {
	providers := config.Providers.ListAvailable()
	classes := append(job.AgentClasses(job.KindPlan, spec.BuiltinAgent, providers), job.AgentClasses(job.KindReview, spec.BuiltinAgent, providers)...)
	server := jobrunner.Server{
		Bus: config.Bus, Classes: classes, ReviewSlots: config.Slots,
		Slots: config.Slots, DrainTimeout: config.DrainTimeout, Redactor: config.Redactor, Health: jobrunner.Health{ListOutages: config.Providers.ListOutages},
		Run: func(ctx context.Context, j *jobrunner.Job) ([]byte, error) { return nil, config.runJob(ctx, j, j) },
	}
	return server.Serve(ctx)
}

func (c Config) runJob(ctx context.Context, j *jobrunner.Job, coordinator coordinatorClient) error {
	switch payload := j.Payload.(type) {
	case *job.PlanPayload:
		return c.runPlanJob(ctx, j, coordinator, payload)
	case *job.ReviewPayload:
		runner := review.JobRunner{Mirrors: c.Mirrors, Providers: c.Providers, Account: coordinator}
		return runner.RunJob(ctx, j, payload, payload.Model)
	}
	return job.Failf(job.CauseWorkerLost, "a planner cannot run a job of kind %q", j.Kind)
}

func (c Config) runPlanJob(ctx context.Context, j *jobrunner.Job, coordinator coordinatorClient, plan *job.PlanPayload) error {
	client, err := c.Providers.NewClient(ctx, plan.Task.Model, plan.FallbackModel, coordinator)
	if err != nil {
		return err
	}
	gitStore, err := c.Mirrors.Fetch(ctx, j.Assignment, j.StartCommit)
	if err != nil {
		return err
	}
	files, err := gitStore.OpenFS(j.StartCommit)
	if err != nil {
		return err
	}
	commitLog, err := c.Mirrors.FetchCommitLog(ctx, j.Assignment)
	if err != nil {
		return err
	}
	j.StartTimeout()
	j.Result.Conclusion, err = runPlanningLoop(ctx, client, planning.NewInput(j, coordinator, plan, files, commitLog))
	return err
}
