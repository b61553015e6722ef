package mission

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// scenario interprets the commands of one file in testdata/scenarios.
type scenario struct {
	t     *testing.T
	h     *testHarness
	trace []string

	// These describe the mission that "create" starts.
	goal      string
	settings  spec.Settings
	repoNames []string
	focuses   []string
	tasks     []spec.Task
}

// arguments is the text after a command's name.
type arguments string

// getWord returns the word at index, or "" if there are fewer.
func (a arguments) getWord(index int) string {
	if words := strings.Fields(string(a)); index < len(words) {
		return words[index]
	}
	return ""
}

// getTail returns the text after the first word.
func (a arguments) getTail() string {
	_, tail, _ := strings.Cut(string(a), " ")
	return tail
}

func (s *scenario) appendTrace(format string, values ...any) {
	s.trace = append(s.trace, strings.TrimSpace(fmt.Sprintf(format, values...)))
}

// runCommand runs one input line. Each group of commands has a function that lists their arguments.
func (s *scenario) runCommand(line string) {
	name, tail, _ := strings.Cut(line, " ")
	args := arguments(tail)
	isKnown := s.runSetupCommand(name, args) || s.runJobCommand(name, args) || s.runAgentCommand(name, args) ||
		s.runUserCommand(name, args) || s.runPlanningCommand(name, args) || s.runEnvironmentCommand(name, args)
	if !isKnown {
		s.t.Fatalf("unknown command %q", line)
	}
	if s.h != nil {
		s.h.flushOutput()
	}
}

func (s *scenario) runSetupCommand(name string, args arguments) bool {
	switch name {
	case "settings": // JSON
		s.settings = decodeJSON[spec.Settings](s.t, string(args))
	case "repos": // NAME...
		s.repoNames = strings.Fields(string(args))
	case "planner": // FOCUS
		s.focuses = append(s.focuses, string(args))
	case "task", "agent-task": // ID [JSON]
		task := decodeJSON[spec.Task](s.t, cmp.Or(args.getTail(), "{}"))
		task.ID = args.getWord(0)
		if name == "task" {
			task.Run = "true"
		} else {
			task.Instructions = []string{"work"}
		}
		s.tasks = append(s.tasks, task)
	case "create":
		if s.repoNames == nil {
			s.repoNames = []string{""}
		}
		config := newConfig(s.settings, s.repoNames...)
		config.Goal = s.goal
		s.h = newHarnessWithConfig(s.t, config, s.focuses, s.tasks...)
		for _, record := range s.h.log {
			s.traceOutput(record, nil, nil)
		}
		s.traceOutput(nil, s.h.offers, nil)
		s.h.onFlush = s.traceOutput
		s.h.onClaim = s.traceAssignment
	default:
		return false
	}
	return true
}

// runJobCommand runs what a worker does. JOB is a job's number, or the id of a running task.
func (s *scenario) runJobCommand(name string, args arguments) bool {
	h := s.h
	switch name {
	case "claim": // TASK
		h.startJob(args.getWord(0))
	case "claim-gate":
		h.startGateRun()
	case "claim-next": // claims the oldest offer, and lets the scheduler choose the task
		h.claimOffer(0)
	case "finish": // JOB OUTCOME
		s.finishJob(s.findJob(args.getWord(0)), args.getWord(1))
	case "run": // TASK OUTCOME
		s.finishJob(h.machine.Jobs[h.startJob(args.getWord(0)).JobID], args.getWord(1))
	case "run-agent": // TASK OUTCOME
		s.runAgent(args.getWord(0), args.getWord(1))
	case "run-gates":
		h.runAllGates()
	case "save": // JOB
		j := s.findJob(args.getWord(0))
		h.machine.RecordHeartbeat(h.now, j, job.Heartbeat{JobID: j.ID, Saved: true})
	default:
		return false
	}
	return true
}

// finishJob ends j. outcome is "ok" (no change), "change", "bad-change", "deletion" (a change that needs approval),
// "report=NAME" (a passing gate run with test results), or a failure cause.
func (s *scenario) finishJob(j *Job, outcome string) {
	h := s.h
	outcome, resultsName, _ := strings.Cut(outcome, "=")
	switch outcome {
	case "ok":
		h.finishJob(j.ID, nil, nil)
	case "change", "bad-change":
		h.finishJob(j.ID, nil, h.createChange(j.ID, outcome == "bad-change"))
	case "deletion":
		change := h.createChange(j.ID, false)
		change.ApprovalReasons = []string{"deletes a file"}
		h.finishJob(j.ID, nil, change)
	case "report":
		h.machine.FinishJob(h.now, j, job.Result{Gate: job.GateResult{Tests: &job.TestSummary{Results: job.Blob{Object: resultsName}}}}, nil)
	default:
		h.finishJob(j.ID, &job.Failure{Cause: job.Cause(outcome), Reason: "reason", Detail: "detail"}, nil)
	}
}

