package mission

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

type fatalReporter interface {
	Helper()
	Fatalf(format string, args ...any)
}

// testHarness runs a state machine against a fake log, work queue and git repository.
type testHarness struct {
	t       fatalReporter
	machine *StateMachine
	now     time.Time
	// log is kept only if keepLog is set.
	log         [][]byte
	keepLog     bool
	offers      []job.Offer
	stoppedJobs []job.ID
	commits     map[string]*fakeCommit
	claimCount  int
	// gateSlotCount is what each claim reports.
	gateSlotCount int
	// lastClaim is the claim that was sent last.
	lastClaim job.Claim
	// findConflicts, if set, returns the files in which a merge conflicts.
	findConflicts func(*MergeRequest) []string
	// onFlush, if set, receives the output of each step, and onClaim each assignment.
	onFlush func(record []byte, offers []job.Offer, stoppedJobs []job.ID)
	onClaim func(*job.Assignment)
	// editResult, if set, completes the result with which finishJob ends a job.
	editResult func(*Job, *job.Result)
	// selectModel, if set, selects the model size of each attempt that needs one.
	selectModel func(*Task) ModelSelection
}

// fakeCommit is a commit that adds one change to its parent.
type fakeCommit struct {
	// index counts the commits before this one.
	index  int
	parent string
	task   string
	// content identifies the edits of the change, and tree is the sum of the contents up to this commit.
	content, tree uint64
	// badChangeCount counts the changes in the commit that fail the gate. breaksGate is true if the last one does.
	badChangeCount int
	breaksGate     bool
	// testOutcomeOverride, if not nil, is the outcome that this change gives the one test of the gate's report.
	// testPasses is that test's outcome at this commit. It fails on the base.
	testOutcomeOverride *bool
	testPasses          bool
}

func (c *fakeCommit) setTestOutcome(testPasses *bool) {
	c.testOutcomeOverride = testPasses
	if testPasses != nil {
		c.testPasses = *testPasses
	}
}

const baseCommit = "base"

var gatedSettings = spec.Settings{Gate: "gate"}

func newAgentTask(id string, tokens int64) spec.Task {
	return spec.Task{ID: id, Instructions: []string{"work"}, Budget: spec.Budget{Tokens: tokens}}
}

func newCommandTask(id string, files ...string) spec.Task {
	return spec.Task{ID: id, Title: id, Run: "true", AffectedFiles: files}
}

func withDependencies(t spec.Task, deps ...string) spec.Task {
	t.DependsOn = deps
	return t
}

func newHarness(t fatalReporter, settings spec.Settings, planners []string, tasks ...spec.Task) *testHarness {
	t.Helper()
	return newHarnessWithConfig(t, Config{ID: "m", Trace: "t", Target: Target{Base: baseCommit, Settings: applyTestDefaults(settings)}}, planners, tasks...)
}

// applyTestDefaults applies the defaults, except that reviews are off unless settings asks for them.
func applyTestDefaults(settings spec.Settings) spec.Settings {
	complete := settings.WithDefaults()
	complete.Review = settings.Review
	return complete
}

// newConfig returns a config with the same settings in each of the named repositories.
func newConfig(settings spec.Settings, names ...string) Config {
	config := Config{ID: "m", Trace: "t", OtherRepos: make([]Target, len(names)-1)}
	for i, target := range config.Targets() {
		*target = Target{Name: names[i], Repo: names[i], Base: baseCommit, Settings: applyTestDefaults(settings)}
	}
	if len(names) == 1 {
		config.OtherRepos = nil // as after decoding
	}
	return config
}

func newHarnessWithConfig(t fatalReporter, config Config, planners []string, tasks ...spec.Task) *testHarness {
	t.Helper()
	h := &testHarness{t: t, now: time.Unix(1e9, 0).UTC(), keepLog: true, commits: map[string]*fakeCommit{baseCommit: {}}}
	var err error
	h.machine, err = Create(h.now, config, planners, tasks, "pool")
	if err != nil {
		t.Fatalf("create: %v", err)
	}
	h.flushOutput()
	return h
}

func (h *testHarness) createCommit(parent, task string, breaksGate bool) string {
	id := "c" + strconv.Itoa(len(h.commits))
	h.commits[id] = &fakeCommit{index: len(h.commits), parent: parent, task: task, badChangeCount: h.commits[parent].badChangeCount + boolToInt(breaksGate), breaksGate: breaksGate, testPasses: h.commits[parent].testPasses}
	h.setContent(id, rand.NewPCG(uint64(len(h.commits)), 0).Uint64())
	return id
}

