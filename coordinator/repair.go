package coordinator

import (
	"context"
	"errors"
	"syscall"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
)

var errMirrorRebuilt = errors.New("the mirror was corrupt, and is being rebuilt")

// repairMirrors empties the mirrors that are corrupt, if cause may be due to one, and reports whether any was
// emptied. The mission's commits must then be rebuilt. commit is the one that was in use, or "".
func (o *owner) repairMirrors(ctx context.Context, commit string, cause error) (repaired bool) {
	_, isFailure := errors.AsType[*job.Failure](cause)
	if cause == nil || isFailure || ctx.Err() != nil || isDiskFull(cause) || errors.Is(cause, bus.ErrUnavailable) || errors.Is(cause, bus.ErrDamaged) {
		return false
	}
	for id, repo := range o.repos {
		repaired = o.mirrors.Repair(ctx, id, repo.base, commit, repo.openedAt) || repaired
	}
	return repaired
}

// releaseIfMirrorCorrupt is repairMirrors for a request. It ends the ownership, so the retry of the request causes a takeover.
func (o *owner) releaseIfMirrorCorrupt(ctx context.Context, commit string, cause error) (released bool) {
	repaired := o.repairMirrors(ctx, commit, cause)
	if repaired {
		o.cancelOwnership(errMirrorRebuilt)
	}
	return repaired
}

// startWithRepair calls startServing. If a corrupt mirror later ends the ownership, it is repaired for the next owner.
func (o *owner) startWithRepair(machine *mission.StateMachine) error {
	err := o.startServing(machine)
	o.goroutines.Go(func() {
		<-o.ownerCtx.Done()
		endReason := context.Cause(o.ownerCtx)
		if !errors.Is(endReason, errIdle) && !isFenced(endReason) && !errors.Is(endReason, errMirrorRebuilt) {
			o.repairMirrors(o.ctx, "", endReason)
		}
	})
	return err
}

func isDiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}
