package stats

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// testHarness runs a state machine with one slot and a simulated clock. Successful attempts produce no change.
type testHarness struct {
	*mission.StateMachine
	t         *testing.T
	ledger    Ledger
	predictor *Predictor
	now       time.Time
	offers    []job.Offer
}

func newTestHarness(t *testing.T, history *History, tasks ...spec.Task) *testHarness {
	t.Helper()
	h := &testHarness{t: t, now: time.Unix(1e9, 0)}
	config := mission.Config{ID: "m", Target: mission.Target{Repo: "repo", Base: "base", Settings: spec.Settings{Budget: spec.Budget{USD: 1000}}.WithDefaults()}}
	var err error
	h.StateMachine, err = mission.Create(h.now, config, nil, tasks, "pool")
	if err != nil {
		t.Fatal(err)
	}
	if history != nil {
		h.predictor = NewPredictor(history, &h.ledger)
		h.SetDurationEstimator(h.predictor.PredictDuration)
	}
	return h
}

func (h *testHarness) flush() {
	h.NextMerge() // resolves the tasks without changes
	out := h.Flush()
	h.ledger.RecordEvents(h.Mission, out.Events)
	// Every test also verifies that the ledger continues correctly from a snapshot.
	snapshot, err := h.ledger.MarshalSnapshot()
	if err == nil {
		err = h.ledger.UnmarshalSnapshot(snapshot)
	}
	if err != nil {
		h.t.Fatal(err)
	}
	h.offers = append(h.offers, out.Offers...)
}

func (h *testHarness) claimOffer(offer job.Offer) *job.Assignment {
	claim := job.Claim{ID: fmt.Sprint(h.Seq), Task: offer.Task.ID, Worker: "w"}
	var selection mission.ModelSelection
	if t := h.FindTaskNeedingModel(claim); t != nil && h.predictor != nil {
		selection = h.predictor.SelectModel(h.Mission, t)
	}
	return h.ClaimJob(h.now, claim, selection)
}

// runAttempt runs the next offered attempt, and returns its task, or nil if there is none.
func (h *testHarness) runAttempt(simulate func(*spec.Task) (duration time.Duration, passes bool)) *spec.Task {
	for h.flush(); len(h.offers) > 0; h.flush() {
		offer := h.offers[0]
		h.offers = h.offers[1:]
		assignment := h.claimOffer(offer)
		if assignment == nil {
			continue
		}
		duration, passes := simulate(assignment.TaskInput().Task)
		result := job.Result{JobID: assignment.JobID}
		h.now = h.now.Add(duration)
		if !passes {
			result.Failure = job.Failf(job.CauseTaskFailed, "it failed")
		}
		callID := fmt.Sprint("call-", assignment.JobID)
		h.ReserveBudget(h.now, h.Jobs[assignment.JobID], job.ModelCall{ID: callID, Model: assignment.TaskInput().Task.Model, MaxOutput: 10, OutputPrice: 1})
		h.SettleCall(h.now, job.Usage{CallID: callID, Cost: job.Cost{Tokens: 100, Money: job.FromUSD(1)}})
		h.FinishJob(h.now, h.Jobs[assignment.JobID], result, nil)
		return assignment.TaskInput().Task
	}
	return nil
}

// runToCompletion runs all attempts, adds the mission's outcome to history, and returns the task ids in attempt order.
func (h *testHarness) runToCompletion(history *History, simulate func(*spec.Task) (time.Duration, bool)) (ids []string, smallModelCount int) {
	for task := h.runAttempt(simulate); task != nil; task = h.runAttempt(simulate) {
		ids = append(ids, task.ID)
		smallModelCount += boolToInt(task.Model == "auto:small")
	}
	history.addEntry("repo", h.ledger.BuildOutcome(h.Mission).historyEntries["repo"])
	return ids, smallModelCount
}

func newSimpleTasks(n int) (tasks []spec.Task) {
	for i := range n {
		tasks = append(tasks, spec.Task{ID: fmt.Sprint("T", i), Instructions: []string{fmt.Sprint("Add field ", i)}, AllowEmpty: true})
	}
	return tasks
}

func passAlways(*spec.Task) (time.Duration, bool) { return time.Minute, true }
func passOnLargeModel(t *spec.Task) (time.Duration, bool) {
	return time.Minute, t.Model == "auto:large"
}

func TestModelSelectionFollowsTaskSpec(t *testing.T) {
	for expected, change := range map[string]func(*spec.Task){
		"small, because the task looks simple":    func(*spec.Task) {},
		"CRITICAL":                                func(t *spec.Task) { t.Priority = spec.Critical },
		"only one attempt":                        func(t *spec.Task) { t.MaxAttempts = 1 },
		"names 5 files":                           func(t *spec.Task) { t.AffectedFiles = strings.Fields("a h c d e") },
		"large, because the task is rated medium": func(t *spec.Task) { t.Difficulty = spec.Medium },
		"large, because the task is rated hard":   func(t *spec.Task) { t.Difficulty = spec.Hard },
		"small, because the task is rated easy": func(t *spec.Task) {
			t.Difficulty = spec.Easy
			t.AffectedFiles = strings.Fields("a h c d e")
		},
		"small": func(t *spec.Task) { t.Title = "Refactor: rename the authentication helper" },
	} {
		task := newSimpleTasks(1)[0]
		change(&task)
		h := newTestHarness(t, newHistory(), task)
		model := h.runAttempt(passAlways).Model
		reason := h.Tasks[0].ModelSelection.Reason
		if !strings.Contains(reason, expected) || model != "auto:"+reason[:5] {
			t.Errorf("selected %s with reason %q, expected a reason that contains %q", model, reason, expected)
		}
	}
}

