package monitor

import (
	"fmt"
	"testing"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/job"
)

func TestCardinalityIsBoundedAndTimelinesAreReleased(t *testing.T) {
	var monitor Monitor
	monitor.EnableMetrics("test")
	for i := range 500 {
		name := fmt.Sprint("n", i)
		events := []mission.Event{
			{Payload: &mission.Created{}},
			{Payload: &mission.TaskAdded{}},
			{Payload: &mission.JobStarted{JobStart: &mission.JobStart{Kind: job.KindAttempt}}},
			{Payload: &mission.BudgetReserved{CallID: name, Model: name}},
			{Payload: &mission.BudgetSettled{CallID: name, Cost: job.Cost{Tokens: 2}}},
			{Payload: &mission.StateChanged{State: mission.StateCancelled}},
			{Payload: &mission.JobEnded{Failure: &job.Failure{Cause: job.Cause(name)}}},
			{Payload: &mission.TaskStateChanged{State: mission.TaskCancelled}},
		}
		for j := range events {
			events[j].MissionID = name
			events[j].TaskID = name
			events[j].JobID = 1
			events[j].Seq = int64(j + 1)
		}
		monitor.Observe(&mission.Mission{}, events)
	}
	families, err := monitor.Metrics.registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	tokens := 0.0
	for _, family := range families {
		// The largest family has one series for each kind of job and each outcome.
		if limit := len(job.Kinds) * len(job.Outcomes); len(family.Metric) > limit {
			t.Errorf("%s has %d series, expected at most %d", family.GetName(), len(family.Metric), limit)
		}
		for _, series := range family.Metric {
			if family.GetName() == "muster_model_tokens_total" {
				tokens += series.Counter.GetValue()
			}
		}
	}
	if tokens != 1000 || monitor.timelines.Len() != 0 {
		t.Errorf("counted %v tokens and retained %d timelines, expected 1000 and 0", tokens, monitor.timelines.Len())
	}
}

func TestTracingIsDisabledWithoutAValidEndpoint(t *testing.T) {
	for _, c := range []struct{ variable, value string }{
		{"OTEL_EXPORTER_OTLP_ENDPOINT", ""}, {"OTEL_EXPORTER_OTLP_ENDPOINT", "collector.invalid:4318"},
		{"OTEL_SDK_DISABLED", "TRUE"}, {"OTEL_TRACES_EXPORTER", "none"}, {"OTEL_EXPORTER_OTLP_PROTOCOL", "grpc"},
	} {
		t.Run(c.variable, func(t *testing.T) {
			t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "")
			t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "http://collector.invalid")
			t.Setenv(c.variable, c.value)
			if NewTracer("test") != nil {
				t.Errorf("NewTracer returned a Tracer with %s=%q, expected nil", c.variable, c.value)
			}
		})
	}
}
