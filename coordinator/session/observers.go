package session

import (
	"context"
	"net/http"
	"os"
	"sync"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/muster/muster/coordinator"
	"github.com/muster/muster/coordinator/monitor"
	"github.com/muster/muster/coordinator/webhook"
	"github.com/muster/muster/shared/job"
)

// observers receive the events of all coordinators in this process. The tracer and the webhook start on first use.
type observers struct {
	version     string
	monitor     monitor.Monitor
	tracerOnce  sync.Once
	webhookOnce sync.Once
	webhook     *webhook.Webhook
	webhookErr  error
}

func (o *observers) startTracer() *monitor.Tracer {
	o.tracerOnce.Do(func() { o.monitor.Tracer = monitor.NewTracer(o.version) })
	return o.monitor.Tracer
}

// start starts the tracer and the webhook if they are configured, and returns the observers for a coordinator.
func (o *observers) start() ([]coordinator.Observer, error) {
	o.startTracer()
	o.webhookOnce.Do(func() {
		if webhookURL := os.Getenv("MUSTER_WEBHOOK_URL"); webhookURL != "" {
			o.webhook, o.webhookErr = webhook.Start(webhookURL, os.Getenv("MUSTER_WEBHOOK_SECRET"))
		}
	})
	switch {
	case o.webhookErr != nil:
		return nil, job.Refusef("%v: correct MUSTER_WEBHOOK_URL or MUSTER_WEBHOOK_SECRET", o.webhookErr)
	case o.webhook != nil:
		return []coordinator.Observer{&o.monitor, o.webhook}, nil
	}
	return []coordinator.Observer{&o.monitor}, nil
}

// flush sends pending spans and webhook deliveries. All coordinators must have stopped.
func (o *observers) flush() {
	var group sync.WaitGroup
	if o.webhook != nil {
		group.Go(o.webhook.Close)
	}
	o.monitor.Tracer.Close()
	group.Wait()
}

// StartCommandSpan starts the span of a command. A mission that is submitted with the returned context joins its trace.
func (m *Manager) StartCommandSpan(ctx context.Context, name string) (spanCtx context.Context, endSpan func(failed bool)) {
	return m.observers.startTracer().StartCommandSpan(ctx, name)
}

// EnableMetrics starts to collect metrics, and returns the handler of GET /metrics. Call it before any coordinator starts.
func (m *Manager) EnableMetrics() http.Handler {
	registry := m.observers.monitor.EnableMetrics(m.config.Version)
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4}))
	return mux
}

// IsReady reports whether the process has started a role, can write to NATS, and can accept jobs.
func (m *Manager) IsReady() bool { return m.observers.monitor.IsReady() }
