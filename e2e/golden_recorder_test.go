package e2e

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/muster/muster/e2e/modelserver"
)

var updateGolden = flag.Bool("update", false, "rewrite the files in testdata/golden")

// goldenRecorder collects normalized output in a transcript, and compares that with a golden file.
type goldenRecorder struct {
	*testHarness
	normalizer
	transcript strings.Builder
}

// newGoldenRecorder connects h to a model server that runs script.
func newGoldenRecorder(h *testHarness, script func(modelserver.Request) modelserver.Reply) *goldenRecorder {
	h.env = append(h.env, modelserver.Start(h.t, script).Env("anthropic")...)
	h.env = append(h.env, "TZ=UTC")
	r := &goldenRecorder{testHarness: h}
	resolvedDirectory, err := filepath.EvalSymlinks(h.dir)
	requireNoError(h.t, err)
	r.addLiteral(resolvedDirectory, "<directory>")
	r.addLiteral(h.dir, "<directory>")
	return r
}

// maskCurrentUser replaces the USER@HOST under which muster records this test's commands.
func (r *goldenRecorder) maskCurrentUser() {
	current, err := user.Current()
	requireNoError(r.t, err)
	host, err := os.Hostname()
	requireNoError(r.t, err)
	r.addLiteral(current.Username+"@"+host, "<user>")
}

// expectGolden compares the transcript with testdata/golden/name.txt, and starts a new transcript.
func (r *goldenRecorder) expectGolden(name string) {
	r.t.Helper()
	path := filepath.Join("testdata", "golden", name+".txt")
	actual := r.transcript.String()
	r.transcript.Reset()
	if *updateGolden {
		requireNoError(r.t, os.WriteFile(path, []byte(actual), 0o644))
	}
	expectFileContent(r.t, path, actual)
}

func expectFileContent(t *testing.T, path, actual string) {
	t.Helper()
	diff := exec.Command("diff", "-u", "-F", "^### ", path, "-")
	diff.Stdin = strings.NewReader(actual)
	if output, err := diff.CombinedOutput(); err != nil {
		t.Errorf("the output (+) differs from %s (-): %v\n%.8000s", path, err, output)
	}
}

func (r *goldenRecorder) appendSection(title, body string) {
	fmt.Fprintf(&r.transcript, "### %s\n%s\n\n", r.normalizeText(title), strings.TrimSpace(body))
}

func (r *goldenRecorder) parseJSON(title, text string) gjson.Result {
	r.t.Helper()
	if !gjson.Valid(text) {
		r.t.Fatalf("%s: the output is not one JSON value: %s", title, text)
	}
	return gjson.Parse(text)
}

// recordJSON sorts object keys, since their order is not part of the interface.
func (r *goldenRecorder) recordJSON(title, text string) {
	r.t.Helper()
	sorted := r.parseJSON(title, text).Get(`@pretty:{"sortKeys":true}`)
	r.appendSection(title, gjson.Get(r.normalizeJSON(sorted, ""), `@pretty:{"width":160,"indent":" "}`).Raw)
}

// recordTypes records only the keys and types of output whose values describe the machine or the build.
func (r *goldenRecorder) recordTypes(title, text string) {
	r.t.Helper()
	r.appendSection(title+" (types)", strings.Join(listJSONTypes(r.parseJSON(title, text), ""), "\n"))
}

// recordCommand runs muster with --json, expects exitCode, and returns the raw output.
func (r *goldenRecorder) recordCommand(exitCode int, args ...string) string {
	r.t.Helper()
	output := r.runMuster(exitCode, append(args, "--json")...)
	r.recordJSON("muster "+strings.Join(args, " "), output)
	return output
}

func (r *goldenRecorder) recordCommandTypes(args ...string) {
	r.t.Helper()
	r.recordTypes("muster "+strings.Join(args, " "), r.runMuster(0, append(args, "--json")...))
}

// recordGitLog records the hash, parents, tree, identities, dates and message of each commit of revision.
func (r *goldenRecorder) recordGitLog(revision string) {
	r.t.Helper()
	log := r.runShell("git log --format='commit %H%nparents %P%ntree %T%nauthor %an <%ae> %aI%ncommitter %cn <%ce> %cI%n%B' " + revision + " --")
	r.appendSection("git log "+revision, r.normalizeText(strings.ReplaceAll(log, "+00:00", "Z"))) // git 2.45 changed how it prints UTC
}

// recordEvents records one event per line, with its keys in their original order. Consecutive mission.adopted events
// count as one unless the fixture is unmodified: how many commands need a coordinator is an implementation detail.
func (r *goldenRecorder) recordEvents(title string, events []gjson.Result) {
	var lines []string
	previousType := ""
	for _, event := range events {
		eventType := event.Get("type").Str
		if r.isReadOnly || eventType != "mission.adopted" || previousType != eventType {
			lines = append(lines, r.normalizeJSON(event))
		}
		previousType = eventType
	}
	r.appendSection(title, strings.Join(lines, "\n"))
}

func (r *goldenRecorder) listPrintedEvents(missionID string) []gjson.Result {
	var events []gjson.Result
	for line := range strings.Lines(r.runMuster(0, "events", missionID, "--json")) {
		events = append(events, r.parseJSON("muster events", line))
	}
	return events
}

// listStoredEvents reads a mission's log records from a backup, which copies them byte for byte.
func (r *goldenRecorder) listStoredEvents(missionID string) []gjson.Result {
	r.t.Helper()
	path := filepath.Join(r.t.TempDir(), "backup.tar.gz")
	r.runMuster(0, "backup", path)
	file, err := os.Open(path)
	requireNoError(r.t, err)
	defer file.Close()
	decompressed, err := gzip.NewReader(file)
	requireNoError(r.t, err)
	archive := tar.NewReader(decompressed)
	var events []gjson.Result
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return events
		}
		requireNoError(r.t, err)
		if header.Name == "MUSTER_LOG/muster.log."+missionID {
			record, err := io.ReadAll(archive)
			requireNoError(r.t, err)
			events = append(events, gjson.ParseBytes(record).Array()...)
		}
	}
}

// recordRequest sends a request such as "GET /missions", and expects status 200.
func (r *goldenRecorder) recordRequest(dashboard *dashboardClient, request, body string) {
	r.t.Helper()
	response := dashboard.expectResponse(200, request, body)
	r.recordJSON(strings.TrimSpace(request+" "+body), response)
}

// recordStreamEvent records the first server-sent event of type eventType.
func (r *goldenRecorder) recordStreamEvent(dashboard *dashboardClient, path, eventType string) {
	r.t.Helper()
	_, stream := dashboard.sendRequest("GET "+path, "")
	defer stream.Close()
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, 1<<20)
	previousLine := ""
	for lines.Scan() {
		if previousLine == "event: "+eventType {
			r.recordJSON("GET "+path+", event "+eventType, strings.TrimPrefix(lines.Text(), "data: "))
			return
		}
		previousLine = lines.Text()
	}
	r.t.Fatalf("GET %s ended without a %s event: %v", path, eventType, lines.Err())
}

func (r *goldenRecorder) recordToolCall(client *mcpClient, tool string, input toolArgs) {
	r.t.Helper()
	r.recordJSON("mcp "+tool+" "+modelserver.NewCall(tool, input).Input, client.callTool(tool, input).raw)
}
