package mission

import (
	"time"

	"github.com/muster/muster/coordinator/mission/budget"
	"github.com/muster/muster/coordinator/mission/scheduler"
)

// jobController offers jobs, starts them when they are claimed, and acts on their results and timeouts.
type jobController struct {
	mission    *Mission
	writer     *eventWriter
	dispatcher *dispatcher
	scheduler  *scheduler.Scheduler
	tracker    *jobTracker
	gates      *gateSelector
	lifecycle  *lifecycle
	queues     *queueDriver
	lastTickAt time.Time
	// preparation is set from PrepareClaim until NextMerge returns nil.
	preparation *preparation
}

// offerTasks offers ready tasks, unless the mission may start none. Once the mission's budget is exhausted,
// a task that needs a model waits for more budget instead.
func (c *jobController) offerTasks() {
	m := c.mission
	c.dispatcher.applyBaseChecks()
	if m.State != StateRunning && m.State != StateWaiting || m.IsRollingBack() || m.Interrupted || m.IsBacklogged() {
		return
	}
	for _, id := range c.scheduler.OfferTasks(c.writer.now, scheduler.ComputeWindow(len(m.Jobs)), m.Budget.IsExhausted || m.IsWaitingForDailyBudget()) {
		if !m.Budget.IsExhausted {
			continue // the task stays ready, and SetDailyWait schedules it again
		}
		failure := newBudgetFailure(budget.RootID)
		c.lifecycle.transitionTask(m.tasksByID[id], TaskStateChanged{State: TaskWaiting, Reason: ReasonBudget, Failure: failure})
	}
}

// offerGateRuns opens as many gate offers as there are gate runs worth a slot. While one is still open, more would find
// no slot sooner, so the runs are not planned again.
func (c *jobController) offerGateRuns() {
	if c.scheduler.GateOfferCount() == 0 {
		c.scheduler.OfferGateRuns(c.writer.now, len(c.gates.selectRuns(scheduler.ComputeWindow(len(c.mission.Jobs)))))
	}
}

// RepublishOffers publishes every open offer again, for use when the work queue has lost its messages.
func (sm *StateMachine) RepublishOffers(now time.Time) {
	sm.writer.now = now
	sm.dispatcher.scheduler.RepublishOffers(now, 0)
}
