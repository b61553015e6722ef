package coordinator

import (
	"context"
	"errors"

	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
)

// newPanicRefusal is the reply to a request that a panic has aborted.
func newPanicRefusal(id string, cause *job.PanicError) error {
	return job.Refusef("the request for mission %s failed because %s", id, cause.AsFatal("coordinator").Reason)
}

// catchPanic runs action. If that panics, the ownership ends with the *job.PanicError, which is also returned.
func (o *owner) catchPanic(action func() error) error {
	err := job.CatchPanic(action)
	if _, panicked := errors.AsType[*job.PanicError](err); panicked {
		o.cancelOwnership(err)
	}
	return err
}

// wrapRoutesWithRecovery makes every handler catch its panics.
func (o *owner) wrapRoutesWithRecovery(routes bus.Routes) bus.Routes {
	wrapped := bus.Routes{}
	for method, handle := range routes {
		wrapped[method] = func(ctx context.Context, data []byte) (reply any, err error) {
			err = o.catchPanic(func() (err error) {
				reply, err = handle(ctx, data)
				return err
			})
			// A handler that is cancelled because the ownership ended must return the same error as the others, so that the client retries.
			wasCancelled := o.ownerCtx.Err() != nil && errors.Is(err, context.Canceled)
			if _, panicked := errors.AsType[*job.PanicError](err); panicked || wasCancelled {
				return nil, o.getOwnershipLostError()
			}
			return reply, err
		}
	}
	return wrapped
}
