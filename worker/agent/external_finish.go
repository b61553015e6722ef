package agent

import (
	"context"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// An external program treats finish as any other tool, and sends its result to the model. The gateway sees that request
// first, and ends the program's turn instead of paying for it.

// finishState is the state of an external agent's finish call in the current turn.
type finishState int

const (
	finishNotCalled finishState = iota
	finishCalled
	// finishAccepted means that no other call of the same reply failed, and that Muster is ending the turn.
	finishAccepted
)

// acceptFinish reports whether request delivers the result of a finish call that ends the turn. If another call of that
// reply is not known to have succeeded, the finish call is void and the model must see the results.
func (s *externalSession) acceptFinish(ctx context.Context, request []byte) bool {
	if s.monitor.getTurn().finishState != finishCalled {
		return false
	}
	results := listLastResults(request)
	if !slices.ContainsFunc(results, func(result gjson.Result) bool { return strings.Contains(result.Raw, finishAcknowledgement) }) {
		return false // a request of another conversation, such as one for a title
	}
	// The program's events may arrive after its request. A tool call that stays open is that of a subagent's parent.
	isReported := func() bool {
		turn := s.monitor.getTurn()
		return turn.openCallCount == 0 && (len(results) == 1 || turn.resultCount >= len(results))
	}
	waitUntil(ctx, isReported)
	hasFailure := s.monitor.getTurn().hasFailedResult ||
		slices.ContainsFunc(results, func(result gjson.Result) bool { return result.Get("is_error").Bool() })
	if hasFailure || !isReported() {
		s.monitor.setFinishState(finishNotCalled)
		return false
	}
	s.monitor.setFinishState(finishAccepted)
	return true
}

// listLastResults returns the tool results that follow the model's last reply in request, in any provider's format.
func listLastResults(request []byte) (results []gjson.Result) {
	forEachMessage(request, func(message gjson.Result) {
		switch {
		case isModelMessage(message):
			results = nil
		case message.Get("tool_call_id").Exists() || message.Get("call_id").Exists():
			results = append(results, message)
		default:
			results = append(results, message.Get(`content.#(type=="tool_result")#`).Array()...)
		}
	})
	return results
}

// turnStatus is what an external agent has done since its last prompt.
type turnStatus struct {
	finishState finishState
	// replyText is the model's last text, unless a tool call has followed it.
	replyText string
	// resultCount and hasFailedResult describe the tool results since the last model call started.
	resultCount     int
	hasFailedResult bool
	openCallCount   int
}

func (m *sessionMonitor) getTurn() turnStatus {
	m.mu.Lock()
	defer m.mu.Unlock()
	turn := m.turn
	turn.openCallCount = len(m.openToolCalls)
	return turn
}

func (m *sessionMonitor) setFinishState(state finishState) {
	m.updateState(func() { m.turn.finishState = state })
}

// recordReplyText records text that the model wrote.
func (m *sessionMonitor) recordReplyText(text string) {
	m.session.logEntry("model", text)
	m.updateState(func() { m.turn.replyText = text })
}

// concludeTurn is called when the program has completed a turn.
func (s *externalSession) concludeTurn() {
	if turn := s.monitor.getTurn(); turn.finishState == finishNotCalled {
		s.recordFinalReply(turn.replyText)
	}
}
