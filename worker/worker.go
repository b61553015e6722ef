// Package worker runs attempts and gate runs, each in its own workspace and sandbox, and reviews.
package worker

import (
	"context"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/semaphore"

	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/git/store"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/jobrunner"
	"github.com/muster/muster/shared/model"
	"github.com/muster/muster/shared/redact"
	"github.com/muster/muster/worker/agent"
	"github.com/muster/muster/worker/capacity"
	"github.com/muster/muster/worker/lock"
	"github.com/muster/muster/worker/network"
	"github.com/muster/muster/worker/sandbox"
	"github.com/muster/muster/worker/workspace"
)

// Config holds a worker's dependencies and settings.
type Config struct {
	Bus       *bus.Bus
	Mirrors   CommitFetcher
	Locks     lock.Store
	Providers *model.Providers
	Sandbox   *sandbox.Sandbox
	Network   *network.Service
	Redactor  *redact.Redactor
	// ACPPrograms names the ACP agents to accept tasks for, in addition to the default ones.
	ACPPrograms []string
	// StateDirectory is the state directory.
	StateDirectory string
	// Slots is 0, and GateSlots negative, to derive the value from the machine.
	Slots, GateSlots int
	// DrainTimeout is how long running jobs may continue after the context of Run has ended.
	DrainTimeout time.Duration
}

// CommitFetcher returns a store that contains an assignment's base and commits. *mirror.Set implements it.
type CommitFetcher interface {
	Fetch(ctx context.Context, assignment *job.Assignment, commits ...string) (*store.Store, error)
}

// copyStore returns the files of a mission's copy key. *bus.Bus implements it.
type copyStore interface {
	GetCopies(ctx context.Context, missionID, repo string) (job.CopiedFiles, error)
}

// worker is the state that the jobs of one process share.
type worker struct {
	Config
	copyStore  copyStore
	workspaces *workspace.Pool
	ports      *portAllocator
	// limiter is nil if the number of slots is explicit.
	limiter *capacity.Limiter
	// programReviews limits the reviews that run an agent program.
	programReviews *semaphore.Weighted
	// lifetimeCtx ends shortly after the worker has drained. It bounds the after hooks, which outlive their jobs.
	lifetimeCtx context.Context
	// manifestsByBase holds the base names of the manifests in a base commit.
	manifestsByBase *lru.Cache[string, []string]
	// cargoImports holds, by mission and repository, the function that imports the checkout's compiled crates once.
	cargoImports *lru.Cache[string, func()]
}

const (
	// afterHookGracePeriod is how long after hooks may run once the worker's drain period has ended.
	afterHookGracePeriod = 3 * time.Second
	maxCachedMissions    = 256
)

// Run claims and runs jobs until ctx ends.
func Run(ctx context.Context, config Config) error {
	lifetimeCtx, cancelLifetime := context.WithCancelCause(context.WithoutCancel(ctx))
	defer cancelLifetime(nil)
	context.AfterFunc(ctx, func() {
		cause := job.Failf(job.CauseInterrupted, "worker %s was stopped", jobrunner.WorkerName())
		time.AfterFunc(config.DrainTimeout+afterHookGracePeriod, func() { cancelLifetime(cause) })
	})
	limiter := resolveSlots(lifetimeCtx, &config)
	w, err := newWorker(lifetimeCtx, config)
	if err != nil {
		return err
	}
	defer w.close()

	workerClasses := append(agent.ListWorkerClasses(config.Providers, config.ACPPrograms), job.CommandClass)
	workerClasses = append(workerClasses, job.ListReviewClasses(workerClasses)...)
	if config.GateSlots > 0 {
		workerClasses = append(workerClasses, job.GateClass)
	}
	server := jobrunner.Server{
		Bus: config.Bus, Classes: workerClasses, Slots: config.Slots, GateSlots: config.GateSlots, ReviewSlots: countReviewSlots(config.Slots),
		DrainTimeout: config.DrainTimeout, Redactor: config.Redactor,
		Health: jobrunner.Health{CheckReady: w.workspaces.CheckDiskSpace, ListOutages: config.Providers.ListOutages},
		Run:    func(ctx context.Context, j *jobrunner.Job) ([]byte, error) { return w.runJob(ctx, j, j) },
	}
	if limiter != nil {
		w.limiter = limiter
		w.programReviews = semaphore.NewWeighted(int64(limiter.GetMaxActiveJobs()))
		server.Throttle = jobThrottle{limiter, config.StateDirectory}
	}
	return server.Serve(ctx)
}

func newWorker(lifetimeCtx context.Context, config Config) (*worker, error) {
	w := &worker{Config: config, copyStore: config.Bus, lifetimeCtx: lifetimeCtx}
	w.ports = newPortAllocator(config.Slots + countReviewSlots(config.Slots))
	w.programReviews = semaphore.NewWeighted(int64(config.Slots))
	// These fail only for a size below 1.
	w.manifestsByBase, _ = lru.New[string, []string](maxCachedMissions)
	w.cargoImports, _ = lru.New[string, func()](maxCachedMissions)
	var err error
	w.workspaces, err = workspace.NewPool(config.StateDirectory, w.usesMounts())
	if err != nil {
		return nil, err
	}
	return w, nil
}

func (w *worker) close() {
	w.ports.close()
	w.workspaces.Close()
}
