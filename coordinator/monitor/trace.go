package monitor

import (
	"cmp"
	"context"
	"log/slog"
	"net/url"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

const (
	// shutdownTimeout limits how long an unresponsive collector delays the process's exit.
	shutdownTimeout = 2 * time.Second
	// maxQueuedSpans is sufficient for a mission with thousands of tasks that end in one step.
	maxQueuedSpans = 1 << 15
)

// Tracer exports spans to an OTLP collector, and drops them if its queue is full. A nil Tracer exports nothing.
type Tracer struct {
	provider *sdk.TracerProvider
	tracer   trace.Tracer
}

// NewTracer configures a Tracer from the OTEL_* variables. It returns nil unless they set an endpoint.
func NewTracer(version string) *Tracer {
	getSetting := func(name string) string {
		return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
	}
	if getSetting("ENDPOINT") == "" || strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") || os.Getenv("OTEL_TRACES_EXPORTER") == "none" {
		return nil
	}
	if getSetting("PROTOCOL") == "grpc" {
		slog.Warn("tracing is disabled, because Muster supports OTLP only over HTTP: set OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/protobuf, with that endpoint")
		return nil
	}
	if !isHTTPURL(getSetting("ENDPOINT")) { // the exporter would silently use its default endpoint
		slog.Warn("tracing is disabled: write the OTLP endpoint as http://HOST:4318 or https://HOST:4318")
		return nil
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { slog.Warn("traces could not be sent", "error", err) }))
	exporter, err := otlptracehttp.New(context.Background())
	if err != nil {
		otel.Handle(err)
		return nil
	}
	return newTracer(exporter, version)
}

func isHTTPURL(text string) bool {
	u, err := url.Parse(strings.TrimSpace(text))
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

func newTracer(exporter sdk.SpanExporter, version string) *Tracer {
	var batching []sdk.BatchSpanProcessorOption
	if os.Getenv("OTEL_BSP_MAX_QUEUE_SIZE") == "" {
		batching = append(batching, sdk.WithMaxQueueSize(maxQueuedSpans))
	}
	service, err := resource.New(context.Background(), resource.WithHost(),
		resource.WithAttributes(attribute.String("service.name", "muster"), attribute.String("service.version", version)), resource.WithFromEnv())
	if err != nil {
		otel.Handle(err) // service still has the attributes that were detected
	}
	provider := sdk.NewTracerProvider(sdk.WithBatcher(exporter, batching...), sdk.WithResource(service), sdk.WithIDGenerator(contextIDGenerator{}))
	return &Tracer{provider, provider.Tracer("muster")}
}

// StartCommandSpan starts a command's span as a child of TRACEPARENT. With a nil Tracer, the returned context still
// carries that parent, for a remote coordinator that exports traces.
func (t *Tracer) StartCommandSpan(ctx context.Context, name string) (_ context.Context, end func(failed bool)) {
	ctx = withTraceParent(ctx, os.Getenv("TRACEPARENT"))
	if t == nil {
		return ctx, func(bool) {}
	}
	ctx, span := t.tracer.Start(ctx, name)
	return ctx, func(failed bool) {
		if failed {
			span.SetStatus(codes.Error, "")
		}
		span.End()
	}
}

func withTraceParent(ctx context.Context, traceparent string) context.Context {
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": traceparent})
}

// Close exports the queued spans.
func (t *Tracer) Close() {
	if t == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), shutdownTimeout)
	defer cancel()
	if err := t.provider.Shutdown(ctx); err != nil {
		otel.Handle(err)
	}
}
