package monitor

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/job"
)

// maxModelLabels limits the cardinality of the model label, the only one whose values come from mission files.
const maxModelLabels = 32

var (
	missionStates = []mission.State{mission.StateRunning, mission.StateWaiting, mission.StatePaused, mission.StateSucceeded, mission.StateFailed, mission.StateCancelled}
	taskStates    = []mission.TaskState{
		mission.TaskPending, mission.TaskReady, mission.TaskRunning, mission.TaskQueued, mission.TaskBlocked, mission.TaskVerifying, mission.TaskAwaitingBase, mission.TaskWaiting,
		mission.TaskLanded, mission.TaskUnchanged, mission.TaskFailed, mission.TaskSkipped, mission.TaskExpired, mission.TaskCancelled, mission.TaskReverted,
	}
	durationBuckets = []float64{0.1, 0.5, 1, 2.5, 5, 15, 30, 60, 120, 300, 600, 1800, 3600, 4 * 3600}
)

// Metrics counts the events that this process stores. No label identifies a mission, a task or a worker.
type Metrics struct {
	registry                              *prometheus.Registry
	missions, tasks, jobs, tokens, usd    *prometheus.CounterVec
	jobSeconds, stateSeconds, callSeconds *prometheus.HistogramVec

	mu          sync.Mutex
	modelLabels map[string]bool
}

// EnableMetrics enables the metrics, and returns a gatherer for them and for the default registry.
func (mon *Monitor) EnableMetrics(version string) prometheus.Gatherer {
	m := &Metrics{registry: prometheus.NewRegistry(), modelLabels: map[string]bool{}}
	factory := promauto.With(m.registry)
	newCounter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	newHistogram := func(name, help, label string) *prometheus.HistogramVec {
		return factory.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: durationBuckets}, []string{label})
	}
	m.missions = newCounter("muster_missions_ended_total", "Missions that reached a terminal state.", "state")
	m.tasks = newCounter("muster_tasks_ended_total", "Tasks and planners that reached a terminal state.", "state")
	m.jobs = newCounter("muster_jobs_ended_total", "Jobs that ended, according to the event log.", "kind", "outcome")
	m.tokens = newCounter("muster_model_tokens_total", "Tokens that were charged to budgets.", "model")
	m.usd = newCounter("muster_model_dollars_total", "US dollars that were charged to budgets.", "model")
	m.jobSeconds = newHistogram("muster_job_duration_seconds", "How long jobs ran.", "kind")
	m.stateSeconds = newHistogram("muster_task_state_duration_seconds", "How long tasks stayed in a state.", "state")
	m.callSeconds = newHistogram("muster_model_call_duration_seconds", "How long model calls took.", "model")
	m.initializeSeries()
	m.registry.MustRegister(gaugeCollector{mon, version})
	mon.Metrics = m
	return prometheus.Gatherers{m.registry, prometheus.DefaultGatherer}
}

// initializeSeries creates the series with known labels at zero, because rate() ignores a series' first sample.
func (m *Metrics) initializeSeries() {
	for _, state := range missionStates {
		if state.IsTerminal() {
			m.missions.WithLabelValues(string(state))
		}
	}
	for _, state := range taskStates {
		if state.IsTerminal() {
			m.tasks.WithLabelValues(string(state))
		}
	}
	for _, kind := range job.Kinds {
		for _, outcome := range job.Outcomes {
			m.jobs.WithLabelValues(string(kind), outcome)
		}
	}
}

func (m *Metrics) countEvent(e *mission.Event) {
	switch {
	case m == nil:
	case e.NewMissionState().IsTerminal():
		m.missions.WithLabelValues(string(e.NewMissionState())).Inc()
	case e.NewTaskState().IsTerminal():
		m.tasks.WithLabelValues(string(e.NewTaskState())).Inc()
	}
}

func (m *Metrics) observeInterval(i *interval) {
	seconds := i.getDuration().Seconds()
	switch {
	case m == nil:
	case i.kind == stateInterval:
		m.stateSeconds.WithLabelValues(i.name).Observe(seconds)
	case i.kind == jobInterval:
		m.jobs.WithLabelValues(i.name, i.outcome).Inc()
		m.jobSeconds.WithLabelValues(i.name).Observe(seconds)
	case i.kind == callInterval:
		model := m.getModelLabel(i.name)
		m.callSeconds.WithLabelValues(model).Observe(seconds)
		m.tokens.WithLabelValues(model).Add(max(0, float64(i.cost.Tokens)))
		m.usd.WithLabelValues(model).Add(max(0, i.cost.Money.USD()))
	}
}

func (m *Metrics) getModelLabel(model string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.modelLabels[model] && len(m.modelLabels) == maxModelLabels {
		return "other"
	}
	m.modelLabels[model] = true
	return model
}
