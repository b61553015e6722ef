// Package web serves the dashboard and the HTTP API.
//
// It only reads the log and sends commands, so a browser cannot block a mission.
package web

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"time"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/maintenance"
	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/shared/git/checkout"
)

//go:embed static
var static embed.FS

// Host provides the operations that depend on whether this process is connected to a hub or a fleet.
type Host interface {
	// IsStandalone reports whether there is no hub or fleet to coordinate missions.
	IsStandalone() bool
	// WithCoordinator calls request while a coordinator is available. A standalone process runs one only for the
	// duration of the call: it has no workers, so a mission that it kept would never run.
	WithCoordinator(ctx context.Context, request func() error) error
	GetFleet(ctx context.Context) (maintenance.Fleet, error)
}

// Config holds the dependencies of Serve.
type Config struct {
	Client *client.Client
	Host   Host
	// Token is the result of LoadToken.
	Token string
	// Checkout is the repository that the command was started in, or nil.
	Checkout *checkout.Checkout
}

type server struct {
	client   *client.Client
	host     Host
	checkout *checkout.Checkout
	// lists has one feed, with the key "". The other two registries are keyed by mission id.
	lists        *feedRegistry[[]status.ListItem]
	reports      *feedRegistry[status.Report]
	missionCache *feedRegistry[cachedMission]
}

// Serve handles requests on listener until ctx ends.
func Serve(ctx context.Context, listener net.Listener, config Config) error {
	s := &server{client: config.Client.WithFrontEnd("the dashboard"), host: config.Host, checkout: config.Checkout}
	s.lists = newFeedRegistry(ctx, s.pollMissionList)
	s.reports = newFeedRegistry(ctx, s.followReports)
	s.missionCache = newFeedRegistry(ctx, holdCachedMission)
	httpServer := &http.Server{
		Handler:           s.newRouter(newAuthenticator(config.Token, listener.Addr())),
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       time.Minute,
		BaseContext:       func(net.Listener) context.Context { return ctx },
	}
	stopWatching := context.AfterFunc(ctx, func() { _ = httpServer.Close() })
	defer stopWatching()
	if err := httpServer.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *server) newRouter(auth authenticator) http.Handler {
	const missionPath = "/api/v1/missions/{mission}"
	const taskPath = missionPath + "/tasks/{task}"
	api := http.NewServeMux()
	api.HandleFunc("GET /api/v1/stream", s.streamEvents)
	api.Handle("GET /api/v1/missions", newJSONHandler(s.listMissions))
	api.Handle("GET /api/v1/inbox", newJSONHandler(s.listInbox))
	api.Handle("GET /api/v1/fleet", newJSONHandler(s.showFleet))
	api.Handle("GET /api/v1/stats", newJSONHandler(s.showStats))
	api.Handle("GET /api/v1/daily-budget", newJSONHandler(s.showDailyBudget))
	api.Handle("POST /api/v1/daily-budget", newJSONHandler(s.setDailyBudget))
	api.Handle("GET "+missionPath, newJSONHandler(withReport(s, showMission)))
	api.Handle("GET "+missionPath+"/tasks", newJSONHandler(withReport(s, listTasks)))
	api.Handle("GET "+missionPath+"/jobs", newJSONHandler(withReport(s, listJobs)))
	api.Handle("GET "+missionPath+"/errors", newJSONHandler(withReport(s, listErrors)))
	api.Handle("GET "+missionPath+"/report", newJSONHandler(s.showResult))
	api.Handle("GET "+missionPath+"/inbox", newJSONHandler(withReport(s, listPendingActions)))
	api.Handle("GET "+missionPath+"/jobs/{job}/output", newJSONHandler(s.showJobOutput))
	api.Handle("GET "+taskPath, newJSONHandler(withReport(s, showTask)))
	api.Handle("GET "+taskPath+"/logs", newJSONHandler(withTask(s, s.listTaskLogs)))
	api.Handle("GET "+taskPath+"/diff", newJSONHandler(withTask(s, s.showDiff)))
	api.Handle("POST "+missionPath+"/{command}", newJSONHandler(s.runCommand))
	api.Handle("POST "+taskPath+"/{command}", newJSONHandler(s.runCommand))
	api.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		writeError(w, newStatusErrorf(http.StatusNotFound, "the API has no %s %s; docs/api.md lists the endpoints", r.Method, r.URL.Path))
	})

	files, _ := fs.Sub(static, "static") // the constant name is valid
	root := http.NewServeMux()
	root.Handle("/api/", auth.requireAuthorization(api))
	root.Handle("GET /greeting", newJSONHandler(auth.handleHandshake))
	root.Handle("/", http.FileServerFS(files))
	return requireLocalOrigin(root)
}
