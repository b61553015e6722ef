package jobrunner

import (
	"context"
	"time"

	"github.com/muster/muster/shared/job"
)

func (j *Job) runHeartbeatLoop(ctx context.Context) {
	ticker := time.NewTicker(job.HeartbeatInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-j.heartbeatTrigger:
		}
		_ = j.sendHeartbeat(ctx) // the next heartbeat is the retry
	}
}

func (j *Job) sendHeartbeat(ctx context.Context) error {
	j.mu.Lock()
	heartbeat := j.heartbeat
	j.mu.Unlock()
	_, err := callOwner(ctx, j, job.SendHeartbeat, heartbeat)
	return err
}
