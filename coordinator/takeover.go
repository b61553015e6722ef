package coordinator

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/muster/muster/coordinator/commitbuilder"
	"github.com/muster/muster/coordinator/eventlog"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
)

// takeOverMission loads a mission from its log, rebuilds the commits that it needs, and becomes its owner.
func (c *Coordinator) takeOverMission(ctx context.Context, id string) error {
	_, _, err := c.log.GetLogEnd(ctx, id)
	if errors.Is(err, bus.ErrNotFound) {
		return job.Refusef("there is no mission %s; muster list --all shows those that there are", id)
	}
	if err != nil {
		return err
	}
	o := c.newOwner(id)
	m, err := o.loadMission(ctx)
	if err != nil {
		return classifyLoadError(id, err)
	}
	err = o.restoreRepositories(ctx, m)
	repaired := o.repairMirrors(ctx, "", err)
	if repaired {
		err = o.restoreRepositories(ctx, m)
	}
	if err != nil {
		return classifyLoadError(id, err)
	}
	return o.startWithRepair(mission.Adopt(time.Now(), m, c.bus.Pool))
}

// classifyLoadError wraps bus.ErrDamaged around an error that a retry cannot fix. The mission's log is known to exist.
func classifyLoadError(id string, err error) error {
	if _, isDiscontinuous := errors.AsType[*eventlog.DiscontinuityError](err); isDiscontinuous {
		return fmt.Errorf("%w: %w", bus.ErrDamaged, err)
	}
	if errors.Is(err, bus.ErrNotFound) {
		return fmt.Errorf("%w: mission %s has lost an object: %v; run muster doctor", bus.ErrDamaged, id, err) //nolint:errorlint // the mission itself was found
	}
	return err
}

// loadMission returns the mission as of the end of its log, and fills in o.outcomes and the owner's log positions.
func (o *owner) loadMission(ctx context.Context) (*mission.Mission, error) {
	reader, err := o.openReader(ctx)
	if err != nil {
		return nil, err
	}
	o.position = reader.Position
	o.snapshotSeq = reader.SnapshotSeq
	o.storedSeq.Store(reader.Mission.Seq)
	return reader.Mission, nil
}

// openReader starts from the snapshot, unless an observer needs every event.
func (o *owner) openReader(ctx context.Context) (*eventlog.Reader, error) {
	observers := o.listReplayObservers()
	if len(observers) == 0 {
		return eventlog.Open(ctx, o.log, o.id, &o.outcomes)
	}
	reader := eventlog.NewReader(o.log, o.id, &o.outcomes)
	reader.BeforeEvent = func(e *mission.Event) error {
		for _, observer := range observers {
			observer.ObserveReplayedEvent(e)
		}
		return nil
	}
	return reader, reader.CatchUp(ctx)
}

// restoreRepositories opens the mirrors, and rebuilds the heads and the changes that may still land. Any other commit
// is rebuilt when a merge or a request needs it.
func (o *owner) restoreRepositories(ctx context.Context, m *mission.Mission) error {
	if err := o.openRepositories(ctx, m.Config); err != nil {
		return err
	}
	recipes := commitbuilder.NewRecipeIndex(o.log, o.blobs, o.id)
	for _, repo := range m.Repos {
		builder := o.repos[repo.Repo].builder
		builder.EnableRebuilds(recipes)
		if err := builder.EnsureCommit(ctx, repo.Head); err != nil {
			return err
		}
	}
	for _, task := range m.Tasks {
		if task.Change == nil || task.State.IsTerminal() {
			continue
		}
		if err := o.repos[task.Repo.Repo].builder.EnsureChange(ctx, task.Change); err != nil {
			return err
		}
	}
	return nil
}
