package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"time"

	"github.com/muster/muster/coordinator"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// The commands in this file need only the mission's id. In each request, RequestID is an optional idempotency key:
// the coordinator applies at most one request with the same key.

// PauseRequest is the argument of Pause.
type PauseRequest struct {
	MissionID string
	RequestID string
}

// Pause stops new attempts from starting. Running attempts finish and land.
func (c *Client) Pause(ctx context.Context, request PauseRequest) error {
	return c.sendCommand(ctx, request.MissionID, coordinator.Pause, coordinator.ControlRequest{ID: request.RequestID})
}

// CancelRequest is the argument of Cancel.
type CancelRequest struct {
	MissionID string
	RequestID string
}

// Cancel ends a mission. Landed tasks stay on its branch.
func (c *Client) Cancel(ctx context.Context, request CancelRequest) error {
	return c.sendCommand(ctx, request.MissionID, coordinator.Cancel, coordinator.ControlRequest{ID: request.RequestID})
}

// InterruptRequest is the argument of Interrupt.
type InterruptRequest struct {
	MissionID string
}

// Interrupt records that the command that ran a mission was stopped. No job is offered until Resume.
func (c *Client) Interrupt(ctx context.Context, request InterruptRequest) error {
	return c.sendCommand(ctx, request.MissionID, coordinator.Interrupt, coordinator.ControlRequest{})
}

// ApproveRequest is the argument of Approve.
type ApproveRequest struct {
	MissionID string
	RequestID string
	TaskID    string
	// Version is the PendingAction.Version that the user saw. The request is refused if it is no longer current.
	Version string
}

// Approve lets a change or a plan that awaits approval proceed.
func (c *Client) Approve(ctx context.Context, request ApproveRequest) error {
	body := coordinator.ControlRequest{ID: request.RequestID, Task: request.TaskID, Version: request.Version}
	return c.sendCommand(ctx, request.MissionID, coordinator.Approve, body)
}

// RejectRequest is the argument of Reject.
type RejectRequest struct {
	MissionID string
	RequestID string
	TaskID    string
	// Version is as in ApproveRequest.
	Version string
	// Reason is passed to the agent if the task is retried.
	Reason string
}

// Reject fails a task whose change or plan awaits approval, or withdraws one task of such a plan with its dependents.
func (c *Client) Reject(ctx context.Context, request RejectRequest) error {
	body := coordinator.ControlRequest{ID: request.RequestID, Task: request.TaskID, Version: request.Version, Text: request.Reason}
	return c.sendCommand(ctx, request.MissionID, coordinator.Reject, body)
}

// AnswerRequest is the argument of Answer.
type AnswerRequest struct {
	MissionID string
	RequestID string
	TaskID    string
	// Version is as in ApproveRequest.
	Version string
	Text    string
}

// Answer replies to the question of a task's agent.
func (c *Client) Answer(ctx context.Context, request AnswerRequest) error {
	body := coordinator.ControlRequest{ID: request.RequestID, Task: request.TaskID, Version: request.Version, Text: request.Text}
	return c.sendCommand(ctx, request.MissionID, coordinator.AnswerQuestion, body)
}

// GetActionVersion returns the Version for a request whose user gave none: that of the task's pending action in m
// or, for a task of a plan that awaits approval, that of the plan.
func GetActionVersion(m *mission.Mission, taskID string) (string, error) {
	t, err := m.FindTask(taskID)
	if err != nil {
		return "", err
	}
	if action := cmp.Or(m.FindUnapprovedPlanner(t), t).PendingAction(); action != nil {
		return action.Version, nil
	}
	if t.Change != nil { // a repeated approval succeeds
		return t.Change.Commit, nil
	}
	return "", nil
}

// SendMessageRequest is the argument of SendMessage.
type SendMessageRequest struct {
	MissionID string
	RequestID string
	TaskID    string
	Text      string
	// Priority and TTL have defaults if they are zero. TTL limits how long the message waits to be read.
	Priority spec.Priority
	TTL      time.Duration
}

// SendMessage adds a message to a task's inbox. Its agent reads it at the next turn.
func (c *Client) SendMessage(ctx context.Context, request SendMessageRequest) error {
	body := coordinator.ControlRequest{ID: request.RequestID, Task: request.TaskID, Text: request.Text, Priority: request.Priority, TTL: request.TTL}
	return c.sendCommand(ctx, request.MissionID, coordinator.SendUserMessage, body)
}

// RaiseBudgetRequest is the argument of RaiseBudget.
type RaiseBudgetRequest struct {
	MissionID string
	RequestID string
	// TaskID is empty to raise the mission's cap.
	TaskID string
	Amount spec.Budget
}

// RaiseBudget adds to the cap of a mission or a task.
func (c *Client) RaiseBudget(ctx context.Context, request RaiseBudgetRequest) error {
	body := coordinator.ControlRequest{ID: request.RequestID, Task: request.TaskID, Budget: request.Amount}
	return c.sendCommand(ctx, request.MissionID, coordinator.RaiseBudget, body)
}

// sendCommand returns once the command's events are in the log. A body without an ID gets a random one, so that
// the retries of the bus are idempotent.
func (c *Client) sendCommand(ctx context.Context, missionID string, method job.Method[coordinator.ControlRequest, job.Empty], body coordinator.ControlRequest) error {
	body.ID = cmp.Or(body.ID, rand.Text())
	body.By = c.actor
	_, err := bus.CallOwner(ctx, c.bus, missionID, method, body)
	return err
}
