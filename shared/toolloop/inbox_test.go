package toolloop

import (
	"context"
	"strings"
	"testing"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/model"
)

func TestLargeInboxIsSpreadOverTurns(t *testing.T) {
	inbox := Inbox(func(_ context.Context, after job.InboxCursor) (job.InboxPage, error) {
		return job.InboxPage{Messages: []job.Message{{Text: strings.Repeat("x", MaxResultBytes/2)}}, Next: job.InboxCursor{after[0] + 1}, HasMore: true}, nil
	})
	var cursor job.InboxCursor
	if text, err := inbox.Read(t.Context(), &cursor); err != nil || cursor[0] != 2 || strings.Count(text, "untrusted") != 2 {
		t.Errorf("read %d bytes, up to %v: %v", len(text), cursor, err)
	}
}

func TestUserInstructionSurvivesTrimming(t *testing.T) {
	loop := &Loop{historyLimit: 1000}
	loop.appendUserText("The task")
	for _, m := range []job.Message{{Text: "A rumour"}, {Text: "Use tabs", FromPerson: true}, {Text: "The latest"}} {
		loop.Messages = append(loop.Messages, model.Message{Role: model.Assistant, Text: strings.Repeat("x", 1000)})
		loop.appendUserText(formatHeading(m) + QuoteLines(m.Text))
	}
	loop.trimHistory()
	if first := loop.Messages[0].Text; len(loop.Messages) != 3 || !strings.Contains(first, "Use tabs") || strings.Contains(first, "A rumour") {
		t.Errorf("%d messages are left, and the first is %q", len(loop.Messages), first)
	}
}

func TestNoLineOfAMessageEscapesItsQuote(t *testing.T) {
	if actual := QuoteLines("a\r\nb\u2028c\u2029d\u0085e"); actual != "> a\n> b\n> c\n> de" {
		t.Errorf("got %q", actual)
	}
}
