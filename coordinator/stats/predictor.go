package stats

import (
	"cmp"
	"slices"
	"time"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/spec"
)

// The values of mission.ModelSelection.Size.
const (
	sizeSmall = "small"
	sizeLarge = "large"
)

// Predictor selects model sizes and estimates durations from the history and from the ledger of the current mission.
type Predictor struct {
	history   *History
	ledger    *Ledger
	durations map[*mission.Task]time.Duration
}

// NewPredictor returns a Predictor for the mission whose events ledger records.
func NewPredictor(history *History, ledger *Ledger) *Predictor {
	return &Predictor{history: history, ledger: ledger, durations: map[*mission.Task]time.Duration{}}
}

// SelectModel returns the model size for the next attempt of t. The reasons are stored in events, so their text must not change.
func (p *Predictor) SelectModel(m *mission.Mission, t *mission.Task) mission.ModelSelection {
	if _, isACP := spec.ParseACPCommand(cmp.Or(t.Spec.Agent, m.Settings.Agent)); isACP { // an ACP agent selects its own model
		return mission.ModelSelection{}
	}
	key := getCategory(t)
	if reason := explainLargeModel(t); reason != "" {
		return mission.ModelSelection{Size: sizeLarge, Reason: "large, because " + reason}
	}
	switch trials := slices.Concat(p.history.trials[key], p.ledger.trials[key].trimToWindow()); {
	case !trials.isBelowBreakEven() && t.Spec.Difficulty == spec.Easy:
		return mission.ModelSelection{Size: sizeSmall, Reason: "small, because the task is rated easy"}
	case !trials.isBelowBreakEven():
		return mission.ModelSelection{Size: sizeSmall, Reason: "small, because the task looks simple"}
	case trials.isProbeDue() && !isProbeRunning(m, key):
		return mission.ModelSelection{Size: sizeSmall, Reason: mission.FormatSelectionReason(mission.SelectionProbe, key.kind)}
	}
	return mission.ModelSelection{Size: sizeLarge, Reason: mission.FormatSelectionReason(mission.SelectionSmallModelFailing, key.kind)}
}

// isProbeRunning checks the running jobs, because the ledger records a job only when its event is flushed,
// and several claims can precede that.
func isProbeRunning(m *mission.Mission, key categoryKey) bool {
	for _, j := range m.Jobs {
		if j.Repo.Repo == key.repo && j.ModelSelection.Code() == mission.SelectionProbe && classifyTask(j.Task) == key.kind {
			return true
		}
	}
	return false
}

// explainLargeModel returns the reason why t needs the large model regardless of the history, or "".
func explainLargeModel(t *mission.Task) string {
	switch {
	case t.IsPlanner:
		return "it plans"
	case t.Spec.Priority == spec.Critical:
		return "the task is CRITICAL"
	case t.FailureCount() > 0 || slices.ContainsFunc(t.RecentFailures, func(s mission.AttemptFailure) bool { return s.IsTaskFault() }):
		return "an earlier attempt failed"
	case t.Spec.GetMaxAttempts() == 1:
		return "the task has only one attempt"
	case t.Spec.Difficulty == spec.Easy:
		return ""
	case t.Spec.Difficulty != "":
		return "the task is rated " + string(t.Spec.Difficulty)
	}
	if reason := explainSize(&t.Spec); reason != "" {
		return "the task looks hard: " + reason
	}
	return ""
}

// PredictDuration is a mission.DurationEstimator. Without history it returns a constant, which does not change the task order.
func (p *Predictor) PredictDuration(t *mission.Task) time.Duration {
	if p.history.IsEmpty() {
		return durationResolution
	}
	duration, found := p.durations[t]
	if found {
		return duration
	}
	duration, found = p.history.getPreviousDuration(t)
	if !found {
		similar := sumSimilarTasks(p.history.succeeded, getCategory(t))
		duration = similar.Time / time.Duration(max(1, similar.Attempts))
	}
	p.durations[t] = max(durationResolution, duration.Round(durationResolution))
	return p.durations[t]
}
