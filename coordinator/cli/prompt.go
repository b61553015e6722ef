package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/muster/muster/coordinator/client"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/shared/job"
)

// maxPatchLines limits the diff that an approval prompt shows initially.
const maxPatchLines = 200

// prompt is a dialog about one pending action. It runs in a goroutine of its own.
type prompt struct {
	target    *missionTarget
	out       io.Writer
	action    mission.PendingAction
	taskTitle string
	// limitingTaskID is the task whose budget is exhausted, or empty if it is the mission's.
	limitingTaskID string
	cancel         context.CancelFunc
	// result receives one value: true if a request has resolved the action.
	result chan bool
}

func startPrompt(ctx context.Context, target *missionTarget, out io.Writer, m *mission.Mission, action mission.PendingAction) *prompt {
	ctx, cancel := context.WithCancel(ctx)
	task := m.Task(action.Task)
	p := &prompt{
		target: target, out: out, action: action, limitingTaskID: m.FindLimitingTask(task),
		cancel: cancel, result: make(chan bool, 1),
	}
	if task != nil {
		p.taskTitle = task.Spec.Title
	}
	go func() {
		defer cancel()
		resolved, err := p.runDialog(ctx)
		if err != nil && ctx.Err() == nil && !errors.Is(err, io.EOF) {
			fmt.Fprintln(out, escapeControlCharacters(err.Error()))
		} else if err != nil {
			fmt.Fprintln(out) // end the prompt's line
		}
		p.result <- resolved && err == nil
	}()
	return p
}

// runDialog prompts until the coordinator accepts a reply, or the user postpones the action with an empty line.
func (p *prompt) runDialog(ctx context.Context) (resolved bool, err error) {
	action := p.action
	heading := strings.TrimSuffix(toSingleLine(cmp.Or(action.Task, status.GoalReviewLogID)+": "+p.taskTitle), ":")
	lipgloss.Fprintln(p.out, "\n"+boldStyle.Render(heading))
	switch action.Kind {
	case mission.ActionAnswer:
		fmt.Fprintln(p.out, "Its agent asks:\n"+quoteModelText(action.Text))
		return p.readReplies(ctx, "Your answer, or Enter for later: ", func(reply string) (bool, error) {
			return true, p.target.Answer(ctx, client.AnswerRequest{MissionID: p.target.missionID, TaskID: action.Task, Version: action.Version, Text: reply})
		})
	case mission.ActionRaiseBudget:
		fmt.Fprintln(p.out, toSingleLine("It is waiting, because "+action.Text+"."))
		return p.readReplies(ctx, "Add how much, such as 5usd or 2M, or Enter to stop here: ", func(reply string) (bool, error) {
			return true, raiseBudget(ctx, p.target, p.limitingTaskID, reply)
		})
	}
	return p.runApprovalDialog(ctx)
}

func (p *prompt) runApprovalDialog(ctx context.Context) (resolved bool, err error) {
	action := p.action
	missionID := p.target.missionID
	patch, err := p.target.GetDiff(ctx, missionID, action.Task)
	if err != nil {
		return false, err
	}
	printPatch(p.out, patch, maxPatchLines)
	fmt.Fprintln(p.out, toSingleLine("It needs approval, since "+action.Text+"."))
	if action.Evidence != "" {
		fmt.Fprintln(p.out, quoteModelText(action.Evidence))
	}
	return p.readReplies(ctx, "Approve? y, n, d for the whole diff, or Enter for later: ", func(reply string) (bool, error) {
		switch strings.ToLower(reply) {
		case "y", "yes":
			return true, p.target.Approve(ctx, client.ApproveRequest{MissionID: missionID, TaskID: action.Task, Version: action.Version})
		case "n", "no":
			return true, p.target.Reject(ctx, client.RejectRequest{MissionID: missionID, TaskID: action.Task, Version: action.Version})
		case "d":
			printPatch(p.out, patch, math.MaxInt)
		}
		return false, nil
	})
}

// readReplies prints question and calls handleReply, until that is done or the reply is empty. It prints a refusal and asks again.
func (p *prompt) readReplies(ctx context.Context, question string, handleReply func(reply string) (done bool, err error)) (bool, error) {
	for {
		discardPendingInput()
		fmt.Fprint(p.out, question)
		reply, err := readInput(ctx)
		if err != nil || reply == "" {
			return false, err
		}
		done, err := handleReply(reply)
		if _, refused := errors.AsType[*job.RefusedError](err); refused {
			fmt.Fprintln(p.out, toSingleLine(err.Error()))
		} else if done || err != nil {
			return done, err
		}
	}
}

// printPatch prints the first maxLines lines of patch in color, and the number of omitted lines.
func printPatch(out io.Writer, patch []byte, maxLines int) {
	lines := slices.Collect(strings.Lines(escapeControlCharacters(string(patch))))
	var text strings.Builder
	for _, line := range lines[:min(len(lines), maxLines)] {
		style := lipgloss.NewStyle()
		switch {
		case strings.HasPrefix(line, "diff --git "):
			style = boldStyle
		case strings.HasPrefix(line, "+"):
			style = greenStyle
		case strings.HasPrefix(line, "-"):
			style = redStyle
		}
		text.WriteString(style.Render(strings.TrimSuffix(line, "\n")) + "\n")
	}
	if len(lines) > maxLines {
		text.WriteString(faintStyle.Render("and "+status.FormatCount(len(lines)-maxLines, "line")+" more") + "\n")
	}
	lipgloss.Fprint(out, text.String())
}

// quoteModelText prefixes each line of model output, so that it cannot be mistaken for Muster's own output.
func quoteModelText(text string) string {
	return "  | " + strings.ReplaceAll(escapeControlCharacters(strings.TrimSpace(text)), "\n", "\n  | ")
}
