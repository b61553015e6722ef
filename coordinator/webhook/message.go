package webhook

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/evidence"
	"github.com/muster/muster/shared/truncate"
)

const (
	// maxActionsPerKind keeps many actions of one kind, such as failures, from displacing those of another.
	maxActionsPerKind = 20
	// Text describes the first maxActionsInText actions, each with the last maxQuotedLines lines of its evidence.
	maxActionsInText = 5
	maxQuotedLines   = 6
	maxTextBytes     = 1000
	maxEvidenceBytes = 2000
)

// Message is the body of a webhook request. Chat services display Text, and programs read the other fields.
type Message struct {
	// ID is the same in every delivery attempt, so that a receiver can deduplicate.
	ID             string                  `json:"id"`
	Type           string                  `json:"type"`
	MissionID      string                  `json:"mission_id"`
	Title          string                  `json:"title,omitempty"`
	TraceID        string                  `json:"trace_id"`
	PendingActions []mission.PendingAction `json:"needs"`
	// OmittedCount counts the actions that exceeded maxActionsPerKind.
	OmittedCount int `json:"more,omitempty"`

	Text string `json:"text"`
	// These fields are always false, so that a chat service neither formats a model's text nor fetches its links.
	Markup      bool `json:"mrkdwn"`
	UnfurlLinks bool `json:"unfurl_links"`
	UnfurlMedia bool `json:"unfurl_media"`
}

// newMessage returns an empty message whose ID is derived from e, its first event.
func newMessage(m *mission.Mission, e *mission.Event) *Message {
	return &Message{ID: fmt.Sprintf("%s-%d-%d", m.ID, e.Seq, e.Time.UnixMilli()), Type: "muster.needs", MissionID: m.ID, Title: m.Summary().Title, TraceID: m.Trace}
}

// findPendingAction returns the action that an event made necessary, or nil if there is none or it is already resolved.
func findPendingAction(m *mission.Mission, e *mission.Event) *mission.PendingAction {
	if m.CheckedMissionID != "" { // m gates a merge, and the merge command reports its outcome
		return nil
	}
	switch p := e.Payload.(type) {
	case *mission.StateChanged:
		if p.State == mission.StateFailed || p.State == mission.StateWaiting {
			return m.PendingAction()
		}
	case *mission.TaskStateChanged:
		t := m.Task(e.TaskID)
		isCurrent := p.State == t.State && t.StateChangedAt.Equal(e.Time)
		if isCurrent && p.Reason != mission.ReasonRejected { // the user who rejected a change needs no notification
			return t.PendingAction()
		}
	}
	return nil
}

func (m *Message) addAction(action mission.PendingAction) {
	sameKindCount := 0
	for _, listed := range m.PendingActions {
		if listed.Kind == action.Kind {
			sameKindCount++
		}
	}
	if sameKindCount == maxActionsPerKind {
		m.OmittedCount++
		return
	}
	action.Text = truncateBytes(action.Text, maxTextBytes)
	action.Evidence = evidence.Shorten(action.Evidence, maxEvidenceBytes)
	m.PendingActions = append(m.PendingActions, action)
}

// removeTaskActions removes the actions of a task that has changed state.
func (m *Message) removeTaskActions(task string) {
	m.PendingActions = slices.DeleteFunc(m.PendingActions, func(action mission.PendingAction) bool { return action.Task == task })
}

func truncateBytes(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return truncate.KeepPrefix(text, limit, "") + "…"
}

// actionTemplates has the summary and the suggested command for each action kind, in order of urgency.
var actionTemplates = []actionTemplate{
	{mission.ActionRepair, "The mission has stopped", "muster resume MISSION"},
	{mission.ActionAnswer, "TASK asks", "muster answer TASK TEXT -m MISSION"},
	{mission.ActionApprovePlan, "TASK waits for approval", "muster diff TASK -m MISSION, then approve or reject"},
	{mission.ActionApproveChange, "TASK waits for approval", "muster diff TASK -m MISSION, then approve or reject"},
	{mission.ActionRaiseBudget, "TASK waits for more budget", "muster budget MISSION"},
	{mission.ActionRetry, "TASK did not land", "muster retry TASK -m MISSION"},
}

type actionTemplate struct {
	kind             mission.ActionKind
	summary, command string
}

func getActionRank(action mission.PendingAction) int {
	return max(0, slices.IndexFunc(actionTemplates, func(t actionTemplate) bool { return t.kind == action.Kind }))
}

// renderText sorts the actions by urgency, and sets Text.
func (m *Message) renderText() {
	slices.SortStableFunc(m.PendingActions, func(a, b mission.PendingAction) int { return cmp.Compare(getActionRank(a), getActionRank(b)) })
	lines := []string{strings.TrimSuffix(fmt.Sprintf("Mission %s needs a person: %s", m.MissionID, escapeForChat(m.Title)), ": ")}
	described := m.PendingActions[:min(len(m.PendingActions), maxActionsInText)]
	for _, action := range described {
		template := actionTemplates[getActionRank(action)]
		lines = append(lines, "", strings.Replace(template.summary, "TASK", escapeForChat(cmp.Or(action.Task, "The mission")), 1)+": "+escapeForChat(action.Text))
		for _, line := range evidence.ListCauses(action.Evidence, maxQuotedLines) {
			line = escapeForChat(truncateBytes(line, 200))
			if line != "" {
				lines = append(lines, "| "+line)
			}
		}
		lines = append(lines, "Next: "+strings.NewReplacer("TASK", cmp.Or(shellSafeID.FindString(action.Task), "TASK"), "MISSION", m.MissionID).Replace(template.command))
	}
	if omittedCount := len(m.PendingActions) - len(described) + m.OmittedCount; omittedCount > 0 {
		lines = append(lines, "", fmt.Sprintf("%d more: muster status %s", omittedCount, m.MissionID))
	}
	m.Text = strings.Join(lines, "\n")
}

// shellSafeID matches the task ids that may appear in a suggested command. Planners choose ids, users paste the commands,
// and no shell quoting survives every chat service, so any other id is replaced by a placeholder.
var shellSafeID = regexp.MustCompile(`^[\pL\pN_][\pL\pN_./:-]*$`)

// markupEscaper disables Slack's mentions and links, which are between < and >. It also inserts a zero-width space
// into Markdown links and @name mentions, which other chat services interpret.
var markupEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "](", "]\u200b(", "@", "@\u200b")

// escapeForChat converts text to one line that a chat service displays literally.
func escapeForChat(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	})
	return markupEscaper.Replace(strings.Join(words, " "))
}
