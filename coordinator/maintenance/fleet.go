// Package maintenance implements the operator commands: the fleet overview, health checks, repair and garbage collection.
package maintenance

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/workerinfo"
)

// Fleet describes a fleet's workers and their load.
type Fleet struct {
	// Coordinator is true if a coordinator of the fleet pool replies. That of a command's private pool does not count.
	Coordinator bool              `json:"coordinator"`
	Workers     []workerinfo.Info `json:"workers"`
	Missions    int               `json:"active_missions"`
	Ready       int               `json:"ready_tasks"`
	Running     int               `json:"running_jobs"`
	// Demand is the number of workers' slots that the missions could use now.
	Demand int `json:"demand"`
	// Locks come from the event log. Leases is the number that Redis holds, or nil if Redis was not queried.
	Locks  []Lock `json:"locks"`
	Leases *int   `json:"redis_leases,omitempty"`
	bus.Usage
}

// Lock lists the files that a running attempt has locked.
type Lock struct {
	Mission string   `json:"mission_id"`
	Task    string   `json:"task_id"`
	Worker  string   `json:"worker"`
	Files   []string `json:"files"`
}

// LeaseCounter returns the number of live leases in the fleet's Redis. It is nil if no Redis URL is set.
type LeaseCounter func(context.Context) (int, error)

// GetFleet queries the workers, JetStream, the log and, unless countLeases is nil, Redis.
func GetFleet(ctx context.Context, b *bus.Bus, countLeases LeaseCounter) (Fleet, error) {
	f := Fleet{Locks: []Lock{}}
	var group errgroup.Group
	group.Go(func() (err error) {
		f.Workers, err = workerinfo.List(ctx, b)
		slices.SortFunc(f.Workers, func(a, b workerinfo.Info) int {
			return cmp.Or(cmp.Compare(a.Name, b.Name), slices.Compare(a.Classes, b.Classes))
		})
		return err
	})
	group.Go(func() (err error) {
		f.Coordinator = b.Pool == bus.FleetPool && b.Ping(ctx, b.CoordinatorAddress())
		f.Usage, err = b.GetUsage(ctx)
		return err
	})
	group.Go(func() error { return f.readMissions(ctx, client.New(b)) })
	if countLeases != nil {
		group.Go(func() error {
			n, err := countLeases(ctx)
			f.Leases = &n
			return err
		})
	}
	err := group.Wait()
	return f, err
}

func (f *Fleet) readMissions(ctx context.Context, c *client.Client) error {
	summaries, err := c.ListMissions(ctx)
	for _, s := range summaries {
		if s.IsQuiescent {
			continue
		}
		m, err := c.LoadMission(ctx, s.ID)
		if err != nil {
			return err
		}
		f.addMission(m)
	}
	return err
}

func (f *Fleet) addMission(m *mission.Mission) {
	f.Missions++
	f.Running += len(m.Jobs)
	attempts := 0
	gates := 0
	for _, j := range m.Jobs {
		if j.Kind == job.KindGate {
			gates++
		}
	}
	for _, t := range m.Tasks {
		switch {
		case t.IsPlanner:
		case t.State == mission.TaskReady && m.State != mission.StatePaused:
			f.Ready++
			attempts++
		case t.State == mission.TaskRunning:
			attempts++
			if files := m.ListLocks(t); len(files) > 0 {
				f.Locks = append(f.Locks, Lock{m.ID, t.ID(), t.Job.Worker, files})
			}
		}
	}
	// An active mission without jobs may be waiting for its first gate run.
	f.Demand += attempts + max(gates, 1)
}
