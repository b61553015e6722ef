package cli

import (
	"context"
	_ "embed" // for demoProject
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/tools/txtar"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/session"
	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/coordinator/submission"
	"github.com/muster/muster/shared/git/checkout"
	"github.com/muster/muster/shared/job"
)

//go:embed demo.txtar
var demoProject []byte

// failingDemoTask is the task of the demo that the gate must reject.
const failingDemoTask = "shortcut"

func (a *app) newDemoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "demo", Short: "Run a real mission on a sample project; it needs Go, and no API key",
		Example: "  muster demo", Args: cobra.NoArgs,
	}
	worker := addWorkerFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		if _, err := exec.LookPath("go"); err != nil {
			return job.Refusef("the demo's project is tested with go test, and go is not on PATH: install Go, or skip the demo, since nothing else in Muster needs it")
		}
		directory, err := os.MkdirTemp("", "muster-demo-")
		if err != nil {
			return err
		}
		config := a.buildSessionConfig(cmd)
		config.WorkingDirectory = filepath.Join(directory, "shop")
		config.StateDirectory = filepath.Join(directory, "state")
		config.FleetURL = "" // the demo never uses a configured fleet
		a.replaceManager(config)
		options, err := a.getRunOptions(worker)
		if err != nil {
			return errors.Join(err, os.RemoveAll(directory))
		}
		if err := createDemoProject(ctx, config.WorkingDirectory); err != nil {
			return err
		}
		a.printNoticef("The demo runs five shell commands as tasks, with no model, on a small Go project in %s.", config.WorkingDirectory)
		a.printNoticef("The gate is go test. The task %q breaks it, and must be kept off the branch.\n", failingDemoTask)
		return a.runDemo(ctx, config.WorkingDirectory, options)
	}
	return cmd
}

func createDemoProject(ctx context.Context, directory string) error {
	files, err := txtar.FS(txtar.Parse(demoProject))
	if err != nil {
		return err
	}
	if err := os.CopyFS(directory, files); err != nil {
		return err
	}
	return checkout.CreateRepository(ctx, directory, "Muster demo", "demo@example.com", "Add the shop")
}

func (a *app) runDemo(ctx context.Context, projectDirectory string, options session.RunOptions) error {
	draft, err := submission.LoadDraft(ctx, submission.Input{Directory: projectDirectory, Path: filepath.Join(projectDirectory, "mission.yaml")})
	if err != nil {
		return err
	}
	return a.withSession(ctx, func(s *session.Session) error {
		run, err := s.NewRunner(options).Start(ctx, draft)
		if err != nil {
			return err
		}
		m, err := run.Wait(ctx)
		if err != nil {
			return a.printOutcome(ctx, s, m, err)
		}
		view := status.Describe(m)
		if slices.ContainsFunc(view.Tasks, hasUnexpectedDemoState) {
			_ = a.printOutcome(ctx, s, m, nil) // the error below replaces the mission's exit code
			return errors.New("the demo's tasks did not end in the expected states")
		}
		return printResult(a, view, func(w *textWriter) {
			w.writeLinef("")
			for _, task := range view.Tasks {
				w.writeRow(string(task.State), task.ID, task.Title)
			}
			w.writeLinef("\nAs expected: %s landed, and the gate kept %q off the branch:", status.FormatCount(m.CountTasks(mission.TaskLanded), "task"), failingDemoTask)
			w.writeExcerpt(m.Task(failingDemoTask).Failure.Detail)
			w.writeLinef("Inspect the result:\n  cd %s && export MUSTER_HOME=%s", quoteShellWord(projectDirectory), quoteShellWord(s.StateDirectory()))
			w.writeLinef("  git log --stat %s\n  muster diff %s\n  cat mission.yaml", m.Branch, failingDemoTask)
		})
	})
}

func hasUnexpectedDemoState(task status.Task) bool {
	if task.ID == failingDemoTask {
		return task.State != mission.TaskFailed
	}
	return task.State != mission.TaskLanded
}
