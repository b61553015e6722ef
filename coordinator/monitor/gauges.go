package monitor

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/muster/muster/coordinator"
	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/workerinfo"
)

// scrapeReadTimeout keeps a scrape within Prometheus's default timeout of 10 s if JetStream does not respond.
const scrapeReadTimeout = 4 * time.Second

// gaugeCollector computes the gauges at each scrape, so that no stale value remains after a mission changes owner.
type gaugeCollector struct {
	*Monitor
	version string
}

// Describe sends no descriptors, because the set of metrics depends on the roles that have started.
func (gaugeCollector) Describe(chan<- *prometheus.Desc) {}

func (g gaugeCollector) Collect(out chan<- prometheus.Metric) {
	w := gaugeWriter(out)
	w.writeLabelledGauge("muster_build_info", "Always 1.", "version", g.version, 1)
	w.writeGauge("muster_nats_connected", "1 while connected to a NATS server.", boolToFloat(g.isConnected()))
	w.writeWorkerGauges(workerinfo.ListLocal())
	if c := g.coordinator.Load(); c != nil {
		w.writeOwnedMissionGauges(c)
		ctx, cancel := context.WithTimeout(context.Background(), scrapeReadTimeout)
		defer cancel()
		err := w.writeLogGauges(ctx, g.bus.Load())
		w.writeGauge("muster_log_readable", "1 if JetStream responded during this scrape.", boolToFloat(err == nil))
		if err != nil {
			slog.Warn("failed to read the metrics of the event log", "error", err)
		}
	}
}

type gaugeWriter chan<- prometheus.Metric

func (w gaugeWriter) writeGauge(name, help string, value float64) {
	w <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, nil), prometheus.GaugeValue, value)
}

func (w gaugeWriter) writeLabelledGauge(name, help, label, labelValue string, value float64) {
	w <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, []string{label}, nil), prometheus.GaugeValue, value, labelValue)
}

func boolToFloat(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func (w gaugeWriter) writeWorkerGauges(workers []workerinfo.Info) {
	for _, worker := range workers {
		role := "planner"
		if slices.Contains(worker.Classes, job.CommandClass) {
			role = "worker"
		}
		w.writeLabelledGauge("muster_worker_slots", "Maximum number of concurrent jobs in this process.", "role", role, float64(worker.Slots))
		w.writeLabelledGauge("muster_worker_slots_busy", "Running jobs in this process.", "role", role, float64(worker.BusySlots))
		w.writeLabelledGauge("muster_worker_fault", "1 while the worker takes no jobs, for example because its disk is full.", "role", role, boolToFloat(worker.Fault != ""))
		w.writeLabelledGauge("muster_worker_open_breakers", "Models whose circuit breaker is open.", "role", role, float64(len(worker.OpenBreakers)))
	}
}

// writeOwnedMissionGauges reports this coordinator's missions. The values can be summed over coordinators.
func (w gaugeWriter) writeOwnedMissionGauges(c *coordinator.Coordinator) {
	tasks := map[mission.TaskState]int{}
	jobs := map[job.Kind]int{}
	var longestIdle time.Duration
	c.VisitMissions(func(m *mission.Mission) {
		if m.IsQuiescent() {
			return
		}
		for _, state := range taskStates {
			tasks[state] += m.CountTasks(state)
		}
		for _, j := range m.Jobs {
			jobs[j.Kind]++
		}
		if len(m.Jobs) == 0 {
			longestIdle = max(longestIdle, time.Since(m.UpdatedAt))
		}
	})
	for _, state := range taskStates {
		w.writeLabelledGauge("muster_tasks", "Tasks and planners of this coordinator's active missions.", "state", string(state), float64(tasks[state]))
	}
	for _, kind := range job.Kinds {
		w.writeLabelledGauge("muster_jobs", "Running jobs of this coordinator's missions.", "kind", string(kind), float64(jobs[kind]))
	}
	w.writeGauge("muster_mission_stalled_seconds", "The longest that an active mission has had no job running and no event.", longestIdle.Seconds())
}

// writeLogGauges reports the whole event log. All coordinators report the same values.
func (w gaugeWriter) writeLogGauges(ctx context.Context, b *bus.Bus) error {
	summaries, err := client.New(b).ListMissions(ctx)
	if err != nil {
		return err
	}
	missions := map[mission.State]int{}
	for _, summary := range summaries {
		missions[summary.State]++
	}
	for _, state := range missionStates {
		w.writeLabelledGauge("muster_missions", "Missions in the log.", "state", string(state), float64(missions[state]))
	}
	usage, err := b.GetUsage(ctx)
	for _, stream := range usage.Streams {
		w.writeLabelledGauge("muster_stream_bytes", "Size of a JetStream stream.", "stream", stream.Name, float64(stream.Bytes))
		w.writeLabelledGauge("muster_stream_replicas_behind", "Replicas of a stream that are not up to date.", "stream", stream.Name, float64(len(stream.Behind)))
	}
	return err
}
