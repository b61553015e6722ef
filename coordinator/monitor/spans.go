package monitor

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/muster/muster/coordinator/mission"
)

// exportSpan exports an ended interval as a span.
func (t *Tracer) exportSpan(m *mission.Mission, i *interval) {
	// The span of the job already covers the state TaskRunning.
	if t == nil || i.kind == stateInterval && (i.name == string(mission.TaskRunning) || i.getDuration() == 0) {
		return
	}
	traceID, err := trace.TraceIDFromHex(m.Trace)
	if err != nil {
		return
	}
	ctx := withTraceParent(context.Background(), m.TraceParent)
	ctx = context.WithValue(ctx, contextIDGenerator{}, spanIDs{traceID, computeSpanID(m, i.intervalID)})
	options := []trace.SpanStartOption{trace.WithTimestamp(i.startTime), trace.WithAttributes(buildSpanAttributes(m, i)...)}
	if i.parent != (intervalID{}) {
		// The parent may end later, in another process. A probe span, which is never ended, provides the sampling decision.
		_, probe := t.tracer.Start(ctx, "")
		ctx = trace.ContextWithSpanContext(ctx, probe.SpanContext().WithSpanID(computeSpanID(m, i.parent)))
		if i.gate != (intervalID{}) {
			options = append(options, trace.WithLinks(trace.Link{SpanContext: probe.SpanContext().WithSpanID(computeSpanID(m, i.gate))}))
		}
	}
	_, span := t.tracer.Start(ctx, getSpanName(i), options...)
	if i.failed {
		span.SetStatus(codes.Error, i.failureReason)
	}
	span.End(trace.WithTimestamp(i.endTime))
}

func getSpanName(i *interval) string {
	switch i.kind {
	case missionInterval:
		return "mission"
	case taskInterval:
		return "task"
	case callInterval:
		return "model call"
	}
	return i.name
}

func buildSpanAttributes(m *mission.Mission, i *interval) []attribute.KeyValue {
	attrs := []attribute.KeyValue{attribute.String("muster.mission", m.ID)}
	addIfSet := func(key, value string) {
		if value != "" {
			attrs = append(attrs, attribute.String(key, value))
		}
	}
	addIfSet("muster.task", i.taskID)
	addIfSet("muster.outcome", i.outcome)
	switch i.kind {
	case missionInterval:
		addIfSet("muster.branch", m.Branch)
	case taskInterval:
		addIfSet("muster.commit", i.landedCommit)
	case jobInterval:
		addIfSet("muster.worker", i.job.Worker)
		addIfSet("muster.purpose", string(i.job.Purpose))
		attrs = append(attrs, attribute.Int64("muster.attempt", int64(i.job.ID)), attribute.Int("muster.slot", i.job.Slot))
	case callInterval:
		addIfSet("gen_ai.request.model", i.name)
		attrs = append(attrs, attribute.Int64("muster.tokens", i.cost.Tokens), attribute.Float64("muster.usd", i.cost.Money.USD()))
	}
	return attrs
}

// computeSpanID includes the mission id, because all missions of one CI job share a trace.
func computeSpanID(m *mission.Mission, id intervalID) trace.SpanID {
	sum := sha256.Sum256(fmt.Append(nil, m.Trace, m.ID, id))
	return trace.SpanID(sum[:8])
}

type spanIDs struct {
	trace trace.TraceID
	span  trace.SpanID
}

// contextIDGenerator is an ID generator and a context key. It returns the spanIDs in the context, or else random ids.
type contextIDGenerator struct{}

func (key contextIDGenerator) NewIDs(ctx context.Context) (trace.TraceID, trace.SpanID) {
	ids, found := ctx.Value(key).(spanIDs)
	if !found {
		_, _ = rand.Read(ids.trace[:]) // it never fails
		_, _ = rand.Read(ids.span[:])
	}
	return ids.trace, ids.span
}

func (key contextIDGenerator) NewSpanID(ctx context.Context, _ trace.TraceID) trace.SpanID {
	_, span := key.NewIDs(ctx)
	return span
}
