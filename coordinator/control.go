package coordinator

import (
	"context"
	"errors"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
)

// controlHandler passes one kind of user request to the state machine.
type controlHandler struct {
	// canReopen is true if the request can give more work to a mission that has ended.
	canReopen bool
	apply     func(machine *mission.StateMachine, now time.Time, request ControlRequest) error
}

var controlHandlers = map[job.Method[ControlRequest, job.Empty]]controlHandler{
	Pause: {apply: func(machine *mission.StateMachine, now time.Time, request ControlRequest) error {
		return machine.Pause(now, request.By)
	}},
	Interrupt: {apply: func(machine *mission.StateMachine, now time.Time, request ControlRequest) error {
		machine.Interrupt(now, request.By)
		return nil
	}},
	Cancel: {apply: func(machine *mission.StateMachine, now time.Time, request ControlRequest) error {
		return machine.Cancel(now, request.By)
	}},
	Approve: {apply: func(machine *mission.StateMachine, now time.Time, request ControlRequest) error {
		return machine.DecideApproval(now, newApprovalDecision(request, true))
	}},
	Reject: {apply: func(machine *mission.StateMachine, now time.Time, request ControlRequest) error {
		return machine.DecideApproval(now, newApprovalDecision(request, false))
	}},
	AnswerQuestion: {apply: func(machine *mission.StateMachine, now time.Time, request ControlRequest) error {
		return machine.AnswerQuestion(now, request.Task, request.Version, request.Text, request.By)
	}},
	SendUserMessage: {apply: func(machine *mission.StateMachine, now time.Time, request ControlRequest) error {
		message := job.SendMessageRequest{Recipient: request.Task, Text: request.Text, Priority: request.Priority, TTL: request.TTL}
		return machine.SendUserMessage(now, message, request.By)
	}},
	RaiseBudget: {apply: func(machine *mission.StateMachine, now time.Time, request ControlRequest) error {
		return machine.RaiseBudget(now, request.Task, request.Budget, request.By)
	}},
	Attach: {canReopen: true, apply: func(machine *mission.StateMachine, now time.Time, request ControlRequest) error {
		machine.Attach(now, request.Deadline, request.By)
		return nil
	}},
	Resume: {canReopen: true, apply: func(machine *mission.StateMachine, now time.Time, request ControlRequest) error {
		machine.Resume(now, request.By)
		return nil
	}},
	Retry: {canReopen: true, apply: func(machine *mission.StateMachine, now time.Time, request ControlRequest) error {
		return machine.RetryTasks(now, request.Task, request.Text, request.By)
	}},
	Replan: {canReopen: true, apply: func(machine *mission.StateMachine, now time.Time, request ControlRequest) error {
		return machine.Replan(now, request.Text, request.By)
	}},
	RollBack: {canReopen: true, apply: func(machine *mission.StateMachine, now time.Time, request ControlRequest) error {
		return machine.StartRollback(now, request.RollbackScope, request.By)
	}},
}

func newApprovalDecision(request ControlRequest, approve bool) mission.ApprovalDecision {
	return mission.ApprovalDecision{Task: request.Task, Version: request.Version, Approve: approve, Reason: request.Text, By: request.By}
}

// registerControlRoutes adds the handlers of users' requests.
func (o *owner) registerControlRoutes(routes bus.Routes) {
	for method, handler := range controlHandlers {
		bus.AddRoute(routes, method, func(ctx context.Context, request ControlRequest) (job.Empty, error) {
			return job.Empty{}, o.commitRequest(ctx, request.ID, handler.canReopen, func(now time.Time) error {
				return handler.apply(o.machine, now, request)
			})
		})
	}
	bus.AddRoute(routes, AddTasks, o.handleAddTasks)
	bus.AddRoute(routes, RecoverCommits, o.handleRecovery)
	bus.AddRoute(routes, GetDiff, o.handleDiff)
}

func (o *owner) handleAddTasks(ctx context.Context, request mission.AddTasksRequest) (job.Empty, error) {
	return job.Empty{}, o.commitRequest(ctx, request.ID, request.Reopen, func(now time.Time) error {
		defer o.installPredictor()
		return o.machine.AddTasks(now, request)
	})
}

// commitRequest is commitInput for a user's request, which takes effect at most once for each requestID. If
// canReopen is true, it first reserves the mission's branches.
func (o *owner) commitRequest(ctx context.Context, requestID string, canReopen bool, input func(now time.Time) error) error {
	var reserveErr error
	if canReopen {
		reserveErr = o.reserveBranches(ctx, &o.machine.Config)
	}
	// A refusal does not apply to the duplicate of a request that has succeeded, so HandleOnce decides on it.
	if _, refused := errors.AsType[*job.RefusedError](reserveErr); reserveErr != nil && !refused {
		return reserveErr
	}
	return o.commitInput(func(now time.Time) error {
		return o.machine.HandleOnce(requestID, func() error {
			if reserveErr != nil {
				return reserveErr
			}
			return input(now)
		})
	})
}
