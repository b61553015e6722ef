package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"

	"github.com/muster/muster/coordinator/eventlog"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/coordinator/status"
	"github.com/muster/muster/shared/job"
)

// liveView redraws a few lines at the bottom of a terminal. It does not read stdin, so Ctrl-C still raises SIGINT.
type liveView struct {
	program *tea.Program
	done    chan struct{}
	// pendingLines are printed above the view with the next frame.
	pendingLines  []string
	lastFrameTime time.Time
}

const (
	frameInterval    = 100 * time.Millisecond
	maxDisplayedJobs = 8
	progressBarWidth = 24
)

var (
	boldStyle  = lipgloss.NewStyle().Bold(true)
	faintStyle = lipgloss.NewStyle().Faint(true)
	greenStyle = lipgloss.NewStyle().Foreground(lipgloss.Green)
	redStyle   = lipgloss.NewStyle().Foreground(lipgloss.Red)
)

// frame is the Bubble Tea model, which consists only of the text to display.
type frame string

func (f frame) Init() tea.Cmd  { return nil }
func (f frame) View() tea.View { return tea.NewView(string(f)) }

func (f frame) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if next, ok := msg.(frame); ok {
		return next, nil
	}
	return f, nil
}

func startLiveView(terminal io.Writer) *liveView {
	v := &liveView{done: make(chan struct{})}
	v.program = tea.NewProgram(frame(""), tea.WithOutput(terminal), tea.WithInput(nil), tea.WithoutSignalHandler())
	go func() {
		defer close(v.done)
		_, _ = v.program.Run() // a failed view does not affect the mission or its printed outcome
	}()
	return v
}

// showUpdate queues lines, and draws a frame if frameInterval has elapsed.
func (v *liveView) showUpdate(update eventlog.Update, lines []string) {
	v.pendingLines = append(v.pendingLines, lines...)
	if update.CaughtUp && time.Since(v.lastFrameTime) >= frameInterval {
		v.sendFrame(renderFrame(update.Mission))
	}
}

func (v *liveView) sendFrame(f frame) {
	v.lastFrameTime = time.Now()
	v.program.Send(f)
	for _, line := range v.pendingLines {
		v.program.Send(tea.Println(line)())
	}
	v.pendingLines = nil
}

func (v *liveView) close() {
	v.sendFrame("")
	v.program.Quit()
	<-v.done
}

// renderProgressBar returns a bar of succeeded and failed tasks, followed by the number of succeeded tasks.
func renderProgressBar(m *mission.Mission) string {
	taskCount := m.Summary().Tasks
	finishedPlannerCount := len(m.Tasks) - taskCount - m.ActivePlannerCount()
	succeededCount := max(0, m.CountTasks(mission.TaskLanded)+m.CountTasks(mission.TaskUnchanged)-finishedPlannerCount)
	failedCount := m.CountTasks(mission.TaskFailed) + m.CountTasks(mission.TaskSkipped) + m.CountTasks(mission.TaskExpired)
	succeededWidth := progressBarWidth * succeededCount / max(1, taskCount)
	failedWidth := progressBarWidth * failedCount / max(1, len(m.Tasks))
	remainingWidth := max(0, progressBarWidth-succeededWidth-failedWidth)
	return greenStyle.Render(strings.Repeat("━", succeededWidth)) + redStyle.Render(strings.Repeat("━", failedWidth)) +
		faintStyle.Render(strings.Repeat("─", remainingWidth)) + " " + boldStyle.Render(fmt.Sprintf("%d/%d", succeededCount, taskCount))
}

func renderFrame(m *mission.Mission) frame {
	header := fmt.Sprintf("%s  %d in the queue  %s  %s", renderProgressBar(m), m.CountTasks(mission.TaskQueued),
		formatSpending(status.DescribeSpending(m.Budget.Account)), faintStyle.Render(formatElapsed(m.CreatedAt)))
	lines := []string{"", header}
	jobs := slices.SortedFunc(maps.Values(m.Jobs), func(a, b *mission.Job) int { return cmp.Compare(a.ID, b.ID) })
	for _, j := range jobs[:min(len(jobs), maxDisplayedJobs)] {
		lines = append(lines, fmt.Sprintf("%s %s", faintStyle.Render(fmt.Sprintf("%-10s %6s", j.Kind, formatElapsed(j.StartedAt))), toSingleLine(formatJobTitle(j))))
	}
	if omittedCount := len(jobs) - maxDisplayedJobs; omittedCount > 0 {
		lines = append(lines, faintStyle.Render(fmt.Sprintf("and %d more", omittedCount)))
	}
	return frame(strings.Join(lines, "\n"))
}

func formatJobTitle(j *mission.Job) string {
	switch {
	case j.IsGoalReview():
		return "the goal"
	case j.Kind != job.KindGate && j.Wait.Reason != "":
		return j.Task.ID() + " waits for " + status.DescribeJobWait(j.Wait)
	case j.Kind != job.KindGate:
		return j.Task.ID() + " " + j.Task.Spec.Title
	case j.Purpose == mission.PurposeQueue:
		return "confirming " + job.SummarizeNames(j.ListTestedTaskIDs())
	case j.Purpose == mission.PurposeScreening:
		return "screening " + job.SummarizeNames(j.ListTestedTaskIDs())
	case j.Purpose == mission.PurposeUntil:
		return "the until command"
	case j.Purpose == mission.PurposeIsolation:
		return "the suspect " + j.Task.ID()
	}
	return "the " + string(j.Purpose) + formatRepoSuffix(j.Repo.Name)
}

func formatElapsed(since time.Time) string {
	return max(0, time.Since(since)).Round(time.Second).String()
}
