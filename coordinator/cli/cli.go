// Package cli implements the muster command. Each command has one file, and only parses its arguments, calls
// package session, client or submission, and prints the result.
package cli

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/muster/muster/coordinator/session"
)

// app holds the state that all commands share.
type app struct {
	stdout, stderr io.Writer
	launcher       session.Launcher
	// json, verbose, natsURL and redisURL are the persistent flags.
	json, verbose     bool
	natsURL, redisURL string
	// manager is nil until the command line has been validated.
	manager *session.Manager
}

// Main runs a command line, and returns its exit code.
func Main(args []string, launcher session.Launcher) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal terminates the process immediately
	a := &app{stdout: os.Stdout, stderr: os.Stderr, launcher: launcher}
	return a.executeCommand(ctx, args)
}

// executeCommand runs the command in args, prints its error, and returns the exit code.
func (a *app) executeCommand(ctx context.Context, args []string) int {
	root := a.newRootCommand()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if a.manager != nil {
		defer a.manager.Close()
	}
	return a.reportError(ctx, cmd, err)
}

// buildSessionConfig combines the persistent flags with the environment.
func (a *app) buildSessionConfig(cmd *cobra.Command) session.Config {
	return session.Config{
		Launcher:       a.launcher,
		Version:        getVersion(),
		FleetURL:       cmp.Or(a.natsURL, os.Getenv("MUSTER_NATS_URL")),
		RedisURL:       cmp.Or(a.redisURL, os.Getenv("MUSTER_REDIS_URL")),
		AlwaysUseRedis: cmd.Flags().Changed("redis"),
		Notify:         a.printNotice,
	}
}

// replaceManager is for a command that needs another configuration than the default. No session may be open.
func (a *app) replaceManager(config session.Config) {
	a.manager.Close()
	a.manager = session.NewManager(config)
}

// withSession calls use with a new session, and closes that afterwards.
func (a *app) withSession(ctx context.Context, use func(*session.Session) error) error {
	s, err := a.manager.Connect(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	return use(s)
}
