//go:build browser

package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/muster/muster/e2e/modelserver"
)

// newTimeoutsScript returns the model script of a mission that stalls with tasks in every kind of state.
func newTimeoutsScript(dir string) func(modelserver.Request) modelserver.Reply {
	var plan []modelserver.Call
	for _, task := range [][]string{
		{"CONFIG", "Read timeouts from config"}, {"CLOCK", "Add a fake clock for tests"},
		{"API", "Time out the API client", "CONFIG"}, {"BILLING", "Time out billing calls", "CONFIG"},
		{"SEARCH", "Time out search queries", "CONFIG"}, {"MAIL", "Time out the mailer", "CONFIG", "CLOCK"},
		{"HOOKS", "Time out webhooks", "CONFIG", "CLOCK"}, {"RETRY", "Retry calls that time out", "API", "CLOCK"},
		{"LEGACY", "Remove the old client", "API"}, {"METRICS", "Count timeouts", "HOOKS"},
		{"DOCS", "Document the settings", "RETRY", "BILLING", "METRICS"},
	} {
		file := strings.ToLower(task[0]) + ".go"
		plan = append(plan, modelserver.NewCall("emit_task", toolArgs{
			"task_id": task[0], "title": task[1], "instructions": task[1] + ", in " + file + ". Mark " + task[0] + ".", "depends_on": task[2:],
			"affected_files": []string{file}, "validation": toolArgs{"test_command": "sleep 0.2; ! grep -s TODO " + file},
		}))
	}
	return func(r modelserver.Request) modelserver.Reply {
		if r.HasTool("emit_task") {
			return modelserver.ReplyInOrder(modelserver.Reply{Calls: plan})(r)
		}
		_, rest, _ := strings.Cut(r.Messages[0].Text, "Mark ")
		id, _, _ := strings.Cut(rest, ".")
		command := fmt.Sprintf("sleep 0.%d; echo 'const timeout = 30' > %s.go", len(id), strings.ToLower(id))
		switch id {
		case "BILLING":
			return modelserver.CallTool("ask_human", toolArgs{"question": "Refunds can take two minutes. Should they get a longer timeout than 30 s?"})
		case "LEGACY":
			command = "rm legacy.go"
		case "SEARCH":
			command = "echo '// TODO' > search.go"
		case "RETRY":
			command = "until test -e " + dir + "/never; do sleep 0.2; done"
		case "METRICS":
			command = "sleep 2; " + command
		}
		return modelserver.ReplyInOrder(modelserver.CallTool("bash", toolArgs{"command": command}))(r)
	}
}

// If MUSTER_TEST_SCREENSHOTS names a directory, this test also saves a screenshot of each page there, in both themes.
func TestBrowserFitsEveryPageToWideAndNarrowWindows(t *testing.T) {
	h := newHarness(t, "legacy.go", "package client\n\n// Get has no timeout.\nfunc Get(url string) error {\n\treturn fetch(url)\n}\n")
	h.env = append(h.env, modelserver.Start(t, newTimeoutsScript(h.dir)).Env("anthropic")...)
	dashboard := h.startHubWithDashboard("127.0.0.1:0", "--slots", "6", "--gate-slots", "2")
	h.runMuster(0, "submit", "Add request timeouts to every HTTP client", "--branch", "muster/timeouts",
		"--gate", "sleep 0.3; while test -e metrics.go; do sleep 0.2; done")
	mission := "/missions/" + h.waitForStates("BILLING=waiting", "LEGACY=waiting", "SEARCH=failed", "RETRY=running", "METRICS=queued").ID
	b := openBrowser(t, dashboard.URL)
	b.waitForText("td", "Add request timeouts")
	for _, page := range [][3]string{
		{"graph", mission + "/graph", "longest chain"}, {"timeline", mission + "/timeline", "Longest chain"},
		{"missions", "/missions", "muster/timeouts"}, {"tasks", mission, "Waits for the gate"}, {"queue", mission + "/queue", "Count timeouts"},
		{"budget", mission + "/budget", "└ SEARCH"}, {"errors", mission + "/errors", "The work failed"},
		{"task", mission + "/tasks/API", "Depends on"}, {"approval", mission + "/graph/LEGACY", "Approve"},
		{"inbox", "/inbox", "Approve"}, {"fleet", "/fleet", "JetStream consumers"}, {"outcomes", "/outcomes", "Kind of task"},
	} {
		b.navigateTo(page[1])
		b.waitForText("main", page[2])
		if page[0] == "task" {
			b.clickElement(".drawer button", "Transcript")
			b.waitForText(".drawer", "Attempt 1")
		}
		for _, width := range []int64{390, 1280} {
			b.runActions(chromedp.EmulateViewport(width, 800))
			b.waitForPaint()
			if evaluateScript[bool](b, `[...document.querySelectorAll('html, main, .drawer, .tab')].some(e => e.scrollWidth > e.clientWidth)`) {
				t.Errorf("%s does not fit a width of %d", page[0], width)
			}
			b.saveScreenshots(fmt.Sprint(page[0], "-", width))
		}
	}

	b.navigateTo(mission + "/budget")
	b.waitForText(".accounts", "└ SEARCH")
	if usd := evaluateScript[[]float64](b, `[...document.querySelectorAll('.list .list-row > :nth-child(3)')].map(e => -e.innerText.slice(1))`); len(usd) < 3 || !slices.IsSorted(usd) {
		t.Errorf("the accounts are not sorted by descending cost: %v", usd)
	}

	// The keyboard alone reaches a task through the graph, and through the list.
	b.navigateTo(mission)
	b.waitForText(".list-row", "SEARCH")
	b.pressKeys("2")
	b.pressKeys(kb.ArrowRight + kb.Enter)
	b.waitForText(".drawer .heading", "planner-1")
	b.pressKeys(kb.Escape)
	b.pressKeys("1")
	b.pressKeys("/" + kb.Backspace) // unlike a keyboard, the driver also types a key whose default action the page prevented
	b.pressKeys("webhooks")
	b.pressKeys(kb.Enter + kb.Enter)
	b.waitForText(".drawer .heading", "HOOKS")
}

