package e2e

import (
	"strings"
	"testing"

	"github.com/muster/muster/e2e/modelserver"
)

// hostileNote has Markdown, HTML, a mention, a closing keyword and a terminal escape sequence.
const hostileNote = "Ask @ann. Fixes #1\n# Heading <img src=x> [link](https://example.com) \x1b[2J"

// runMissionWithNote runs one agent task, whose reviewer approves it with hostileNote. It returns the closing output.
func runMissionWithNote(h *testHarness) string {
	startReviewedModel(h, "echo hello >greeting", func(r modelserver.Request) modelserver.Reply {
		return modelserver.SubmitVerdict(r, "approve", hostileNote)
	})
	return h.runMuster(0, "run", "-f", h.writeMission(reviewedTask))
}

func TestEveryFrontEndShowsReport(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	github := newGitHubServer(h)
	closingOutput := runMissionWithNote(h)
	markdown := h.runMuster(0, "report")
	requireNoError(t, checkContains(markdown, "  - Note: `Ask @\u2060ann. Fixes\u2060 #1 # Heading <img src=x> [link](https://example.com) [2J`\n"))
	h.runMuster(0, "pr")
	_, body := github.getSinglePullRequest()
	requireNoError(t, checkContains(body, markdown))
	requireEqual(t, newMCPClient(h).callTool("report", toolArgs{}).Text, markdown)
	apiResponse := h.startDashboard().expectResponse(200, "GET /missions/"+h.runForStatus(0, "status").ID+"/report", "")
	for _, text := range []string{closingOutput, markdown, apiResponse, h.runMuster(0, "report", "--json")} {
		for _, expected := range []string{"I wrote the greeting.", "approved", "# Heading"} {
			requireNoError(t, checkContains(text, expected))
		}
		if strings.Contains(text, "\x1b") || strings.Contains(text, "\n# Heading") {
			t.Errorf("the reviewer's note is not shown as text in:\n%s", text)
		}
	}
}