func (h *testHarness) setContent(commit string, content uint64) {
	c := h.commits[commit]
	c.content = content
	c.tree = h.commits[c.parent].tree + content
}

// listTasksInCommit lists the tasks whose changes a commit holds, the oldest first.
func (h *testHarness) listTasksInCommit(commit string) []string {
	var tasks []string
	for ; commit != baseCommit; commit = h.commits[commit].parent {
		tasks = append(tasks, h.commits[commit].task)
	}
	slices.Reverse(tasks)
	return tasks
}

func (h *testHarness) buildMerges() {
	for merge := h.machine.NextMerge(); merge != nil; merge = h.machine.NextMerge() {
		var result MergeResult
		if h.findConflicts != nil {
			result.Conflicts = h.findConflicts(merge)
		}
		if merge.Task == nil {
			result.Commit = h.createCommit(merge.Onto, "revert", false)
		} else {
			result.Commit = h.createCommit(merge.Onto, merge.Task.ID(), h.commits[merge.Task.Change.Commit].breaksGate)
			h.commits[result.Commit].setTestOutcome(h.commits[merge.Task.Change.Commit].testOutcomeOverride)
			h.setContent(result.Commit, h.commits[merge.Task.Change.Commit].content)
			result.Tree = strconv.FormatUint(h.commits[result.Commit].tree, 36)
		}
		h.machine.CompleteMerge(merge, result)
	}
}

// flushOutput does what the coordinator does after each input.
func (h *testHarness) flushOutput() {
	h.buildMerges()
	out := h.machine.Flush()
	h.offers = append(h.offers, out.Offers...)
	h.stoppedJobs = append(h.stoppedJobs, out.StoppedJobs...)
	var record []byte
	if h.keepLog && len(out.Events) > 0 {
		var err error
		record, err = EncodeRecord(out.Events)
		if err != nil {
			h.t.Fatalf("encode: %v", err)
		}
		h.checkRoundTrip(record, out.Events)
		h.log = append(h.log, record)
	}
	if h.onFlush != nil {
		h.onFlush(record, out.Offers, out.StoppedJobs)
	}
}

func (h *testHarness) replayLog() *Mission {
	m := &Mission{}
	h.replayRecords(m, h.log)
	return m
}

func (h *testHarness) replayRecords(m *Mission, records [][]byte) {
	for _, record := range records {
		if _, err := m.Replay(record, nil); err != nil {
			h.t.Fatalf("replay: %v", err)
		}
	}
}

// claimOffer claims the offer at index i. It returns nil if the offer is no longer open.
func (h *testHarness) claimOffer(i int) *job.Assignment {
	claim := h.takeOffer(i)
	h.machine.PrepareClaim(h.now, claim)
	h.buildMerges()
	selection := h.computeSelection(h.machine.FindTaskNeedingModel(claim))
	return h.completeClaim(h.machine.ClaimJob(h.now, claim, selection))
}

// takeOffer removes the offer at index i from the work queue, and returns a claim for it.
func (h *testHarness) takeOffer(i int) job.Claim {
	offer := h.offers[i]
	h.offers = slices.Delete(h.offers, i, i+1)
	h.claimCount++
	claim := job.Claim{ID: "claim-" + strconv.Itoa(h.claimCount), Number: offer.Number, Worker: "w", GateSlotCount: h.gateSlotCount}
	if offer.Task != nil {
		claim.Task = offer.Task.ID
	}
	if offer.WorkerClass.IsReview() {
		claim.ReviewClass = offer.WorkerClass
	}
	h.lastClaim = claim
	return claim
}

func (h *testHarness) computeSelection(t *Task) ModelSelection {
	if t == nil || h.selectModel == nil {
		return ModelSelection{}
	}
	return h.selectModel(t)
}

func (h *testHarness) completeClaim(assignment *job.Assignment) *job.Assignment {
	h.flushOutput()
	if assignment != nil && h.onClaim != nil {
		h.onClaim(assignment)
	}
	return assignment
}

func (h *testHarness) startGateRun() *job.Assignment {
	h.t.Helper()
	return h.startJob("")
}

// startJob claims the offer of a task, or a gate offer if task is empty. The scheduler cannot substitute a more urgent task.
func (h *testHarness) startJob(task string) *job.Assignment {
	h.t.Helper()
	for {
		i := slices.IndexFunc(h.offers, func(o job.Offer) bool {
			return o.WorkerClass == job.GateClass && task == "" || o.Task != nil && o.Task.ID == task
		})
		if i < 0 {
			h.t.Fatalf("task %q has no offer", task)
		}
		if sm := h.machine; sm.dispatcher.scheduler.IsOffered(task) {
			sm.writer.now = h.now
			sm.controller.preparation = &preparation{claim: job.Claim{Task: task}, repo: sm.Task(task).Repo, changes: sm.Task(task).selectStartChanges()}
			h.buildMerges()
			j := sm.controller.startTaskJob(h.takeOffer(i), sm.Task(task), h.computeSelection(sm.Task(task)))
			return h.completeClaim(sm.controller.buildAssignment(j))
		}
		if assignment := h.claimOffer(i); assignment != nil {
			return assignment
		}
	}
}