// With -v this test logs the CPU time per frame. MUSTER_TEST_LANDED=4999 measures it with nearly all tasks landed.
func TestBrowserBoundsDOMSizeWithFiveThousandTasks(t *testing.T) {
	const tasks = 5000
	const frames = 30
	landed := 100
	_, _ = fmt.Sscan(os.Getenv("MUSTER_TEST_LANDED"), &landed)
	h := newHarness(t)
	var file strings.Builder
	file.WriteString("gate: none\ntasks:\n")
	for i := range tasks {
		run := fmt.Sprintf("mkdir -p d%d; echo > d%[1]d/%d", i/100, i)
		after := ""
		switch {
		case i == landed:
			run = "sleep 600"
		case i > landed && i-500 <= landed:
			after = fmt.Sprint("T", landed)
		case i >= 500:
			after = fmt.Sprint("T", i-500)
		}
		fmt.Fprintf(&file, "- {task_id: T%d, title: Convert module %[1]d, run: %q, depends_on: [%s]}\n", i, run, after)
	}
	dashboard := h.startHubWithDashboard("127.0.0.1:0")
	b := openBrowser(t, dashboard.URL)
	mission := "/missions/" + strings.TrimSpace(h.runMuster(0, "submit", "-f", h.writeMission(file.String())))
	b.navigateTo(mission)
	b.waitForText(".stats", "of 5,000 tasks")
	evaluateScript[bool](b, `new Promise(done => setInterval(() => document.querySelector('.stats b').innerText.replace(',', '') == %d && done(true), 100))`, landed)
	b.pressKeys(kb.End)
	b.waitForText(".list-row[aria-posinset='5000']", "landed")

	_, err := chromedp.Call(b.ctx, performance.Enable, performance.EnableParams{TimeDomain: "threadTicks"})
	requireNoError(t, err)
	const wheel = `document.querySelector('canvas').dispatchEvent(new WheelEvent('wheel', {deltaY: i < 15 ? -20 : 20, ctrlKey: true, clientX: 700, clientY: 550}))`
	for tab, scrollScript := range map[string]string{"tasks": `document.querySelector('.list').scrollTop = 100000 + i * 120`, "graph": wheel, "timeline": wheel} {
		b.navigateTo(mission + "/" + tab)
		b.waitForPaint()
		b.saveScreenshots("large-" + tab)
		before := b.getMainThreadTime()
		elements := evaluateScript[int](b, `(async () => {
			for (let i = 0; i < %d; i++) { %s; await new Promise(requestAnimationFrame); }
			return document.querySelectorAll('*').length;
		})()`, frames, scrollScript)
		t.Logf("%s: %d elements, %v a frame", tab, elements, (b.getMainThreadTime()-before)/frames)
		if elements > 500 {
			t.Errorf("the %s tab has %d elements", tab, elements)
		}
	}
}
