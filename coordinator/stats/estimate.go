package stats

import (
	"cmp"
	"math"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/shared/dag"
	"github.com/muster/muster/shared/job"
)

// EstimateRemaining predicts each unfinished task from the mean of the successful tasks in its category, retries
// included: those of m, or else those in h. It returns nil while planners may add tasks, or if a task has no samples.
//
// The duration is the larger of the critical path and the total work divided by the peak job count, plus one gate run.
// It is at least the time that the merge queues need for the changes that they hold.
func EstimateRemaining(m *mission.Mission, h *History, now time.Time) *status.Remaining {
	if m.State.IsTerminal() || m.IsPlanning() || m.IsIdle() && m.CountTasks(mission.TaskWaiting) == 0 {
		return nil
	}
	f := forecast{mission: m, history: h, now: now, succeeded: map[categoryKey]Totals{}}
	for _, t := range m.Tasks {
		if hasSucceeded(t) && t.AttemptCount > 0 {
			key := getCategory(t)
			f.succeeded[key] = f.succeeded[key].add(Totals{Tasks: 1, Time: t.TotalJobDuration, Cost: m.Budget.GetAccount(t.ID()).Used.Add(t.Review.Cost)})
		}
	}
	longest := dag.NewLongestPaths(listBlockingDependencies, f.addRemainingWork).GetMaxLength(m.Tasks)
	if f.lacksSamples {
		return nil
	}
	total := max(longest, f.totalWork/time.Duration(max(1, m.PeakJobCount))) + m.LastGateDuration
	total = max(total, m.EstimateQueueTime())
	return &status.Remaining{Seconds: math.Max(1, math.Round(total.Seconds())), Tokens: f.cost.Tokens, USD: f.cost.Money.USD()}
}

// forecast accumulates the predictions for the unfinished tasks of a mission.
type forecast struct {
	mission   *mission.Mission
	history   *History
	now       time.Time
	succeeded map[categoryKey]Totals

	totalWork    time.Duration
	cost         job.Cost
	lacksSamples bool
}

// listBlockingDependencies returns nil for a task that has ended, because no path continues through it.
func listBlockingDependencies(t *mission.Task) []*mission.Task {
	if t.State.IsTerminal() {
		return nil
	}
	return t.Deps
}

// addRemainingWork adds t to the totals if it still needs an attempt, and returns the estimated duration of that.
func (f *forecast) addRemainingWork(t *mission.Task) time.Duration {
	if t.State.IsTerminal() || t.Change != nil || t.State == mission.TaskAwaitingBase {
		return 0
	}
	return f.addTask(t)
}

func (f *forecast) addTask(t *mission.Task) time.Duration {
	key := getCategory(t)
	similar := cmp.Or(sumSimilarTasks(f.succeeded, key), sumSimilarTasks(f.history.succeeded, key))
	if similar.Tasks == 0 {
		f.lacksSamples = true
		return 0
	}
	sampleCount := int64(similar.Tasks)
	duration, seen := f.history.getPreviousDuration(t)
	if !seen {
		duration = similar.Time / time.Duration(sampleCount)
	}
	cost := job.Cost{Tokens: similar.Cost.Tokens / sampleCount, Money: similar.Cost.Money / job.Nanodollars(sampleCount)}
	if t.Job != nil {
		duration = max(0, duration-f.now.Sub(t.Job.StartedAt))
		cost = cost.Sub(f.mission.Budget.GetAccount(t.ID()).Used)
	}
	f.totalWork += duration
	f.cost = f.cost.Add(job.Cost{Tokens: max(0, cost.Tokens), Money: max(0, cost.Money)})
	return duration
}
