package client

import (
	"context"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/stats"
	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/workerinfo"
)

// GetStatus returns the status of m, with the availability of its coordinator and workers, and an estimate of
// the remaining time and cost.
func (c *Client) GetStatus(ctx context.Context, m *mission.Mission) status.Mission {
	current := c.describeWithFleet(ctx, m)
	current.DailyBudget, _ = c.GetDailyBudget(ctx) // muster budget reports the error
	if !m.State.IsTerminal() {
		history, _ := stats.LoadHistory(ctx, c.bus, &m.Config) // without it, the mission's own tasks are the samples
		current.Remaining = stats.EstimateRemaining(m, history, time.Now())
	}
	return current
}

func (c *Client) describeWithFleet(ctx context.Context, m *mission.Mission) status.Mission {
	if m.IsQuiescent() || m.Interrupted {
		return status.Describe(m)
	}
	pingResults := map[job.WorkerClass]bool{}
	current := status.DescribeWithWorkers(m, func(class job.WorkerClass) bool {
		if _, cached := pingResults[class]; !cached {
			pingResults[class] = c.bus.Ping(ctx, bus.WorkerClassAddress(m.Pool, class))
		}
		return pingResults[class]
	})
	if wait := c.describeFleetWait(ctx, m); wait != "" {
		current.WaitingFor = wait
	}
	return current
}

// describeFleetWait names the missing coordinator or the full disk that blocks all of m, or returns "".
func (c *Client) describeFleetWait(ctx context.Context, m *mission.Mission) string {
	if !c.bus.Ping(ctx, bus.OwnerAddress(m.ID)) {
		if c.bus.Pool == bus.FleetPool {
			return "a coordinator: none is running"
		}
		return status.DescribeResumeWait(m.ID)
	}
	if blocker := c.bus.GetWriteBlocker(); blocker != nil {
		return blocker.Error()
	}
	// In a fleet with several workers, one full disk does not block the mission.
	if len(m.Jobs) > 0 || m.Pool == bus.FleetPool && !c.bus.IsEmbedded() {
		return ""
	}
	if fault := workerinfo.FindFault(ctx, c.bus, m.Pool, job.CommandClass); fault != "" {
		return "its worker, because " + fault
	}
	return ""
}

// GetOwnership reports whether a process runs a mission. isStandalone is true if no hub or fleet would take it over.
func (c *Client) GetOwnership(ctx context.Context, summary mission.Summary, isStandalone bool) status.Ownership {
	resume := status.Ownership{RequiredCommand: "muster resume " + summary.ID}
	switch {
	case summary.Interrupted:
		return resume
	case summary.IsQuiescent || c.bus.Ping(ctx, bus.OwnerAddress(summary.ID)):
		return status.Ownership{IsQuiescent: summary.IsQuiescent}
	case isStandalone:
		return resume
	}
	return status.Ownership{RequiredCommand: "muster coordinator"}
}
