package planning

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/model"
	"github.com/muster/muster/shared/spec"
	"github.com/muster/muster/shared/spec/loader"
	"github.com/muster/muster/shared/toolloop"
	"github.com/muster/muster/shared/truncate"
)

// EmitToolName is the name of the tool that adds a task.
const EmitToolName = "emit_task"

// Reminder is the prompt for a planner that stops right after one of its tasks was rejected.
const Reminder = "A task that you last emitted was refused, so it is not in the plan. " +
	"Correct it and emit it again, or call finish if the plan does not need it."

const (
	emitDescription     = "Add one task to the plan. It may start at once. To change it, withdraw it and emit another."
	withdrawDescription = "Take a task out of the plan, together with the tasks that depend on it: one that has not started, " +
		"that did not land, or that you emitted yourself and that has not landed yet."
	finishDescription = "End the plan. Call it in the same reply as the last tasks, after them."
)

// Toolset has the tools of one planner, other than those that read files. It is safe for concurrent use.
type Toolset struct {
	input Input

	mu                  sync.Mutex
	conclusion          job.Conclusion
	wasLastTaskRejected bool
}

// NewToolset returns the tools for input.
func NewToolset(input Input) *Toolset { return &Toolset{input: input} }

// ListTools returns the tools in a fixed order.
func (s *Toolset) ListTools() []toolloop.Tool {
	finishTool := toolloop.NewTool(spec.FinishTool, finishDescription, s.finishPlan)
	finishTool.EndsLoop = true
	return append(newHistoryTools(s.input.CommitLog),
		toolloop.Tool{Tool: model.Tool{Name: EmitToolName, Description: emitDescription, Schema: loader.EmittedSchema()}, Run: s.emitTask},
		toolloop.NewTool("withdraw_task", withdrawDescription, s.withdrawTask),
		finishTool,
	)
}

// WasLastTaskRejected reports whether the coordinator refused the task of the latest emit_task call.
func (s *Toolset) WasLastTaskRejected() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.wasLastTaskRejected
}

// GetConclusion returns the arguments of the latest finish call. finalReply is the summary if there was none.
func (s *Toolset) GetConclusion(finalReply string) job.Conclusion {
	s.mu.Lock()
	defer s.mu.Unlock()
	return job.Conclusion{Status: s.conclusion.Status, Summary: cmp.Or(s.conclusion.Summary, finalReply)}
}

func (s *Toolset) emitTask(ctx context.Context, arguments json.RawMessage) (string, error) {
	note, err := s.input.Coordinator.EmitTask(ctx, arguments)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.wasLastTaskRejected = err != nil
	return note, convertCoordinatorError(err)
}

type withdrawInput struct {
	TaskID string `json:"task_id"`
	Reason string `json:"reason,omitempty" jsonschema:"One line for the user"`
}

func (s *Toolset) withdrawTask(ctx context.Context, in withdrawInput) (string, error) {
	note, err := s.input.Coordinator.WithdrawTask(ctx, in.TaskID, in.Reason)
	return note, convertCoordinatorError(err)
}

// convertCoordinatorError returns a refusal to the model. Any other error aborts planning.
func convertCoordinatorError(err error) error {
	if err == nil {
		return nil
	}
	if failure := job.AsFailure(err); failure.Cause == job.CauseTaskFailed {
		return errors.New(strings.TrimSpace(failure.Reason + "\n" + failure.Detail))
	}
	return toolloop.Abort(err)
}

type finishInput struct {
	Status      job.FinishStatus `json:"status" jsonschema:"done if the plan covers all that you were asked to plan; partial if only some of it; blocked if none"`
	Summary     string           `json:"summary" jsonschema:"A few lines for the user: the approach, and what is left out and why"`
	Assumptions []string         `json:"assumptions,omitempty" jsonschema:"Each open point that you settled yourself, and how"`
}

func (s *Toolset) finishPlan(_ context.Context, in finishInput) (string, error) {
	status := job.FinishStatus(strings.ToLower(strings.TrimSpace(string(in.Status))))
	if status != job.FinishDone && !status.IsIncomplete() {
		return "", fmt.Errorf("status is %.40q, expected done, partial or blocked", in.Status)
	}
	assumptions := ""
	if len(in.Assumptions) > 0 {
		assumptions = truncate.Middle(s.input.redactText("\n\nAssumptions:\n- "+strings.Join(in.Assumptions, "\n- ")), job.MaxSummaryBytes/2)
	}
	summary := truncate.Middle(s.input.redactText(strings.TrimSpace(in.Summary)), job.MaxSummaryBytes-len(assumptions))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.conclusion = job.Conclusion{Status: status, Summary: strings.TrimSpace(summary + assumptions)}
	return "The plan is recorded. If another call in that reply failed, correct it and call finish again.", nil
}
