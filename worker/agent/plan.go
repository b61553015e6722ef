package agent

import (
	"cmp"
	"context"
	"io/fs"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/planning"
)

// RunPlanner runs Claude Code or Codex to read the workspace and emit tasks. Any edits to the workspace are discarded.
func RunPlanner(ctx context.Context, a Agent, attempt *AttemptInput, newPlannerInput func(fs.FS) planning.Input) (_ job.Conclusion, err error) {
	files, err := openWorkspace(attempt.Dir)
	if err != nil {
		return job.Conclusion{}, err
	}
	defer files.Close()
	plannerInput := newPlannerInput(files)
	prompt, err := planning.RenderPrompt(ctx, plannerInput)
	if err != nil {
		return job.Conclusion{}, err
	}
	toolset := planning.NewToolset(plannerInput)
	attempt.plannerTools = toolset.ListTools()
	session, err := a.Open(ctx, attempt)
	if err != nil {
		return job.Conclusion{}, err
	}
	defer func() { err = cmp.Or(err, session.Close()) }()
	err = session.Send(ctx, joinParagraphs(prompt.System, prompt.User))
	if err == nil && toolset.WasLastTaskRejected() {
		err = session.Send(ctx, planning.Reminder)
	}
	return toolset.GetConclusion(attempt.GetConclusion().Summary), err
}
