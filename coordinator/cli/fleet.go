package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/maintenance"
	"github.com/muster/muster/coordinator/monitor"
	"github.com/muster/muster/coordinator/session"
	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/shared/job"
)

const fleetTokenVariable = "MUSTER_FLEET_TOKEN"

func (a *app) newFleetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "fleet", Short: "Show workers, slots, the work queue, locks, breakers and storage", Args: cobra.NoArgs,
		Example: "  muster fleet\n  " + fleetTokenVariable + "=SECRET muster fleet --listen :8080",
	}
	address := cmd.Flags().String("listen", "", "serve the JSON at this `host:port`, for an autoscaler that has the bearer token $"+fleetTokenVariable)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		if *address != "" && os.Getenv(fleetTokenVariable) == "" {
			return job.Refusef("--listen needs a token for its callers: set %s", fleetTokenVariable)
		}
		return a.withSession(ctx, func(s *session.Session) error {
			if *address != "" {
				return a.serveFleet(ctx, s, *address)
			}
			fleet, err := s.GetFleet(ctx)
			if err != nil {
				return err
			}
			return printResult(a, fleet, func(w *textWriter) {
				if s.IsCoordinatorMissing(fleet) {
					w.writeLinef("No coordinator responds.")
				}
				writeFleet(w, fleet)
			})
		})
	}
	return cmd
}

// serveFleet serves the fleet's state as JSON at address until ctx is done.
func (a *app) serveFleet(ctx context.Context, s *session.Session, address string) error {
	a.configureLogging(slog.LevelInfo)
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fleet, err := s.GetFleet(r.Context())
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(fleet) // it fails only if the client has disconnected
	})
	endpoint := monitor.Endpoint{TokenVariable: fleetTokenVariable, Data: handler, IsReady: s.IsConnected}
	return endpoint.ServeWhile(address, "ready for requests", func() error {
		<-ctx.Done()
		return nil
	})
}

func writeFleet(w *textWriter, fleet maintenance.Fleet) {
	w.writeLinef("%s: %s, %s.", status.FormatCount(fleet.Missions, "active mission"), status.FormatCount(fleet.Ready, "ready task"),
		status.FormatCount(fleet.Running, "running job"))
	writeWorkers(w, fleet)
	w.writeLinef("\nWork queue: %s redelivered.", status.FormatCount(fleet.Redelivered, "offer"))
	for _, class := range slices.Sorted(maps.Keys(fleet.Queued)) {
		w.writeRow(string(class), status.FormatCount(int(fleet.Queued[class]), "offer"))
	}
	w.writeLinef("\nLocks: %d.", len(fleet.Locks))
	if fleet.Leases != nil {
		w.writeLinef("Redis holds %s.", status.FormatCount(*fleet.Leases, "lease"))
	}
	for _, held := range fleet.Locks {
		w.writeRow(held.Mission, held.Task, held.Worker, job.SummarizeNames(held.Files))
	}
	w.writeLinef("")
	w.writeRow("STREAM", "MESSAGES", "SIZE", "REPLICAS", "BEHIND")
	for _, stream := range fleet.Streams {
		w.writeRow(stream.Name, strconv.FormatUint(stream.Messages, 10), formatSize(int64(stream.Bytes)), strconv.Itoa(stream.Replicas), strings.Join(stream.Behind, " "))
	}
}

func writeWorkers(w *textWriter, fleet maintenance.Fleet) {
	if len(fleet.Workers) == 0 {
		w.writeLinef("\nNo worker responds.")
		return
	}
	w.writeLinef("")
	w.writeRow("WORKER", "BUSY", "GATE SLOTS", "TAKES")
	for _, worker := range fleet.Workers {
		acceptedJobs := strings.Trim(fmt.Sprint(worker.Classes), "[]")
		switch {
		case worker.Fault != "":
			acceptedJobs = "nothing: " + worker.Fault
		case !session.IsSharedPool(worker.Pool):
			acceptedJobs = "only its own mission"
		}
		w.writeRow(worker.Name, fmt.Sprintf("%d/%d", worker.BusySlots, worker.Slots), strconv.Itoa(worker.GateSlots), acceptedJobs)
	}
	for _, worker := range fleet.Workers {
		for _, outage := range worker.OpenBreakers {
			w.writeLinef("Open breaker on %s: %s until %s (%s)",
				toSingleLine(worker.Name), toSingleLine(outage.Model), outage.Until.Local().Format(time.TimeOnly), toSingleLine(outage.Reason))
		}
	}
}
