package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/coordinator/eventlog"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/session"
	"github.com/muster/muster/coordinator/status"
)

// idleReportDelay is the time without events after which the view reports what the mission waits for.
const idleReportDelay = 1500 * time.Millisecond

// progressView implements session.View. It prints a line for each notable event and, on a terminal, a live view below them.
type progressView struct {
	session *session.Session
	out     io.Writer
	// live is nil unless out is a terminal, and prompter is nil unless prompts are allowed too.
	live          *liveView
	prompter      *prompter
	lastEventTime time.Time
	// lastWaitReason prevents repeated reports of one wait.
	lastWaitReason string
	// suspended is true while a prompt is displayed. Lines go to bufferedLines meanwhile.
	suspended     bool
	bufferedLines []string
}

// newProgressView is a session.ViewFactory.
func (a *app) newProgressView(options session.ViewOptions) session.View {
	v := &progressView{session: options.Session, out: a.stderr, lastEventTime: time.Now()}
	if isTerminal(a.stderr) {
		v.live = startLiveView(a.stderr)
		if options.AllowPrompts {
			v.prompter = newPrompter(&missionTarget{Session: options.Session, missionID: options.MissionID}, v)
		}
	}
	return v
}

func (v *progressView) ShowUpdate(ctx context.Context, update eventlog.Update) {
	lines := v.describeEvents(update)
	if len(update.Events) > 0 {
		v.lastEventTime = time.Now()
	}
	if time.Since(v.lastEventTime) > idleReportDelay {
		v.lastEventTime = time.Now()
		if reason := v.describeWait(ctx, update.Mission); reason != v.lastWaitReason && reason != "" {
			v.lastWaitReason = reason
			lines = append(lines, toSingleLine("Waiting for "+reason+"."))
		}
	}
	switch {
	case v.suspended:
		v.bufferedLines = append(v.bufferedLines, lines...)
	case v.live != nil:
		v.live.showUpdate(update, lines)
	case len(lines) > 0:
		fmt.Fprintln(v.out, strings.Join(lines, "\n"))
	}
}

func (v *progressView) PromptUser(ctx context.Context, m *mission.Mission) bool {
	return v.prompter != nil && v.prompter.updatePrompts(ctx, m)
}

func (v *progressView) Close() {
	if v.prompter != nil {
		v.prompter.cancelPrompt()
	}
	v.flushOutput()
}

func (v *progressView) describeEvents(update eventlog.Update) []string {
	var lines []string
	for i := range update.Events {
		event := &update.Events[i]
		state := event.NewTaskState()
		if v.live != nil && (state == mission.TaskRunning || state == mission.TaskQueued) {
			continue // the live view shows running and queued tasks
		}
		if line := describeEvent(update.Mission, event); line != "" {
			lines = append(lines, toSingleLine(line))
		}
	}
	return lines
}

// describeWait returns the reason why m makes no progress, or "" while it has running jobs.
func (v *progressView) describeWait(ctx context.Context, m *mission.Mission) string {
	if blocker := v.session.GetWriteBlocker(); blocker != nil {
		return blocker.Error()
	}
	if len(m.Jobs) > 0 {
		return ""
	}
	return findPrimaryWait(v.session.GetStatus(ctx, m))
}

// suspendOutput removes the live view, so that a prompt can use the terminal.
func (v *progressView) suspendOutput() {
	if !v.suspended {
		v.flushOutput()
		v.suspended = true
	}
}

func (v *progressView) resumeOutput() {
	if v.suspended {
		v.flushOutput()
		v.suspended = false
		v.live = startLiveView(v.out)
	}
}

// flushOutput closes the live view if it is running, and prints the buffered lines.
func (v *progressView) flushOutput() {
	if v.live != nil && !v.suspended {
		v.live.close()
	}
	for _, line := range v.bufferedLines {
		fmt.Fprintln(v.out, line)
	}
	v.bufferedLines = nil
}

// findPrimaryWait returns the wait reason of the mission, or else that of its first ready or queued task.
func findPrimaryWait(view status.Mission) string {
	if view.WaitingFor != "" {
		return view.WaitingFor
	}
	for _, task := range slices.Concat(view.Planners, view.Tasks) {
		if task.State == mission.TaskReady || task.State == mission.TaskQueued {
			return task.WaitingFor
		}
	}
	return ""
}
