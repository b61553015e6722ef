package mission

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

func (d *randomDriver) claimRandomOffer() {
	if len(d.offers) == 0 {
		return
	}
	var liveCommits []string
	for _, r := range d.machine.Repos {
		liveCommits = append(liveCommits, d.machine.ListLiveCommits(r)...)
	}
	commitCount := len(d.commits)
	assignment := d.claimOffer(rapid.IntRange(0, len(d.offers)-1).Draw(d.rt, "offer"))
	if assignment != nil {
		wasBuiltForClaim := d.commits[assignment.StartCommit].index >= commitCount
		if !slices.Contains(liveCommits, assignment.StartCommit) && !wasBuiltForClaim {
			d.rt.Fatalf("job %d starts from %s, which is not among the live commits %v", assignment.JobID, assignment.StartCommit, liveCommits)
		}
		claim := d.lastClaim
		d.assignments[assignment.JobID] = assignment
		d.recordRequest(claim.ID, func() { d.machine.ClaimJob(d.now, claim, ModelSelection{}) })
	}
	if assignment == nil || assignment.Kind != job.KindAttempt {
		return
	}
	payload := assignment.Payload.(*job.AttemptPayload)
	d.checkAttemptStart(assignment.JobID, payload, liveCommits)
	if payload.ContinuedJob != 0 && payload.Repair == nil {
		return
	}
	visibleTaskIDs := d.listTasksInCommit(assignment.StartCommit)
	for _, other := range assignment.RepoDependencies {
		visibleTaskIDs = append(visibleTaskIDs, d.listTasksInCommit(other.Commit)...)
	}
	for _, dep := range d.machine.Task(assignment.TaskInput().Task.ID).Deps {
		if dep.State != TaskUnchanged && !slices.Contains(visibleTaskIDs, dep.ID()) {
			d.rt.Fatalf("%s starts without its dependency %s", assignment.TaskInput().Task.ID, dep.ID())
		}
	}
}

func (d *randomDriver) drawJob() *Job {
	jobs := d.machine.listJobs()
	if len(jobs) == 0 {
		return nil
	}
	return jobs[rapid.IntRange(0, len(jobs)-1).Draw(d.rt, "job")]
}

func (d *randomDriver) drawTask() *Task {
	return d.machine.Tasks[rapid.IntRange(0, len(d.machine.Tasks)-1).Draw(d.rt, "task")]
}

func (d *randomDriver) finishRandomJob() {
	j := d.drawJob()
	switch {
	case j == nil:
	case j.IsGoalReview():
		d.finishRandomGoalReview(j)
	case j.Kind == job.KindPlan && drawOneIn(d.rt, 6):
		d.machine.FinishJob(d.now, j, job.Result{Conclusion: job.Conclusion{Status: job.FinishPartial, Summary: "half"}}, nil)
	case j.Kind == job.KindReview:
		d.finishRandomReview(j)
	case drawOneIn(d.rt, 5):
		causes := []job.Cause{job.CauseTaskFailed, job.CauseTaskFailed, job.CauseTaskFailed, job.CauseWorkerLost, job.CauseOutage, job.CauseInterrupted}
		if j.Kind == job.KindAttempt && j.Task.Spec.UsesModel() {
			causes = append(causes, job.CauseOverBudget, job.CauseQuestion, job.CauseFatal, job.CauseIncomplete)
		}
		d.finishJob(j.ID, job.Failf(rapid.SampledFrom(causes).Draw(d.rt, "cause"), "bad luck"), nil) // the text is part of the golden digests
	case j.Purpose == PurposeUntil && drawOneIn(d.rt, 2):
		d.finishJob(j.ID, job.Failf(job.CauseTaskFailed, "not yet"), nil)
	case j.Purpose == PurposeUntil:
		d.finishJob(j.ID, nil, nil)
	case j.Kind == job.KindGate && d.assignments[j.ID].Payload.(*job.GatePayload).Report != nil && d.computeGateFailure(j.Commit) == nil:
		d.finishWithReport(j)
	case j.Kind == job.KindGate:
		if d.computeGateFailure(j.Commit) == nil {
			d.passedTrees[d.commits[j.Commit].tree] = true
		}
		d.finishJob(j.ID, d.computeGateFailure(j.Commit), nil)
	case j.Kind == job.KindPlan || drawOneIn(d.rt, 8):
		d.finishJob(j.ID, nil, nil)
	case j.Kind == job.KindAttempt && !j.Task.allowsNoChange() && drawOneIn(d.rt, 5):
		d.finishJob(j.ID, nil, d.createEmptyChange(j))
	default:
		change := d.createChange(j.ID, d.machine.Settings.Gate == "gate" && drawOneIn(d.rt, 4))
		if d.machine.Settings.GateReport != "" {
			d.commits[change.Commit].setTestOutcome(rapid.SampledFrom([]*bool{new(true), new(false), nil}).Draw(d.rt, "test outcome"))
		}
		if drawOneIn(d.rt, 10) {
			change.ApprovalReasons = []string{"deletes a file"}
		}
		d.assignPatchID(j, change)
		d.finishJob(j.ID, nil, change)
	}
}

