package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
	"github.com/muster/muster/shared/toolloop"
)

const finishDescription = "End your work on the task, and report its outcome. Call it in the same reply as your last edits, after them. " +
	"Report partial or blocked rather than leave a placeholder: your edits are kept, and someone else decides how to go on."

// finishAcknowledgement is the result of a valid finish call. The model reads it only if the work continues.
const finishAcknowledgement = "The outcome is recorded. If another call in that reply failed, correct it and call finish again."

type finishInput struct {
	Status  job.FinishStatus `json:"status" jsonschema:"done if the whole task is done, or needed no change; partial if only some of it is; blocked if you cannot do it"`
	Summary string           `json:"summary" jsonschema:"Two or three sentences: all that you changed in this task, or what is missing and why"`
}

// newFinishTool returns a tool that records the agent's conclusion, and then calls onFinish.
func (attempt *AttemptInput) newFinishTool(onFinish func()) toolloop.Tool {
	tool := toolloop.NewTool(spec.FinishTool, finishDescription, func(_ context.Context, in finishInput) (string, error) {
		status := job.FinishStatus(strings.ToLower(strings.TrimSpace(string(in.Status))))
		if status != job.FinishDone && !status.IsIncomplete() {
			return "", fmt.Errorf("status is %.40q, expected done, partial or blocked", in.Status)
		}
		if status.IsIncomplete() && strings.TrimSpace(in.Summary) == "" {
			return "", errors.New("summary is empty, expected what is missing and why")
		}
		attempt.MessageState.mu.Lock()
		defer attempt.MessageState.mu.Unlock()
		attempt.MessageState.state.Conclusion = job.Conclusion{Status: status, Summary: in.Summary}
		onFinish()
		return finishAcknowledgement, nil
	})
	tool.EndsLoop = true
	return tool
}

// recordFinalReply records that the agent stopped with a plain reply. That replaces the summary of an earlier finish
// call and its status done, but only another finish call replaces partial or blocked.
func (attempt *AttemptInput) recordFinalReply(text string) {
	attempt.MessageState.mu.Lock()
	defer attempt.MessageState.mu.Unlock()
	conclusion := &attempt.MessageState.state.Conclusion
	if !conclusion.Status.IsIncomplete() {
		*conclusion = job.Conclusion{Summary: cmp.Or(strings.TrimSpace(text), conclusion.Summary)}
	}
}

// GetConclusion returns what the agent last reported, with secrets redacted.
func (attempt *AttemptInput) GetConclusion() job.Conclusion {
	attempt.MessageState.mu.Lock()
	defer attempt.MessageState.mu.Unlock()
	conclusion := attempt.MessageState.state.Conclusion
	conclusion.Summary = attempt.redactText(conclusion.Summary)
	return conclusion
}

// checkComplete returns the failure of an agent that has reported its work as partial or blocked.
func (attempt *AttemptInput) checkComplete() error {
	if conclusion := attempt.GetConclusion(); conclusion.Status.IsIncomplete() {
		return conclusion.NewIncompleteFailure()
	}
	return nil
}

// checkRefusal returns the failure of an agent that has stopped with a plain reply and no edits.
func (attempt *AttemptInput) checkRefusal(ctx context.Context) error {
	conclusion := attempt.GetConclusion()
	if conclusion.Status != "" || attempt.HasEdits == nil {
		return nil
	}
	hasEdits, err := attempt.HasEdits(ctx)
	if err != nil || hasEdits {
		return err
	}
	return conclusion.NewNoChangeFailure()
}
