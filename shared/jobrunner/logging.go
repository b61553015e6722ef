package jobrunner

import (
	"errors"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/muster/muster/shared/job"
)

var jobCounter = promauto.NewCounterVec(prometheus.CounterOpts{
	Name: "muster_worker_jobs_total", Help: "Jobs that this process ran, by their outcome on this worker.",
}, []string{"kind", "outcome"})

// Logger returns a logger with the ids that the mission's events use for this job.
func (j *Job) Logger() *slog.Logger {
	logger := slog.With("mission", j.MissionID, "attempt", j.JobID, "trace", j.TraceID, "kind", j.Kind)
	if input := j.TaskInput(); input != nil {
		logger = logger.With("task", input.Task.ID)
	}
	return logger
}

// logStart logs the job's start. logEnd logs and counts its outcome.
func (j *Job) logStart() (logEnd func(error)) {
	logger := j.Logger()
	startTime := time.Now()
	logger.Info("job started", "slot", j.Slot)
	return func(err error) {
		outcome := job.AsFailure(err).Outcome()
		if errors.Is(err, job.ErrJobEnded) {
			outcome = string(job.CauseInterrupted)
		}
		jobCounter.WithLabelValues(string(j.Kind), outcome).Inc()
		logger.Info("job ended", "outcome", outcome, "seconds", time.Since(startTime).Round(time.Millisecond).Seconds())
	}
}
