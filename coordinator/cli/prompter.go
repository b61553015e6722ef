package cli

import (
	"context"
	"slices"

	"github.com/muster/muster/coordinator/mission"
)

// prompter prompts the user for a mission's pending actions, one at a time, while the other tasks continue.
type prompter struct {
	target *missionTarget
	view   *progressView
	// current is the open prompt, or nil.
	current *prompt
	// resolved has an entry for each action that was prompted for. It is true if a request has resolved the action.
	resolved map[mission.PendingAction]bool
}

func newPrompter(target *missionTarget, view *progressView) *prompter {
	return &prompter{target: target, view: view, resolved: map[mission.PendingAction]bool{}}
}

// updatePrompts collects the result of the open prompt and starts the next one. It implements session.View.PromptUser.
func (p *prompter) updatePrompts(ctx context.Context, m *mission.Mission) (busy bool) {
	if p.current == nil && m.CountTasks(mission.TaskWaiting) == 0 && m.State != mission.StateWaiting {
		return false
	}
	if p.current != nil && !p.collectResult(m) {
		return true
	}
	actions := m.ListPendingActions()
	awaitsLog := slices.ContainsFunc(actions, func(action mission.PendingAction) bool { return p.resolved[action] })
	index := slices.IndexFunc(actions, func(action mission.PendingAction) bool { return p.needsPrompt(m, action, awaitsLog) })
	if index < 0 || !isInteractive(p.view.out) {
		p.view.resumeOutput()
		return awaitsLog
	}
	action := actions[index]
	if action.Kind == mission.ActionRaiseBudget { // one prompt covers all tasks that wait for the same budget
		for _, other := range actions {
			if other.Text == action.Text {
				p.resolved[other] = false
			}
		}
	}
	p.view.suspendOutput()
	p.current = startPrompt(ctx, p.target, p.view.out, m, action)
	return true
}

// collectResult reports whether the open prompt has finished. It cancels a prompt whose action is no longer pending in m.
func (p *prompter) collectResult(m *mission.Mission) (finished bool) {
	action := p.current.action
	if !slices.Contains(m.ListPendingActions(), action) {
		p.current.cancel()
	}
	select {
	case resolved := <-p.current.result:
		p.resolved[action] = resolved
		p.current = nil
		return true
	default:
		return false
	}
}

// needsPrompt reports whether to prompt for action now. awaitsLog is true if m does not reflect an earlier reply yet.
func (p *prompter) needsPrompt(m *mission.Mission, action mission.PendingAction, awaitsLog bool) bool {
	_, wasPrompted := p.resolved[action]
	switch {
	case wasPrompted, action.Kind == mission.ActionRepair, action.Kind == mission.ActionRetry:
		return false
	case action.Kind == mission.ActionRaiseBudget: // only when nothing else can make progress
		return !awaitsLog && m.State == mission.StateWaiting
	}
	return true
}

// cancelPrompt cancels the open prompt, if there is one, and waits until it has stopped reading.
func (p *prompter) cancelPrompt() {
	if p.current != nil {
		p.current.cancel()
		<-p.current.result
	}
}