func (h *testHarness) finishJob(jobID job.ID, failure *job.Failure, change *Change) {
	h.t.Helper()
	j, err := h.machine.FindJob(jobID)
	if err != nil {
		h.t.Fatalf("job %d: %v", jobID, err)
	}
	result := job.Result{JobID: jobID, Failure: failure}
	if h.editResult != nil {
		h.editResult(j, &result)
	}
	h.machine.FinishJob(h.now, j, result, change)
	h.flushOutput()
}

func (h *testHarness) createChange(jobID job.ID, breaksGate bool) *Change {
	j := h.machine.Jobs[jobID]
	return &Change{Start: j.DiffBase(), Commit: h.createCommit(j.DiffBase(), j.Task.ID(), breaksGate), Time: h.now, Files: j.Task.Spec.ListFiles()}
}

// createEmptyChange returns what the coordinator builds for an agent that finishes with done and no edits.
func (h *testHarness) createEmptyChange(j *Job) *Change {
	change := &Change{Start: j.Commit, Commit: h.createCommit(j.Commit, j.Task.ID(), false), Time: h.now, IsEmpty: true}
	if !j.Task.IsReviewed() {
		change.ApprovalReasons = []string{EmptyChangeReason}
	}
	return change
}

// produceChange runs an attempt of task that ends with a change.
func (h *testHarness) produceChange(task string, breaksGate bool) *job.Assignment {
	h.t.Helper()
	assignment := h.startJob(task)
	h.finishJob(assignment.JobID, nil, h.createChange(assignment.JobID, breaksGate))
	return assignment
}

func (h *testHarness) computeGateFailure(commit string) *job.Failure {
	if bad := h.commits[commit].badChangeCount; bad > 0 {
		return &job.Failure{Cause: job.CauseTaskFailed, Reason: "the gate failed", Detail: fmt.Sprint(bad, " bad")}
	}
	return nil
}

// runAllGates runs gate jobs, one at a time, until none is offered.
func (h *testHarness) runAllGates() {
	for {
		i := slices.IndexFunc(h.offers, func(o job.Offer) bool { return o.WorkerClass == job.GateClass })
		if i < 0 {
			return
		}
		if assignment := h.claimOffer(i); assignment != nil {
			h.finishJob(assignment.JobID, h.computeGateFailure(assignment.StartCommit), nil)
		}
	}
}

// advanceClock ticks for duration, with heartbeats from the jobs for which isAlive returns true.
func (h *testHarness) advanceClock(duration time.Duration, isAlive func(*Job) bool) {
	for end := h.now.Add(duration); h.now.Before(end); {
		h.now = h.now.Add(time.Second)
		for _, j := range h.machine.listJobs() {
			if isAlive(j) {
				h.machine.RecordHeartbeat(h.now, j, job.Heartbeat{JobID: j.ID})
			}
		}
		h.machine.Tick(h.now)
		h.flushOutput()
	}
}

func matchAllJobs(*Job) bool { return true }

// expectStates checks the tasks' states, given as pairs of an id and a state.
func (h *testHarness) expectStates(pairs ...string) {
	h.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if actual := h.machine.Task(pairs[i]).State; string(actual) != pairs[i+1] {
			h.t.Fatalf("task %s is %s, expected %s", pairs[i], actual, pairs[i+1])
		}
	}
}

func (h *testHarness) requireSuccess(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatalf("%v", err)
	}
	h.flushOutput()
}

// checkRoundTrip verifies that record decodes to the events that were emitted, including the fields that the codec derives.
func (h *testHarness) checkRoundTrip(record []byte, emitted []Event) {
	decoded, err := DecodeRecord(record)
	if err != nil {
		h.t.Fatalf("decode %s: %v", record, err)
	}
	for i := range emitted {
		if _, isCreated := emitted[i].Payload.(*Created); !isCreated && !reflect.DeepEqual(decoded[i], emitted[i]) {
			h.t.Fatalf("event %d decodes to %+v, expected %+v", emitted[i].Seq, decoded[i].Payload, emitted[i].Payload)
		}
	}
}
