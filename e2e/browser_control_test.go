//go:build browser

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/muster/muster/e2e/modelserver"
)

func TestBrowserMonitorsAndControlsAMissionAcrossARestart(t *testing.T) {
	server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
		if r.Turn == 1 {
			return modelserver.CallTool("write_file", toolArgs{"path": "answer", "content": r.LastMessage()})
		}
		return modelserver.ReplyInOrder(modelserver.CallTool("ask_human", toolArgs{"question": "How long a timeout?"}))(r)
	})
	h := newHarness(t, "old", "the old client\n")
	h.env = append(h.env, server.Env("anthropic")...)
	dashboard := h.startHubWithDashboard("127.0.0.1:0")
	b := openBrowser(t, "http://"+dashboard.getAddress())
	b.waitForText("main", "needs its key")
	_, key, _ := strings.Cut(dashboard.URL, "#key=")
	b.navigateTo("key=" + key)
	b.waitForText("main", "No missions yet")
	if storedText := evaluateScript[string](b, `location.href + document.cookie + JSON.stringify([localStorage, sessionStorage])`); strings.Contains(storedText, key) {
		t.Errorf("a script can read the key: %s", storedText)
	}

	h.runMuster(0, "submit", "-f", h.writeMission(fmt.Sprintf(`
- {task_id: FIRST, title: Prepare, run: 'echo preparing; until test -e %[1]s/one; do sleep 0.05; done; echo fresh > first'}
- {task_id: DROP, depends_on: FIRST, run: rm old}
- {task_id: ASK, depends_on: FIRST, instructions: Set the timeout}
- {task_id: LAST, depends_on: [DROP, ASK], max_attempts: 1, run: 'test -e %[1]s/two && echo last > last'}`, h.getFlagDirectory())))
	b.clickElement("td a", "Prepare")
	b.clickElement(".list-row", "running")
	b.clickElement(".drawer button", "Transcript")
	b.waitForText(".drawer pre", "\npreparing")
	h.setFlag("one")
	b.waitForText(".drawer .heading", "landed")
	b.clickElement(".drawer button", "Diff")
	b.waitForText(".drawer .file", "+fresh")

	b.pressKeys(kb.Escape)
	b.pressKeys("i")
	b.waitForText("article", "-the old client", "How long a timeout?")
	b.clickElement("textarea", "")
	b.pressKeys("30 seconds")
	b.clickElement("button:enabled", "Approve")
	h.waitForStates("DROP=landed", "ASK=waiting")

	// Typed text survives other updates and a server restart.
	dashboard.process.kill()
	b.waitForText("#connection", "Offline")
	h.startHubWithDashboard(dashboard.getAddress())
	b.waitForText("#connection", "Live")
	requireNoError(t, waitUntil(func() error {
		return checkContains(evaluateScript[string](b, `'' + document.querySelectorAll('article').length`), "1")
	}))
	b.clickElement("button", "Answer")
	s := h.waitForStates("ASK=landed", "LAST=failed")

	h.setFlag("two")
	b.clickElement("article button", "Retry")
	b.clickElement("dialog button", "Retry")
	b.waitForText("main", "Nothing needs you")
	b.navigateTo("/missions/" + s.ID)
	b.waitForText(".heading", "succeeded")
	h.runMuster(0, "fetch")
	requireNoError(t, checkContains(h.runShell("git show "+s.Branch+":answer"), "30 seconds"))
	requireNoError(t, checkContains(h.runMuster(0, "events"), "through the dashboard"))
}

func TestBrowserShowsMarkupAndEscapesAsText(t *testing.T) {
	const markup = `<img src=x onerror=console.error(1)><script>console.error(2)</script>`
	h := newHarness(t, "<b>old", markup+"\x1b[2J\u202e\u200b\U000e0041\n")
	dashboard := h.startDashboard()
	id := h.runForStatus(3, "run", "-f", h.writeMission(fmt.Sprintf(`
- {task_id: A, title: %q, run: cat *old; rm *old}
- {task_id: C, depends_on: A, run: echo c > c}
- {task_id: B, max_attempts: 1, run: cat *old; false, affected_files: ["<i>x"]}`, markup))).ID
	b := openBrowser(t, dashboard.URL)
	const escaped = markup + `\x1b[2J\u202e\u200b\ue0041`
	for _, view := range [][3]string{
		{"/missions", "td", markup}, {"/missions/" + id, "h1", markup}, {"/missions/" + id, ".list-row", markup},
		{"/missions/" + id + "/errors", "pre", escaped}, {"/inbox", ".file", "-" + escaped}, {"/inbox", "summary", "<b>old"},
		{"/missions/" + id + "/graph/B", ".drawer dd", "<i>x"},
	} {
		b.navigateTo(view[0])
		b.waitForText(view[1], view[2])
		if elementCount := evaluateScript[int](b, `document.querySelectorAll('main img, body script, summary b, dd i').length`); elementCount > 0 {
			t.Errorf("text became %d elements in %s", elementCount, view[0])
		}
	}
	b.clickElement(".drawer button", "Transcript")
	b.waitForText(".drawer section pre", escaped)

	// Without a hub, a command is applied, and the page shows how to resume the mission.
	b.navigateTo("/missions/" + id + "/inbox")
	b.clickElement("button", "Approve")
	b.waitForText(".notice", "muster resume "+id)
	b.clickElement("button", "Pause")
	b.waitForText(".heading", "paused")
	b.clickElement("button", "Cancel")
	b.clickElement("dialog button", "Cancel mission")
	b.waitForText(".heading", "cancelled")
}
