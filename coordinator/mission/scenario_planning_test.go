package mission

import (
	"fmt"
	"slices"

	"github.com/muster/muster/shared/job"
)

// runPlanningCommand runs the commands that correct a plan.
func (s *scenario) runPlanningCommand(name string, args arguments) bool {
	h := s.h
	switch name {
	case "goal": // TEXT
		s.goal = string(args)
	case "withdraw": // JOB TASK
		request := job.WithdrawalRequest{ID: fmt.Sprint("withdrawal-", h.machine.Seq, args), TaskID: args.getWord(1)}
		note, err := h.machine.WithdrawPlannedTask(h.now, s.findJob(args.getWord(0)), request)
		if err != nil {
			note = "refused: " + err.Error()
		}
		s.appendTrace("%s", note)
	case "conclude": // JOB STATUS: the planner calls finish
		conclusion := job.Conclusion{Status: job.FinishStatus(args.getWord(1)), Summary: "summary"}
		h.machine.FinishJob(h.now, s.findJob(args.getWord(0)), job.Result{Conclusion: conclusion}, nil)
	case "review-goal": // OUTCOME: "met", "unmet", "none" for no verdict, "start" to leave it running, or a failure cause
		s.reviewGoal(string(args))
	case "replan": // TEXT
		s.traceError(h.machine.Replan(h.now, string(args), "user"))
	case "reject-planned": // TASK
		version := h.machine.Task(args.getWord(0)).Parent.PendingAction().Version
		s.traceError(h.machine.DecideApproval(h.now, ApprovalDecision{Task: args.getWord(0), Version: version, Reason: "not needed", By: "user"}))
	default:
		return false
	}
	return true
}

// reviewGoal claims the review of the goal, unless that is running, and ends it with outcome.
func (s *scenario) reviewGoal(outcome string) {
	h := s.h
	for h.machine.GetGoalReviewJob() == nil {
		index := slices.IndexFunc(h.offers, func(offer job.Offer) bool { return offer.WorkerClass.IsReview() })
		if index < 0 {
			s.t.Fatalf("no review of the goal is offered")
		}
		h.claimOffer(index)
	}
	var result job.Result
	switch outcome {
	case "start":
		return
	case "met":
		result.Verdict = &job.Verdict{IsApproved: true}
	case "unmet":
		result.Verdict = &job.Verdict{Findings: []string{"missing"}}
	case "none":
	default:
		result.Failure = job.Failf(job.Cause(outcome), "reason")
	}
	h.machine.FinishJob(h.now, h.machine.GetGoalReviewJob(), result, nil)
}
