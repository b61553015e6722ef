package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/report"
	"github.com/muster/muster/coordinator/session"
	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/coordinator/submission"
	"github.com/muster/muster/shared/spec/loader"
)

// printOutcome prints the state of m after a run that returned runErr, and returns the command's error.
func (a *app) printOutcome(ctx context.Context, s *session.Session, m *mission.Mission, runErr error) error {
	if m.ID == "" {
		return runErr
	}
	view := status.Describe(m)
	textView := view
	if staged, ok := errors.AsType[*client.StagedError](runErr); ok { // the result is under another ref than the branch
		if view.Repos == nil {
			textView.Name = staged.Ref
		} else {
			textView.Repos = slices.Clone(view.Repos)
			textView.Repos[slices.Index(m.Repos, m.RepoByID(staged.Repo))].Name = staged.Ref
		}
	}
	if ctx.Err() != nil && s.RequiresResume() && view.State == mission.StateRunning {
		textView.State = "interrupted"
	}
	if err := printResult(a, view, func(w *textWriter) { writeOutcome(w, textView, report.Build(m), s.RequiresResume()) }); err != nil {
		return err
	}
	return getExitError(ctx, m, runErr)
}

// printPlan is printOutcome for a plan-only mission. If that has succeeded, it prints the plan as a mission file.
func (a *app) printPlan(ctx context.Context, s *session.Session, draft *submission.Draft, m *mission.Mission, runErr error) error {
	if runErr != nil || m.State != mission.StateSucceeded {
		return a.printOutcome(ctx, s, m, runErr)
	}
	plan := draft.BuildPlan(m)
	a.printNoticef("Planned %s. Cost: %s.", status.FormatCount(len(plan.Tasks), "task"), formatSpending(status.Describe(m).Spending))
	text, err := loader.Marshal(plan)
	if err != nil {
		return err
	}
	if a.json {
		return printJSON(a.stdout, plan)
	}
	var comments []byte
	for _, task := range m.Tasks {
		if task.IsPlanner {
			comments = append(comments, status.FormatPlanComment(task)...)
		}
	}
	return a.printRaw(append(comments, text...))
}
