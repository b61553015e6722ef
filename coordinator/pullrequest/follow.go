package pullrequest

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/shared/retry"
	"github.com/muster/muster/shared/spec"
)

// MissionRunner runs the tasks that feedback adds. *session.Runner implements it.
type MissionRunner interface {
	// Client returns the current client, which RunMission may replace.
	Client() *client.Client
	// RunMission runs the remaining work of m, and returns the mission when it is quiescent.
	RunMission(ctx context.Context, m *mission.Mission, checkouts client.Checkouts) (*mission.Mission, error)
	// CheckAgent returns an error if tasks with these settings could not run.
	CheckAgent(settings spec.Settings) error
}

var (
	// ErrMissionBlocked ends Follow if the mission's state allows no further feedback tasks.
	ErrMissionBlocked = errors.New("the mission cannot accept feedback tasks")
	// ErrRoundLimit ends Follow if there is new feedback after Options.Rounds rounds.
	ErrRoundLimit = errors.New("the limit of feedback rounds is reached")
)

// followLoop is the state of Follow. Each iteration starts from the log, so a restart needs no other state.
type followLoop struct {
	publisher *Publisher
	runner    MissionRunner
	checkouts client.Checkouts
	mission   *mission.Mission
	// publishedSeq is the mission's Seq when the pull requests were last updated.
	publishedSeq int64
}

// Follow repeatedly runs m, publishes its result and adds tasks for new feedback, until no pull request is open.
// It returns the last state of the mission, also with an error.
func Follow(ctx context.Context, publisher *Publisher, runner MissionRunner, m *mission.Mission, checkouts client.Checkouts) (*mission.Mission, error) {
	loop := &followLoop{publisher: publisher, runner: runner, checkouts: checkouts, mission: m}
	for {
		addedTasks, err := retry.DoValue(ctx, publisher.newOutagePolicy(), func() (bool, error) { return loop.runIteration(ctx) })
		if err != nil || publisher.AllClosed() {
			return loop.mission, err
		}
		if addedTasks {
			continue
		}
		if err := retry.Sleep(ctx, publisher.getPollInterval()); err != nil {
			return loop.mission, err
		}
	}
}

// newOutagePolicy retries for maxOutage after the first *UnavailableError. Policy.Timeout would also count the time
// before that error, which can include a run of the mission.
func (publisher *Publisher) newOutagePolicy() retry.Policy {
	interval := publisher.getPollInterval()
	policy := retry.Policy{MaxDelay: max(interval, maxRetryDelay)}
	policy.Delay = min(2*interval, policy.MaxDelay)
	getOutageStart := sync.OnceValue(time.Now)
	nextDelay := policy.Delay
	policy.IsRetryable = func(err error) bool {
		outage, isOutage := errors.AsType[*UnavailableError](err)
		if !isOutage || time.Since(getOutageStart()) > maxOutage {
			return false
		}
		publisher.Logf("Trying again in %s, since %v", nextDelay, outage)
		nextDelay = min(2*nextDelay, policy.MaxDelay)
		return true
	}
	return policy
}

func (l *followLoop) runIteration(ctx context.Context) (addedTasks bool, err error) {
	hasRun, err := l.runRemainingWork(ctx)
	if err != nil {
		return false, err
	}
	if err := l.publishIfChanged(ctx); err != nil {
		return false, err
	}
	if !acceptsFeedback(l.mission, hasRun) {
		return false, ErrMissionBlocked
	}
	tasks, err := l.publisher.PollFeedback(ctx, l.mission)
	if err != nil || len(tasks) == 0 {
		return false, err
	}
	err = l.addFeedbackTasks(ctx, tasks)
	return err == nil, err
}

// acceptsFeedback reports whether tasks that are added to m could be published. hasRun is true if m has just run.
func acceptsFeedback(m *mission.Mission, hasRun bool) bool {
	switch {
	case !m.State.IsTerminal(), m.HasFatalFailure(), hasRun && m.WasAborted(), !client.HasResult(m):
		return false
	case m.Settings.Atomic: // after a failed task it publishes nothing more, so further tasks would waste the budget
		return m.State == mission.StateSucceeded
	}
	return true
}

// runRemainingWork reloads the mission, and runs it unless it has ended.
func (l *followLoop) runRemainingWork(ctx context.Context) (hasRun bool, err error) {
	m, err := l.runner.Client().LoadMission(ctx, l.mission.ID)
	if err != nil {
		return false, err
	}
	l.mission = m
	if m.State.IsTerminal() {
		return false, nil
	}
	m, err = l.runner.RunMission(ctx, m, l.checkouts)
	if !client.AreCommitsFetched(ctx, err) {
		return true, err
	}
	if err != nil {
		l.publisher.Logf("Note that %v.", err)
	}
	l.mission = m
	return true, nil
}

func (l *followLoop) publishIfChanged(ctx context.Context) error {
	m := l.mission
	if m.Seq == l.publishedSeq {
		return nil
	}
	if err := l.runner.Client().FetchAllRepos(ctx, m, l.checkouts); err != nil {
		return err
	}
	if err := l.publisher.Publish(ctx, m); err != nil {
		return err
	}
	for _, pull := range l.publisher.ListPullRequests() {
		l.publisher.Logf("Following %s.", pull.URL)
	}
	l.publishedSeq = m.Seq
	return nil
}

func (l *followLoop) addFeedbackTasks(ctx context.Context, tasks []spec.Task) error {
	m := l.mission
	roundCount, err := CountRounds(ctx, l.runner.Client(), m.ID)
	if err != nil {
		return err
	}
	if roundCount >= l.publisher.Rounds {
		l.publisher.Logf("There is more feedback, but the mission has had %s. Look at it, and allow another with muster pr %s --follow --rounds %d.",
			status.FormatCount(roundCount, "round"), m.ID, roundCount+1)
		return ErrRoundLimit
	}
	if err := l.runner.CheckAgent(m.Settings); err != nil {
		return err
	}
	l.publisher.Logf("Round %d of at most %d adds %s.", roundCount+1, l.publisher.Rounds, status.FormatCount(len(tasks), "task"))
	return l.runner.Client().AddTasks(ctx, client.AddTasksRequest{Mission: m, Checkouts: l.checkouts, Tasks: tasks, Reopen: true})
}
