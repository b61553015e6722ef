package cli

import (
	"cmp"
	"context"
	"errors"
	"net"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/session"
	"github.com/muster/muster/coordinator/submission"
	"github.com/muster/muster/coordinator/web"
	"github.com/muster/muster/shared/job"
)

const (
	// defaultDashboardAddress has a fixed port, so that an open page reconnects to a restarted server.
	defaultDashboardAddress = "127.0.0.1:7411"
	dashboardUsage          = "the dashboard's loopback `host:port` (default " + defaultDashboardAddress + ", or a free port if that is in use)"
)

// dashboard is a server that is listening but not yet serving. Its exported fields are the JSON output of muster dashboard.
type dashboard struct {
	URL   string `json:"url"`
	API   string `json:"api"`
	Token string `json:"token"`

	listener net.Listener
	config   web.Config
}

func (a *app) newDashboardCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "dashboard", Short: "Monitor and control missions in a browser, or through a JSON API", Args: cobra.NoArgs,
		Long:    "Serve the dashboard and its API on loopback until interrupted. The link that this prints contains the page's key; --json adds the API's token.",
		Example: "  muster dashboard\n  muster dashboard --listen 127.0.0.1:8080 --json",
	}
	address := cmd.Flags().String("listen", "", dashboardUsage)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		return a.withSession(ctx, func(s *session.Session) error {
			server, err := a.openDashboard(ctx, s, *address)
			if err != nil {
				return err
			}
			if err := printResult(a, server, func(w *textWriter) { w.writeLinef("%s", server.URL) }); err != nil {
				return err
			}
			a.printNotice("Open that link in a browser. Anyone who has it can control your missions. Ctrl-C stops the dashboard, not the missions.")
			return server.serveRequests(ctx)
		})
	}
	return cmd
}

func (a *app) openDashboard(ctx context.Context, s *session.Session, address string) (*dashboard, error) {
	token, err := web.LoadToken(s.StateDirectory())
	if err != nil {
		return nil, err
	}
	listener, err := a.openDashboardListener(address)
	if err != nil {
		return nil, err
	}
	repository, _ := a.manager.FindCheckout(ctx) // only a retry of a mission with copied files needs a checkout
	return &dashboard{
		URL:      web.FormatURL(token, listener.Addr()),
		API:      "http://" + listener.Addr().String() + "/api/v1",
		Token:    token,
		listener: listener,
		config:   web.Config{Client: s.Client, Token: token, Checkout: repository, Host: s},
	}, nil
}

// openDashboardListener listens on address. If that is empty, it uses defaultDashboardAddress, or any free port if that is in use.
func (a *app) openDashboardListener(address string) (net.Listener, error) {
	listener, err := web.Listen(cmp.Or(address, defaultDashboardAddress))
	switch {
	case !errors.Is(err, syscall.EADDRINUSE):
		return listener, submission.NewInputError(err)
	case address != "":
		return nil, job.Refusef("%s is taken: give the dashboard another port, or port 0 for any free one", address)
	}
	a.printNoticef("%s is taken, so the dashboard uses another port this time.", defaultDashboardAddress)
	return web.Listen("127.0.0.1:0")
}

func (d *dashboard) serveRequests(ctx context.Context) error {
	return web.Serve(ctx, d.listener, d.config)
}