// runBudgetStep reserves a call, settles one that may already be settled, or raises a cap.
func (d *randomDriver) runBudgetStep() {
	d.idCounter++
	switch j := d.drawJob(); {
	case j != nil && drawOneIn(d.rt, 2):
		d.callModel(j)
		d.machine.RecordHeartbeat(d.now, j, job.Heartbeat{JobID: j.ID, Saved: j.Kind == job.KindAttempt && drawOneIn(d.rt, 2)})
	case len(d.calls) > 0 && !drawOneIn(d.rt, 5):
		d.machine.SettleCall(d.now, rapid.SampledFrom(d.calls).Draw(d.rt, "call"))
	default:
		account := rapid.SampledFrom([]string{"", d.drawTask().ID()}).Draw(d.rt, "account")
		amount := rapid.SampledFrom([]spec.Budget{{Tokens: 5000}, {USD: 0.02}}).Draw(d.rt, "amount")
		_ = d.sendRequest(func() error { return d.machine.RaiseBudget(d.now, account, amount, "user") })
	}
}

// callModel reserves a call for j and, if that is granted, has the provider bill it.
func (d *randomDriver) callModel(j *Job) {
	const inputPrice job.Nanodollars = 2000
	const outputPrice job.Nanodollars = 10000
	computeCost := func(input, output int64) job.Cost {
		return job.Cost{Tokens: input + output, Money: job.Nanodollars(input)*inputPrice + job.Nanodollars(output)*outputPrice}
	}
	inputBound := rapid.Int64Range(1, 9000).Draw(d.rt, "input bound")
	call := job.ModelCall{ID: fmt.Sprint("call-", d.idCounter), Input: computeCost(inputBound, 0), MaxOutput: 16000, MinOutput: 100, OutputPrice: outputPrice}
	granted := d.machine.ReserveBudget(d.now, j, call).MaxOutput
	if granted == 0 {
		return
	}
	cost := computeCost(rapid.Int64Range(0, inputBound).Draw(d.rt, "input"), rapid.Int64Range(0, granted).Draw(d.rt, "output"))
	d.billed = d.billed.Add(cost)
	d.calls = append(d.calls, job.Usage{CallID: call.ID, Cost: cost, Unknown: drawOneIn(d.rt, 6)})
	d.recordRequest(call.ID, func() {
		if j := d.machine.Jobs[j.ID]; j != nil {
			d.machine.ReserveBudget(d.now, j, call)
		}
	})
}

// proposeTask has a planner emit a task, or an agent split off a subtask. The request may be refused.
func (d *randomDriver) proposeTask() {
	j := d.drawJob()
	if j == nil || !j.Kind.ExecutesTask() || !j.Task.Spec.UsesModel() {
		return
	}
	names := rapid.SliceOfN(rapid.SampledFrom([]string{"n1", "n2"}), 0, 1)
	task := spec.Task{
		ID: fmt.Sprint("p", rapid.IntRange(0, 5).Draw(d.rt, "id")), Instructions: []string{"do it"},
		Creates: names.Draw(d.rt, "creates"), Uses: names.Draw(d.rt, "uses"),
	}
	if dep := d.drawTask(); drawOneIn(d.rt, 2) {
		task.DependsOn = []string{dep.ID()}
	}
	input, _ := json.Marshal(task)
	if j.Kind == job.KindPlan {
		_, _ = d.machine.AddPlannedTask(d.now, j, []json.RawMessage{input})
	} else {
		_ = d.machine.SplitTask(d.now, j, []json.RawMessage{input})
	}
}

