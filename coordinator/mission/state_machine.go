package mission

import (
	"time"

	"github.com/muster/muster/coordinator/mission/scheduler"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// StateMachine decides what happens next in a mission. Each exported method with a time parameter is one input.
// After each input, the caller answers NextMerge until it returns nil. A StateMachine is not safe for
// concurrent use.
type StateMachine struct {
	*Mission

	writer     *eventWriter
	dispatcher *dispatcher
	tracker    *jobTracker
	gates      *gateSelector
	lifecycle  *lifecycle
	queues     *queueDriver
	graph      *graphEditor
	controller *jobController

	// eventlessResults holds the result of each request that was refused or changed nothing. See HandleOnce.
	eventlessResults map[string]error
}

// Output is what a series of inputs produced. Events must be stored before the rest is acted on.
type Output struct {
	Events []Event
	Offers []job.Offer
	// StoppedJobs lists the jobs that their workers must stop.
	StoppedJobs []job.ID
}

func newStateMachine(m *Mission, now time.Time) *StateMachine {
	index := newTaskIndex()
	writer := &eventWriter{mission: m, now: now}
	sm := &StateMachine{Mission: m, writer: writer, eventlessResults: map[string]error{}}
	sm.dispatcher = &dispatcher{mission: m, writer: writer, scheduler: scheduler.New(), hasWithheldTasks: map[*Repo]bool{}}
	sm.tracker = newJobTracker(m, writer)
	sm.gates = newGateSelector(m, writer, sm.dispatcher.scheduler, sm.tracker)
	sm.lifecycle = &lifecycle{mission: m, writer: writer, index: index, dispatcher: sm.dispatcher, tracker: sm.tracker, gates: sm.gates}
	sm.queues = &queueDriver{mission: m, writer: writer, index: index, tracker: sm.tracker, gates: sm.gates, lifecycle: sm.lifecycle}
	sm.graph = &graphEditor{mission: m, writer: writer, index: index, dispatcher: sm.dispatcher, lifecycle: sm.lifecycle}
	sm.controller = &jobController{
		mission: m, writer: writer, dispatcher: sm.dispatcher, scheduler: sm.dispatcher.scheduler, tracker: sm.tracker,
		gates: sm.gates, lifecycle: sm.lifecycle, queues: sm.queues, lastTickAt: now,
	}
	return sm
}

// Create starts a mission, with a planner for each focus in each repository.
func Create(now time.Time, config Config, focuses []string, tasks []spec.Task, pool string) (*StateMachine, error) {
	var planners []spec.Task
	for _, target := range config.Targets() {
		for _, focus := range focuses {
			planner := newPlannerSpec(focus, target.Name)
			planner.ID = formatPlannerID(len(planners) + 1)
			planners = append(planners, planner)
		}
	}
	config.DefaultBudget = spec.Budget{USD: spec.DefaultDollars, Tokens: DefaultTokens}
	sm := newStateMachine(&Mission{}, now)
	sm.writer.emitEvent(Event{Payload: &Created{Config: &config, User: config.By}})
	sm.writer.emitEvent(Event{Payload: &OwnerChanged{Pool: pool}})
	if err := sm.graph.validateNewTasks(planners, tasks); err != nil {
		return nil, err
	}
	sm.graph.addPlanners(planners)
	sm.graph.addTasks(tasks, "")
	return sm, nil
}

// Adopt takes over a mission that was restored from its log or a snapshot, and offers its jobs to the workers of
// pool. It ends the jobs that run in another pool, since they cannot reach this owner.
func Adopt(now time.Time, m *Mission, pool string) *StateMachine {
	sm := newStateMachine(m, now)
	// Adopting a quiescent mission writes nothing to its log until an input produces an event.
	sm.writer.unrecordedPool = pool
	if !m.IsQuiescent() {
		sm.writer.recordOwner()
	}
	sm.dispatcher.resetRanking()
	sm.gates.collectLandedTests()
	for _, t := range m.Tasks {
		if !t.State.IsTerminal() {
			sm.lifecycle.updateIndexes(t, TaskPending)
			sm.graph.updateAwaitingCreator(t)
		}
	}
	for _, j := range m.listJobs() {
		sm.tracker.trackJob(j)
	}
	if m.quarantined {
		sm.lifecycle.abortMission(StateFailed, m.Failure, "")
	}
	for _, j := range m.listJobs() {
		if j.pool != pool && m.Jobs[j.ID] != nil {
			sm.controller.abandonJob(j, job.Failf(job.CauseInterrupted, "the process that ran it ended"))
		}
	}
	return sm
}

// Flush makes the decisions that follow from the inputs so far, and returns all that they produced since the last call.
func (sm *StateMachine) Flush() Output {
	sm.lifecycle.enforceDeadline()
	sm.controller.offerTasks()
	sm.graph.startNextRoundIfDue()
	if sm.IsPlanning() {
		sm.controller.offerTasks()
	}
	sm.controller.offerGateRuns()
	sm.controller.offerReviews()
	sm.lifecycle.reconcileMission()
	return Output{Events: sm.writer.takeEvents(), Offers: sm.dispatcher.takeOffers(), StoppedJobs: sm.tracker.takeStoppedJobs()}
}
