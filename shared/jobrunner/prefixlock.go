package jobrunner

import (
	"context"
	"sync"
	"time"

	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
)

// LockPrefix implements model.PrefixLocker. It only saves money, so after any error the call proceeds. A review
// does not wait: its prefix is short, and the wait would delay every change from landing.
func (j *Job) LockPrefix(ctx context.Context, key string) (unlock func(isCached bool)) {
	request := job.PrefixRequest{JobID: j.JobID, Key: key}
	if j.Kind == job.KindReview || j.waitForPrefix(ctx, request) != job.PrefixGranted {
		return func(bool) {}
	}
	var once sync.Once
	return func(isCached bool) {
		once.Do(func() {
			request.IsCached = isCached
			go j.unlockPrefix(context.WithoutCancel(ctx), request)
		})
	}
}

func (j *Job) waitForPrefix(ctx context.Context, request job.PrefixRequest) job.PrefixStatus {
	ctx, cancel := context.WithTimeout(ctx, job.PrefixLockTimeout)
	defer cancel()
	defer j.SetWaitReason("", time.Time{})
	for {
		status, err := bus.CallOwner(ctx, j.server.Bus, j.MissionID, job.LockPrefix, request)
		if err != nil || status != job.PrefixBusy {
			return status
		}
		j.SetWaitReason("another agent's first model call to cache the prompt that they share", time.Time{})
	}
}

func (j *Job) unlockPrefix(ctx context.Context, request job.PrefixRequest) {
	ctx, cancel := context.WithTimeout(ctx, job.PrefixLockTimeout)
	defer cancel()
	_, _ = bus.CallOwner(ctx, j.server.Bus, j.MissionID, job.UnlockPrefix, request) // the lock also expires
}
