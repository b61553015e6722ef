package local

import (
	"context"
	"log/slog"

	"github.com/muster/muster/coordinator/session"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
)

const outageMethod job.Method[job.ModelOutage, job.Empty] = "outage"

// shareOutages exchanges model outages with the other processes of a fleet, so that each opens its circuit breaker
// without first making calls that fail.
func (l *Launcher) shareOutages(ctx context.Context, connection session.RoleConnection) {
	if !connection.HasPeers {
		return
	}
	l.outageSharingOnce.Do(func() {
		l.providers.OnOutage(func(outage job.ModelOutage) { bus.Publish(connection.Bus, bus.BroadcastAddress, outageMethod, outage) })
		routes := bus.Routes{}
		bus.AddRoute(routes, outageMethod, func(_ context.Context, outage job.ModelOutage) (job.Empty, error) {
			l.providers.RecordOutage(outage)
			return job.Empty{}, nil
		})
		if _, err := connection.Bus.Serve(ctx, bus.BroadcastAddress, routes); err != nil {
			slog.Warn("cannot subscribe to the model outages that other processes report", "error", err)
		}
	})
}