func TestFailingSmallModelIsSkippedAndProbedAgain(t *testing.T) {
	history := newHistory()
	h := newTestHarness(t, history, newSimpleTasks(10)...)
	if _, smallModelCount := h.runToCompletion(history, passOnLargeModel); smallModelCount != minTrialCount || h.State != mission.StateSucceeded {
		t.Fatalf("the small model had %d attempts and the mission is %s, expected %d and succeeded", smallModelCount, h.State, minTrialCount)
	}
	models := Aggregate(map[string]Digest{"m": h.ledger.BuildOutcome(h.Mission).Digest}, "repo").Models
	large := models[0]
	small := models[1]
	if large.Succeeded != 10 || large.USD != 10 || small.Failed != 4 || small.Seconds != 240 || *small.SuccessRate != 0 {
		t.Errorf("the rows by model are %+v, expected 10 successes of the large model and 4 failures of the small one", models)
	}
	probeCount := 0
	for range 60 {
		_, smallModelCount := newTestHarness(t, history, newSimpleTasks(1)...).runToCompletion(history, passOnLargeModel)
		probeCount += smallModelCount
	}
	if probeCount != 3 {
		t.Errorf("60 further missions probed the small model %d times, expected 3", probeCount)
	}
	if _, smallModelCount := newTestHarness(t, history, newSimpleTasks(50)...).runToCompletion(history, passAlways); smallModelCount < 50-probeInterval {
		t.Errorf("after recovering, the small model had %d of 50 tasks, expected at least %d", smallModelCount, 50-probeInterval)
	}
}

func TestConcurrentClaimsProbeSmallModelOnce(t *testing.T) {
	history := newHistory()
	newTestHarness(t, history, newSimpleTasks(minTrialCount+probeInterval)...).runToCompletion(history, passOnLargeModel)
	h := newTestHarness(t, history, newSimpleTasks(8)...)
	smallModelCount := 0
	h.flush()
	for _, offer := range h.offers {
		smallModelCount += boolToInt(h.claimOffer(offer).TaskInput().Task.Model == "auto:small")
	}
	if smallModelCount != 1 || len(h.offers) < 2 {
		t.Errorf("the small model had %d of %d concurrent tasks, expected 1", smallModelCount, len(h.offers))
	}
}

func TestHistoryOrdersLongTasksFirst(t *testing.T) {
	tasks := newSimpleTasks(12)
	tasks[9].DependsOn = []string{"T8"}
	tasks[3].AffectedFiles = []string{"a"}
	tasks[4].AffectedFiles = []string{"a"}
	simulate := func(t *spec.Task) (time.Duration, bool) {
		return time.Minute * time.Duration(1+9*boolToInt(t.ID == "T11")), true
	}
	history := newHistory()
	defaultOrder, _ := newTestHarness(t, nil, tasks...).runToCompletion(newHistory(), simulate)
	if first, _ := newTestHarness(t, history, tasks...).runToCompletion(history, simulate); !slices.Equal(first, defaultOrder) || first[0] == "T11" {
		t.Errorf("without history the order is %v, expected %v", first, defaultOrder)
	}
	if second, _ := newTestHarness(t, history, tasks...).runToCompletion(history, simulate); second[0] != "T11" {
		t.Errorf("with history the order is %v, expected T11 first", second)
	}
}

func TestEstimateRemaining(t *testing.T) {
	history := newHistory()
	h := newTestHarness(t, history, newSimpleTasks(5)...)
	if actual := EstimateRemaining(h.Mission, history, h.now); actual != nil {
		t.Errorf("without samples the estimate is %+v, expected nil", actual)
	}
	h.runAttempt(passAlways)
	h.flush()
	if actual := EstimateRemaining(h.Mission, history, h.now); actual == nil || *actual != (status.Remaining{Seconds: 240, Tokens: 400, USD: 4}) {
		t.Errorf("after one task the estimate is %+v, expected 4 remaining tasks", actual)
	}
	h.runToCompletion(history, passAlways)
	if actual := EstimateRemaining(newTestHarness(t, history, newSimpleTasks(7)...).Mission, history, h.now); actual == nil || *actual != (status.Remaining{Seconds: 420, Tokens: 700, USD: 7}) {
		t.Errorf("from the history the estimate is %+v, expected 7 remaining tasks", actual)
	}
}

func TestHistoryIsBounded(t *testing.T) {
	var entries []*historyEntry
	for i := range 2 * maxHistoryMissions {
		r := &historyEntry{ID: fmt.Sprint(i), Created: time.Unix(int64(i), 0), DurationsMillis: map[uint64]int64{}}
		for task := range 50 {
			r.DurationsMillis[uint64(50*i+task)] = 1
		}
		entries = mergeHistoryEntries(entries, []*historyEntry{r, r})
	}
	durations := 0
	for _, r := range entries {
		durations += len(r.DurationsMillis)
	}
	if len(entries) != maxHistoryMissions || durations != maxHistoryDurations || len(entries[maxHistoryMissions-1].DurationsMillis) != 50 {
		t.Errorf("%d entries have %d durations, expected %d and %d", len(entries), durations, maxHistoryMissions, maxHistoryDurations)
	}
}

func boolToInt(b bool) int {
	if b {
		return 1
	}
	return 0
}
