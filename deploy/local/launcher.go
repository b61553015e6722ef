// Package local implements session.Launcher. It creates planners and workers from this machine's environment, so
// that one process can run any or all of the roles.
package local

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/muster/muster/coordinator/session"
	"github.com/muster/muster/planner"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/jobrunner"
	"github.com/muster/muster/shared/model"
	"github.com/muster/muster/shared/redact"
	"github.com/muster/muster/shared/spec"
	"github.com/muster/muster/worker"
	"github.com/muster/muster/worker/agent"
	"github.com/muster/muster/worker/lock"
)

// Launcher implements session.Launcher. Its roles share one set of providers, and thus one circuit breaker for each model.
type Launcher struct {
	providers         *model.Providers
	outageSharingOnce sync.Once

	// acpMutex guards acpPrograms: an MCP server checks missions and starts workers concurrently.
	acpMutex    sync.Mutex
	acpPrograms []string
}

// New returns a launcher with the provider keys and ACP programs that the environment specifies.
func New() *Launcher {
	return &Launcher{providers: model.FromEnv(os.Getenv), acpPrograms: strings.Fields(os.Getenv("MUSTER_ACP_PROGRAMS"))}
}

// CheckAgent implements session.Launcher. A worker that is created afterwards accepts the tasks of that agent.
func (l *Launcher) CheckAgent(name, model string) error {
	if command, isACP := spec.ParseACPCommand(name); isACP {
		l.addACPProgram(spec.GetProgramName(command))
	}
	return agent.CheckAvailable(name, model, l.providers)
}

func (l *Launcher) addACPProgram(program string) {
	l.acpMutex.Lock()
	defer l.acpMutex.Unlock()
	if !slices.Contains(l.acpPrograms, program) {
		l.acpPrograms = append(l.acpPrograms, program)
	}
}

func (l *Launcher) getACPPrograms() []string {
	l.acpMutex.Lock()
	defer l.acpMutex.Unlock()
	return slices.Clone(l.acpPrograms)
}

func (l *Launcher) newRedactor(secrets ...string) *redact.Redactor {
	return redact.New(slices.Concat(redact.ExtractEnvSecrets(os.Environ()), l.providers.ListSecrets(), secrets)...)
}

// NewWorker implements session.Launcher.
func (l *Launcher) NewWorker(ctx context.Context, options session.RoleOptions) (session.Role, error) {
	jobSandbox, service, err := openSandbox(options)
	if err != nil {
		return nil, job.Refusef("%v", err)
	}
	var locks lock.Store = lock.NewMemory()
	closeLocks := func() error { return nil }
	if options.RedisURL != "" {
		redis, err := lock.OpenRedis(ctx, options.RedisURL)
		if err != nil {
			jobSandbox.Close()
			return nil, err
		}
		locks = redis
		closeLocks = redis.Close
	}
	return func(ctx context.Context, connection session.RoleConnection) error {
		defer jobSandbox.Close()
		if fault := jobSandbox.Fault(); fault != nil {
			slog.Warn("commands run unconfined, and no mission that uses a model will run", "cause", fault)
		}
		for _, warning := range service.Warnings() {
			slog.Warn("jobs cannot use one of your registry settings", "cause", warning)
		}
		l.shareOutages(ctx, connection)
		runErr := worker.Run(jobrunner.WithMirrorRepair(ctx, connection.Mirrors.Repair), worker.Config{
			Bus:            connection.Bus,
			Mirrors:        connection.Mirrors,
			Locks:          locks,
			Providers:      l.providers,
			Sandbox:        jobSandbox,
			Network:        service,
			Redactor:       l.newRedactor(service.Secrets()...),
			ACPPrograms:    l.getACPPrograms(),
			StateDirectory: options.StateDirectory,
			Slots:          options.Slots,
			GateSlots:      options.GateSlots,
			DrainTimeout:   options.DrainTimeout,
		})
		return errors.Join(runErr, closeLocks())
	}, nil
}

// CountLeases implements session.Launcher.
func (l *Launcher) CountLeases(ctx context.Context, redisURL string) (int, error) {
	store, err := lock.OpenRedis(ctx, redisURL)
	if err != nil {
		return 0, err
	}
	leaseCount, err := store.Count(ctx)
	return leaseCount, errors.Join(err, store.Close())
}

// NewPlanner implements session.Launcher.
func (l *Launcher) NewPlanner(_ context.Context, options session.RoleOptions) (session.Role, error) {
	return func(ctx context.Context, connection session.RoleConnection) error {
		l.shareOutages(ctx, connection)
		return planner.Run(jobrunner.WithMirrorRepair(ctx, connection.Mirrors.Repair), planner.Config{
			Bus:          connection.Bus,
			Mirrors:      connection.Mirrors,
			Providers:    l.providers,
			Redactor:     l.newRedactor(),
			Slots:        options.Slots,
			DrainTimeout: options.DrainTimeout,
		})
	}, nil
}