// runControlStep sends a user request, which may be refused, or simulates a lost worker, a takeover or a recovery.
func (d *randomDriver) runControlStep() {
	switch t := d.drawTask(); rapid.IntRange(0, 16).Draw(d.rt, "control step") {
	case 0:
		_ = d.sendRequest(func() error { return d.machine.Pause(d.now, "user") })
	case 1, 2, 3:
		_ = d.sendRequest(func() error {
			d.machine.Resume(d.now, "user")
			return nil
		})
	case 4, 5:
		id := rapid.SampledFrom([]string{t.ID(), ""}).Draw(d.rt, "retry")
		hint := rapid.SampledFrom([]string{"", "hint"}).Draw(d.rt, "hint")
		_ = d.sendRequest(func() error { return d.machine.RetryTasks(d.now, id, hint, "user") })
	case 6, 7:
		if action := t.PendingAction(); action != nil {
			approve := !drawOneIn(d.rt, 3)
			_ = d.sendRequest(func() error { return d.resolveAction(action, approve) })
		}
	case 8:
		silentJob := d.drawJob()
		d.advanceClock(job.HeartbeatTimeout+2*time.Second, func(j *Job) bool { return j != silentJob })
	case 9, 10:
		d.machine = Adopt(d.now, d.restoreMission(1+d.claimCount%len(d.log)), rapid.SampledFrom([]string{"pool", "other"}).Draw(d.rt, "pool"))
		d.requests = slices.DeleteFunc(d.requests, func(r sentRequest) bool { return !r.producedEvents })
	case 11:
		scope := rapid.SampledFrom([]RollbackScope{{}, {Task: t.ID()}, {After: t.ID()}}).Draw(d.rt, "rollback scope")
		_ = d.sendRequest(func() error { return d.machine.StartRollback(d.now, scope, "user") })
	case 12:
		deadline := rapid.SampledFrom([]time.Time{{}, d.now.Add(time.Second)}).Draw(d.rt, "deadline")
		_ = d.sendRequest(func() error {
			d.machine.Attach(d.now, deadline, "user")
			return nil
		})
	case 13:
		d.idCounter++
		added := newCommandTask(fmt.Sprint("more", d.idCounter))
		_ = d.sendRequest(func() error {
			return d.machine.AddTasks(d.now, AddTasksRequest{Tasks: []spec.Task{added}, Reopen: true})
		})
		_ = d.sendRequest(func() error {
			return d.machine.SendUserMessage(d.now, job.SendMessageRequest{Recipient: t.ID(), Text: "hello"}, "user")
		})
	case 15:
		d.recoverCommits(t.Repo)
	case 14:
		_ = d.sendRequest(func() error {
			d.machine.Interrupt(d.now, "user")
			return nil
		})
	default:
		if drawOneIn(d.rt, 4) {
			_ = d.sendRequest(func() error { return d.machine.Cancel(d.now, "user") })
		}
	}
}

func (d *randomDriver) resolveFirstAction() {
	for _, action := range d.machine.ListPendingActions() {
		if action.Kind != ActionRetry {
			d.requireSuccess(d.resolveAction(&action, true))
			return
		}
	}
}

func (d *randomDriver) resolveAction(action *PendingAction, approve bool) error {
	switch action.Kind {
	case ActionAnswer:
		return d.machine.AnswerQuestion(d.now, action.Task, action.Version, "yes", "user")
	case ActionRaiseBudget:
		amount := spec.Budget{Tokens: 1}
		if d.machine.Budget.Cap.Tokens == 0 {
			amount = spec.Budget{USD: 0.001}
		}
		return d.machine.RaiseBudget(d.now, "", amount, "user")
	}
	if t := d.machine.Task(action.Task); approve && t != nil && t.waitReason == WaitReviewDecision {
		d.recordApproval(t)
	}
	return d.machine.DecideApproval(d.now, ApprovalDecision{Task: action.Task, Version: action.Version, Approve: approve, By: "user"})
}
