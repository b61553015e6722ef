package agent

import (
	"context"
	"sync"
	"time"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/model"
	"github.com/muster/muster/shared/toolloop"
)

const (
	// idleTimeout is longer than an agent's timeout for one command.
	idleTimeout = 15 * time.Minute
	// maxRepeats counts single tool calls, whereas the built-in agent counts turns, which may have several.
	maxRepeats = 12
)

// sessionMonitor observes an external agent's events and model calls. It stops an agent that is idle, repeats its tool
// calls or bypasses the gateway. It is also the model.Account that the gateway charges.
type sessionMonitor struct {
	session *externalSession
	metered bool

	mu sync.Mutex
	providerStatus
	turn             turnStatus
	lastActivityTime time.Time
	// isWaiting is true while a call waits for a provider, and pendingReservationCount counts the calls that wait for
	// budget.
	isWaiting               bool
	pendingReservationCount int
	// delayedReplyCount counts the replies that wait for a permit.
	delayedReplyCount int
	usedGateway       bool
	openToolCalls     map[string]model.ToolCall
	repeatDetector    toolloop.RepeatDetector
}

// interruptedReplyReason is the providerError after a reply without usage. An interrupted reply is indistinguishable
// from that of a server which reports no usage.
const interruptedReplyReason = "the model's reply was interrupted"

type providerStatus struct {
	inFlightCount int
	// hasReplied is true if a reply has been billed since the last prompt.
	hasReplied bool
	// providerError describes the latest provider error since the last complete reply. restartCount counts the
	// program's restarts since then.
	providerError string
	restartCount  int
}

func newSessionMonitor(s *externalSession, metered bool) *sessionMonitor {
	return &sessionMonitor{session: s, metered: metered, openToolCalls: map[string]model.ToolCall{}}
}

// updateState calls change with the mutex held. Every update resets the idle timeout.
func (m *sessionMonitor) updateState(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.lastActivityTime = time.Now()
	change()
}

func (m *sessionMonitor) recordActivity() { m.updateState(func() {}) }

func (m *sessionMonitor) recordRestart() { m.updateState(func() { m.restartCount++ }) }

func (m *sessionMonitor) getStatus() providerStatus {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.providerStatus
}

// startIdleTimer begins a turn, and enforces idleTimeout until stop is called.
func (m *sessionMonitor) startIdleTimer() (stop func()) {
	m.updateState(func() {
		m.turn = turnStatus{}
		clear(m.openToolCalls)
		m.hasReplied = false
		m.providerError = ""
	})
	return startPeriodic(m.session.ctx, time.Minute, func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		if !m.isWaiting && m.pendingReservationCount+m.inFlightCount+m.delayedReplyCount == 0 && time.Since(m.lastActivityTime) >= idleTimeout {
			m.session.stop(job.Failf(job.CauseTaskFailed, "%s produced no output within the %.0fm idle timeout", m.session.name, idleTimeout.Minutes()))
		}
	})
}

func (m *sessionMonitor) Reserve(ctx context.Context, call job.ModelCall) (int64, error) {
	m.updateState(func() {
		m.pendingReservationCount++
		m.turn.resultCount = 0
		m.turn.hasFailedResult = false
	})
	granted, err := m.session.Account.Reserve(ctx, call)
	m.updateState(func() {
		m.pendingReservationCount--
		if err == nil {
			m.inFlightCount++
			m.usedGateway = true
		}
	})
	return granted, err
}

// LockPrefix implements model.PrefixLocker.
func (m *sessionMonitor) LockPrefix(ctx context.Context, key string) (unlock func(isCached bool)) {
	return model.LockPrefix(ctx, m.session.Account, key)
}

func (m *sessionMonitor) Settle(ctx context.Context, usage job.Usage) error {
	defer m.updateState(func() {
		m.inFlightCount--
		switch {
		case usage.Unknown:
			m.hasReplied = true
			m.providerError = interruptedReplyReason
		case usage.Cost.Tokens > 0:
			m.hasReplied = true
			m.providerError = ""
			m.restartCount = 0
		}
	})
	return m.session.Account.Settle(ctx, usage)
}

func (m *sessionMonitor) SetWaitReason(reason string, until time.Time) {
	m.updateState(func() {
		m.isWaiting = reason != ""
		if m.isWaiting {
			m.providerError = reason
			m.usedGateway = true
		}
	})
	m.session.Account.SetWaitReason(reason, until)
}

// checkMetered is called after the agent has produced output. If it has made no call through the gateway by then, it
// reaches a model in another way.
func (m *sessionMonitor) checkMetered() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.usedGateway || !m.metered {
		return nil
	}
	return job.Failf(job.CauseFatal, "%s replied without a model call through the gateway, so no budget can limit it: "+
		"have it use ANTHROPIC_BASE_URL or OPENAI_BASE_URL, or, for an ACP agent, set unmetered: true in the mission", m.session.name)
}

// recordToolCall records the start of a tool call.
func (m *sessionMonitor) recordToolCall(id, name, input string) {
	if err := m.checkMetered(); err != nil {
		m.session.stop(err)
	}
	m.session.logEntry("call "+name, input)
	m.updateState(func() {
		m.openToolCalls[id] = model.ToolCall{Name: name, Input: input}
		m.turn.replyText = ""
	})
}

// recordToolResult records the result of a tool call, and stops an agent that exceeds maxRepeats.
func (m *sessionMonitor) recordToolResult(id, output string, failed bool) {
	label := "result"
	if failed {
		label = "error"
	}
	m.session.logEntry(label, output)
	m.updateState(func() {
		call := m.openToolCalls[id]
		delete(m.openToolCalls, id)
		m.turn.resultCount++
		m.turn.hasFailedResult = m.turn.hasFailedResult || failed
		if m.repeatDetector.RecordTurn([]model.ToolCall{call}, []model.ToolResult{{Text: output}}) >= maxRepeats {
			m.session.stop(toolloop.NewRepeatFailure(call.Name))
		}
	})
}
