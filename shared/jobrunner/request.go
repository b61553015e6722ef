package jobrunner

import (
	"context"
	"errors"
	"time"

	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/retry"
)

// reportGracePeriod is how long a stopping worker tries to report its results. The coordinator treats unreported jobs as lost.
const reportGracePeriod = 10 * time.Second

// outagePolicy retries without a limit, so that a job's work survives an outage of any length. The bus retries
// transient errors itself, and returns ErrUnavailable only after its own timeout or if no coordinator runs.
var outagePolicy = retry.Policy{
	IsRetryable: func(err error) bool { return errors.Is(err, bus.ErrUnavailable) },
	Delay:       250 * time.Millisecond,
}

// callOwner sends a request to the owner of the job's mission. It cancels the job if the owner has ended it.
func callOwner[Request, Response any](ctx context.Context, j *Job, method job.Method[Request, Response], request Request) (Response, error) {
	response, err := retry.DoValue(ctx, outagePolicy, func() (Response, error) {
		return bus.CallOwner(ctx, j.server.Bus, j.MissionID, method, request)
	})
	if errors.Is(err, job.ErrJobEnded) {
		j.cancel(err)
	}
	return response, err
}

// WithGracePeriod returns a context that is cancelled reportGracePeriod after ctx.
func WithGracePeriod(ctx context.Context) (context.Context, context.CancelFunc) {
	graceCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(reportGracePeriod, cancel) })
	return graceCtx, func() {
		stop()
		cancel()
	}
}