// runAgent runs an attempt whose conversation ends and is saved. outcome is "change", "bad-change", "failed" (a refused
// change), "done" (without edits), "refusal", "partial" or "blocked".
func (s *scenario) runAgent(taskID, outcome string) {
	h := s.h
	j := h.machine.Jobs[h.startJob(taskID).JobID]
	result := job.Result{JobID: j.ID, Conclusion: job.Conclusion{Status: job.FinishDone, Summary: "summary"}, Change: job.ChangeResult{IsRepairable: true}}
	var change *Change
	switch outcome {
	case "change", "bad-change":
		change = h.createChange(j.ID, outcome == "bad-change")
	case "failed":
		result.Failure = job.Failf(job.CauseTaskFailed, "the change was refused")
	case "done":
		change = h.createEmptyChange(j)
	case "refusal":
		result.Conclusion.Status = ""
	case "partial", "blocked":
		result.Conclusion.Status = job.FinishStatus(outcome)
		result.Failure = result.Conclusion.NewIncompleteFailure()
	}
	h.machine.FinishJob(h.now, j, result, change)
}

// runAgentCommand runs what an agent or a planner requests during its job.
func (s *scenario) runAgentCommand(name string, args arguments) bool {
	h := s.h
	switch name {
	case "reserve": // JOB CALL INPUT_TOKENS MAX_OUTPUT_TOKENS
		call := job.ModelCall{ID: args.getWord(1), Model: "model", Input: job.Cost{Tokens: s.parseInt(args.getWord(2))}, MaxOutput: s.parseInt(args.getWord(3)), MinOutput: 10}
		s.appendTrace("allowance %s", toJSONObject(s.t, h.machine.ReserveBudget(h.now, s.findJob(args.getWord(0)), call)).formatFields())
	case "daily-wait": // [REASON]
		h.machine.SetDailyWait(h.now, job.Wait{Reason: args.getWord(0)})
	case "settle": // CALL TOKENS
		h.machine.SettleCall(h.now, job.Usage{CallID: args.getWord(0), Cost: job.Cost{Tokens: s.parseInt(args.getWord(1))}})
	case "emit": // JOB JSON
		_, err := h.machine.AddPlannedTask(h.now, s.findJob(args.getWord(0)), []json.RawMessage{[]byte(args.getTail())})
		s.traceError(err)
	case "split": // JOB JSON_ARRAY
		s.traceError(h.machine.SplitTask(h.now, s.findJob(args.getWord(0)), decodeJSON[[]json.RawMessage](s.t, args.getTail())))
	case "send": // JOB TEXT [TASK]
		_, err := h.machine.SendAgentMessage(h.now, s.findJob(args.getWord(0)), job.SendMessageRequest{ID: args.getWord(1), Text: args.getWord(1), Recipient: args.getWord(2)})
		s.traceError(err)
	case "read": // JOB
		for _, message := range h.machine.ReadMessages(h.now, s.findJob(args.getWord(0)), job.InboxCursor{}).Messages {
			s.appendTrace("message %s", toJSONObject(s.t, message).formatFields())
		}
	default:
		return false
	}
	return true
}

func (s *scenario) runUserCommand(name string, args arguments) bool {
	h := s.h
	switch name {
	case "approve", "reject": // TASK
		version := h.machine.Task(args.getWord(0)).PendingAction().Version
		s.traceError(h.machine.DecideApproval(h.now, ApprovalDecision{Task: args.getWord(0), Version: version, Approve: name == "approve", By: "user"}))
	case "answer": // TASK TEXT
		s.traceError(h.machine.AnswerQuestion(h.now, args.getWord(0), h.machine.Task(args.getWord(0)).PendingAction().Version, args.getTail(), "user"))
	case "tell": // TASK TEXT [PRIORITY]
		s.traceError(h.machine.SendUserMessage(h.now, job.SendMessageRequest{Recipient: args.getWord(0), Text: args.getWord(1), Priority: spec.Priority(args.getWord(2))}, "user"))
	case "retry": // [TASK [HINT]]
		s.traceError(h.machine.RetryTasks(h.now, args.getWord(0), args.getTail(), "user"))
	case "raise": // TOKENS [TASK]
		s.traceError(h.machine.RaiseBudget(h.now, args.getWord(1), spec.Budget{Tokens: s.parseInt(args.getWord(0))}, "user"))
	case "rollback": // JSON
		s.traceError(h.machine.StartRollback(h.now, decodeJSON[RollbackScope](s.t, string(args)), "user"))
	case "pause":
		s.traceError(h.machine.Pause(h.now, "user"))
	case "resume":
		h.machine.Resume(h.now, "user")
	case "cancel":
		s.traceError(h.machine.Cancel(h.now, "user"))
	case "interrupt":
		h.machine.Interrupt(h.now, "user")
	case "attach":
		h.machine.Attach(h.now, time.Time{}, "user")
	case "deadline": // DURATION
		h.machine.SetDeadline(h.now, h.now.Add(s.parseDuration(args.getWord(0))), "user")
	case "status":
		s.traceStatus()
	default:
		return false
	}
	return true
}

