package coordinator

import (
	"context"
	"slices"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/stats"
	"github.com/muster/muster/shared/binarycodec"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
)

const (
	// maxFixLessonsPerMission keeps a mission with many failures from evicting the repository's other lessons.
	maxFixLessonsPerMission = 20
	// learningTimeout bounds how long loading or storing outcomes and lessons may delay a mission.
	learningTimeout = 5 * time.Second
)

// outcomeTracker derives from a mission's events what its owner needs for predictions, outcomes and fix lessons.
type outcomeTracker struct {
	ledger  stats.Ledger
	lessons lessonTracker
	// wasQuiescent is true once the mission has been quiescent, after which a stored outcome may exist.
	wasQuiescent   bool
	fixLessonCount int
}

// recordEvents returns the agents' lessons that events release, and the fixes that they complete, up to
// maxFixLessonsPerMission in all.
func (t *outcomeTracker) recordEvents(m *mission.Mission, events []mission.Event) learnedData {
	notes := t.lessons.recordEvents(m, events)
	fixes := slices.DeleteFunc(t.ledger.RecordEvents(m, events), func(fix stats.Fix) bool { return t.lessons.isHeld[fix.Task.ID()] })
	fixes = fixes[:min(len(fixes), maxFixLessonsPerMission-t.fixLessonCount)]
	t.fixLessonCount += len(fixes)
	t.wasQuiescent = t.wasQuiescent || m.IsQuiescent()
	return learnedData{agentLessons: notes, fixes: fixes}
}

// ApplyEvents implements eventlog.Projection.
func (t *outcomeTracker) ApplyEvents(m *mission.Mission, _ bus.Position, events []mission.Event) {
	t.recordEvents(m, events)
}

// outcomeSnapshot is the encoded form of an outcomeTracker.
type outcomeSnapshot struct {
	ledger         []byte
	lessons        lessonTracker
	wasQuiescent   bool
	fixLessonCount int
}

// SectionName implements eventlog.Projection.
func (*outcomeTracker) SectionName() string { return "outcomes" }

// MarshalSnapshot implements eventlog.Projection.
func (t *outcomeTracker) MarshalSnapshot() ([]byte, error) {
	ledger, err := t.ledger.MarshalSnapshot()
	if err != nil {
		return nil, err
	}
	return binarycodec.Marshal(&outcomeSnapshot{ledger, t.lessons, t.wasQuiescent, t.fixLessonCount})
}

// UnmarshalSnapshot implements eventlog.Projection.
func (t *outcomeTracker) UnmarshalSnapshot(data []byte) error {
	var snapshot outcomeSnapshot
	if err := binarycodec.Unmarshal(data, &snapshot); err != nil {
		return err
	}
	t.lessons = snapshot.lessons
	t.wasQuiescent = snapshot.wasQuiescent
	t.fixLessonCount = snapshot.fixLessonCount
	return t.ledger.UnmarshalSnapshot(snapshot.ledger)
}

// Reset implements eventlog.Projection.
func (t *outcomeTracker) Reset() { *t = outcomeTracker{} }

// learnedData is what a batch of events adds to the repository's lessons and statistics.
type learnedData struct {
	agentLessons []agentLesson
	fixes        []stats.Fix
	outcomes     []stats.Outcome
}

// loadHistory loads the outcomes of earlier missions before this one is served. The mission also runs without them.
func (o *owner) loadHistory(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, learningTimeout)
	defer cancel()
	var err error
	o.history, err = stats.LoadHistory(ctx, o.bus, &o.machine.Config)
	o.logWarning("earlier outcomes could not be read", err)
	o.installPredictor()
}

func usesModel(task *mission.Task) bool { return task.Spec.UsesModel() }

// installPredictor sets the predictor only once it has something to predict, since that ranks all tasks again.
func (o *owner) installPredictor() {
	if o.predictor == nil && (!o.history.IsEmpty() || slices.ContainsFunc(o.machine.Tasks, usesModel)) {
		o.predictor = stats.NewPredictor(o.history, &o.outcomes.ledger)
		o.machine.SetDurationEstimator(o.predictor.PredictDuration)
	}
}

// selectModel returns the model size for the task that claim starts, or the zero value if it needs none.
func (o *owner) selectModel(claim job.Claim) mission.ModelSelection {
	task := o.machine.FindTaskNeedingModel(claim)
	if task == nil || o.predictor == nil {
		return mission.ModelSelection{}
	}
	return o.predictor.SelectModel(o.machine.Mission, task)
}

// collectLearnedData runs under the mission's lock, before events are stored.
func (o *owner) collectLearnedData(events []mission.Event) learnedData {
	m := o.machine.Mission
	if len(events) == 0 || m.CheckedMissionID != "" {
		return learnedData{}
	}
	mayHaveStoredOutcome := o.outcomes.wasQuiescent
	learned := o.outcomes.recordEvents(m, events)
	if !m.IsQuiescent() {
		return learned
	}
	// A mission of short commands does not wait for its outcome to be stored, since `muster stats` can derive it later.
	outcome := o.outcomes.ledger.BuildOutcome(m)
	if outcome.HasHistory() || mayHaveStoredOutcome {
		learned.outcomes = []stats.Outcome{outcome}
	}
	return learned
}

// storeLearnedData runs after the batch's events are stored, so nothing is learned from events that are not in the log.
func (o *owner) storeLearnedData(learned learnedData) {
	if len(learned.agentLessons)+len(learned.fixes)+len(learned.outcomes) == 0 {
		return
	}
	// The command that runs this coordinator stops it as soon as the mission has ended.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(o.ownerCtx), learningTimeout)
	defer cancel()
	for _, note := range learned.agentLessons {
		o.logWarning("a lesson was not stored", o.storeAgentLesson(ctx, note))
	}
	for _, fix := range learned.fixes {
		o.logWarning("a lesson was not stored", o.storeFixLesson(ctx, fix))
	}
	o.logWarning("the mission's outcome was not stored; muster stats derives it from the log", stats.SaveOutcomes(ctx, o.bus, learned.outcomes...))
}
