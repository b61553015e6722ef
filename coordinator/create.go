package coordinator

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
)

// createMission stores the first events of a submitted mission, and becomes its owner.
func (c *Coordinator) createMission(ctx context.Context, s Submission) error {
	if _, _, err := c.log.GetLogEnd(ctx, s.Config.ID); !errors.Is(err, bus.ErrNotFound) {
		return err // nil if the request is a duplicate
	}
	for _, target := range s.Config.Targets() {
		target.Settings = target.Settings.WithDefaults()
	}
	machine, err := mission.Create(time.Now(), s.Config, s.Planners, s.Tasks, c.bus.Pool)
	if err != nil {
		return err
	}
	machine.SetDeadline(time.Now(), s.Deadline, "")
	for _, task := range slices.Sorted(maps.Keys(s.Patches)) {
		if err := machine.AttachPatch(task, s.Patches[task]); err != nil {
			return err
		}
	}
	if err := c.reserveBranches(ctx, &s.Config); err != nil {
		return err
	}
	o := c.newOwner(s.Config.ID)
	err = o.openRepositories(ctx, s.Config)
	repaired := o.repairMirrors(ctx, "", err)
	if repaired {
		err = o.openRepositories(ctx, s.Config)
	}
	if err != nil {
		return err
	}
	return o.startWithRepair(machine)
}