func (s *scenario) runEnvironmentCommand(name string, args arguments) bool {
	h := s.h
	switch name {
	case "conflict": // [TASK FILE [OTHER]]: merges of TASK conflict in FILE, unless they are onto the change of OTHER
		h.findConflicts = func(merge *MergeRequest) []string {
			if merge.Task == nil || merge.Task.ID() != args.getWord(0) || slices.Contains(h.listTasksInCommit(merge.Onto), args.getWord(2)) {
				return nil
			}
			return []string{args.getWord(1)}
		}
	case "gate-slots": // COUNT
		h.gateSlotCount = int(s.parseInt(args.getWord(0)))
	case "advance": // DURATION [JOB]: JOB sends no heartbeats meanwhile
		var silentJob *Job
		if args.getWord(1) != "" {
			silentJob = s.findJob(args.getWord(1))
		}
		h.advanceClock(s.parseDuration(args.getWord(0)), func(j *Job) bool { return j != silentJob })
	case "takeover": // POOL
		h.offers = nil
		h.machine = Adopt(h.now, h.replayLog(), args.getWord(0))
	case "predict": // JSON object of durations in seconds, by task id
		seconds := decodeJSON[map[string]int](s.t, string(args))
		h.machine.SetDurationEstimator(func(t *Task) time.Duration { return time.Duration(seconds[t.ID()]) * time.Second })
		h.selectModel = func(t *Task) ModelSelection {
			return ModelSelection{Size: "small", Reason: fmt.Sprintf("attempt %d of %s", t.AttemptCount+1, t.ID())}
		}
	case "recover": // TASK
		r := h.machine.Repos[0]
		change := Change{Start: r.Head, Commit: h.createCommit(r.Head, args.getWord(0), false), Time: h.now}
		branch := RecoveredBranch{Repo: r.Repo, Commits: []RecoveredCommit{{Change: change, Task: args.getWord(0), Title: "title"}}}
		h.machine.RecoverCommits(h.now, RecoveryRequest{By: "user", Branches: []RecoveredBranch{branch}})
	default:
		return false
	}
	return true
}

func (s *scenario) findJob(name string) *Job {
	if t := s.h.machine.Task(name); t != nil && t.Job != nil {
		return t.Job
	}
	j, err := s.h.machine.FindJob(job.ID(s.parseInt(name)))
	if err != nil {
		s.t.Fatalf("job %s: %v\n%s", name, err, strings.Join(s.trace, "\n"))
	}
	return j
}

func (s *scenario) parseInt(text string) int64 {
	value, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		s.t.Fatal(err)
	}
	return value
}

func (s *scenario) parseDuration(text string) time.Duration {
	duration, err := time.ParseDuration(text)
	if err != nil {
		s.t.Fatal(err)
	}
	return duration
}

func (s *scenario) traceError(err error) {
	if err != nil {
		s.appendTrace("refused")
	}
}

func (s *scenario) traceOutput(record []byte, offers []job.Offer, stoppedJobs []job.ID) {
	for _, event := range decodeJSON[[]jsonObject](s.t, cmp.Or(string(record), "[]")) {
		s.appendTrace("%s", formatEvent(event))
	}
	for _, offer := range offers {
		taskID := ""
		if offer.Task != nil {
			taskID = offer.Task.ID
		}
		s.appendTrace("offer %d %s %s", offer.Number, offer.WorkerClass, taskID)
	}
	for _, id := range stoppedJobs {
		s.appendTrace("stop job %d", id)
	}
}

func (s *scenario) traceAssignment(assignment *job.Assignment) {
	fields := toJSONObject(s.t, assignment).formatFields("mission", "trace_id", "repo", "base", "timeout", "hooks", "task", "untrusted", "head")
	s.appendTrace("assignment %s", fields)
}

func (s *scenario) traceStatus() {
	m := s.h.machine.Mission
	s.appendTrace("mission %s", m.State)
	for _, r := range m.Repos {
		s.appendTrace("branch %v", s.h.listTasksInCommit(r.BranchHead()))
	}
	for _, t := range m.Tasks {
		s.appendTrace("task %s %s attempts=%d", t.ID(), t.State, t.AttemptCount)
	}
	for _, action := range m.ListPendingActions() {
		s.appendTrace("action %s", toJSONObject(s.t, action).formatFields("since"))
	}
}
