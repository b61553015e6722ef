package coordinator

import (
	"context"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
)

// registerJobRoutes adds the handlers of workers' requests.
func (o *owner) registerJobRoutes(routes bus.Routes) {
	bus.AddRoute(routes, job.ClaimJob, o.handleClaim)
	bus.AddRoute(routes, job.SendHeartbeat, o.handleHeartbeat)
	bus.AddRoute(routes, job.FinishJob, o.handleFinish)
	bus.AddRoute(routes, job.ReserveCall, o.handleReserve)
	bus.AddRoute(routes, job.SettleCall, o.handleSettle)
	bus.AddRoute(routes, job.EmitTask, o.handleEmitTask)
	bus.AddRoute(routes, job.WithdrawTask, o.handleWithdrawTask)
	bus.AddRoute(routes, job.SplitTask, o.handleSplitTask)
	bus.AddRoute(routes, job.SendMessage, o.handleSendMessage)
	bus.AddRoute(routes, job.ReadMessages, o.handleReadMessages)
	bus.AddRoute(routes, job.RecordLesson, o.handleRecordLesson)
	bus.AddRoute(routes, job.RebaseEdits, o.handleRebaseEdits)
	bus.AddRoute(routes, job.FetchPack, o.handleFetchPack)
	newPrefixLocks().registerRoutes(routes)
}

// commitJobInput is commitInput for an input about a running job. It fails if jobID is not one.
func (o *owner) commitJobInput(jobID job.ID, input func(time.Time, *mission.Job) error) error {
	return o.commitInput(func(now time.Time) error {
		j, err := o.machine.FindJob(jobID)
		if err != nil {
			return err
		}
		return input(now, j)
	})
}

func (o *owner) handleClaim(ctx context.Context, claim job.Claim) (assignment *job.Assignment, err error) {
	err = o.commitInput(func(now time.Time) error {
		o.machine.PrepareClaim(now, claim)
		o.buildMerges()
		if o.ownerCtx.Err() == nil {
			assignment = o.machine.ClaimJob(now, claim, o.selectModel(claim))
		}
		return nil
	})
	if err == nil {
		o.addLessons(ctx, assignment)
	}
	return assignment, err
}

func (o *owner) handleHeartbeat(_ context.Context, heartbeat job.Heartbeat) (job.Empty, error) {
	return job.Empty{}, o.commitJobInput(heartbeat.JobID, func(now time.Time, j *mission.Job) error {
		o.machine.RecordHeartbeat(now, j, heartbeat)
		return nil
	})
}

func (o *owner) handleSettle(_ context.Context, usage job.Usage) (job.Empty, error) {
	return job.Empty{}, o.commitInput(func(now time.Time) error {
		o.machine.SettleCall(now, usage)
		return nil
	})
}

func (o *owner) handleEmitTask(_ context.Context, proposal job.Proposal) (note string, err error) {
	err = o.commitJobInput(proposal.JobID, func(now time.Time, j *mission.Job) (err error) {
		note, err = o.machine.AddPlannedTask(now, j, proposal.Tasks)
		return err
	})
	return note, err
}

func (o *owner) handleWithdrawTask(_ context.Context, request job.WithdrawalRequest) (note string, err error) {
	err = o.commitJobInput(request.JobID, func(now time.Time, j *mission.Job) (err error) {
		note, err = o.machine.WithdrawPlannedTask(now, j, request)
		return err
	})
	return note, err
}

func (o *owner) handleSplitTask(_ context.Context, proposal job.Proposal) (job.Empty, error) {
	return job.Empty{}, o.commitJobInput(proposal.JobID, func(now time.Time, j *mission.Job) error {
		return o.machine.SplitTask(now, j, proposal.Tasks)
	})
}

func (o *owner) handleSendMessage(_ context.Context, request job.SendMessageRequest) (recipientIDs []string, err error) {
	err = o.commitJobInput(request.JobID, func(now time.Time, j *mission.Job) (err error) {
		recipientIDs, err = o.machine.SendAgentMessage(now, j, request)
		return err
	})
	return recipientIDs, err
}

func (o *owner) handleReadMessages(_ context.Context, request job.InboxRequest) (page job.InboxPage, err error) {
	err = o.commitJobInput(request.JobID, func(now time.Time, j *mission.Job) error {
		page = o.machine.ReadMessages(now, j, request.After)
		return nil
	})
	return page, err
}
