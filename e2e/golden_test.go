package e2e

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/muster/muster/e2e/modelserver"
)

// The golden files in testdata/golden pin Muster's machine-readable interface: --json output, stored events,
// commits, the HTTP API, MCP, and the names of commands and flags. After an intended change, run
//
//	go test ./e2e -run Golden -update
//
// and review the diff. With -muster PATH, the files are written from, or compared with, another binary.

func TestGoldenInterface(t *testing.T) {
	t.Parallel()
	r := newGoldenRecorder(newHarness(t, "go.mod", "module example.com/app\n"), modelserver.ReplyInOrder())
	r.isReadOnly = true
	r.appendSection("commands and flags", strings.Join(r.listCommandFlags(nil), "\n"))
	r.recordCommand(0, "schema")
	r.recordCommandTypes("version")
	r.expectGolden("commands")

	for _, flags := range [][]string{nil, {"--allow-approve", "--allow-spend"}} {
		list, err := newMCPClient(r.testHarness, flags...).ListTools(t.Context(), nil)
		requireNoError(t, err)
		encoded, err := json.Marshal(list.Tools)
		requireNoError(t, err)
		if flags == nil {
			r.recordJSON("mcp tool names, by default", gjson.GetBytes(encoded, "#.name").Raw)
		} else {
			r.recordJSON("mcp tools, with "+strings.Join(flags, " "), string(encoded))
		}
	}
	r.expectGolden("mcp-tools")

	r.isReadOnly = false
	r.maskCurrentUser()
	r.recordCommand(0, "init")
	r.recordCommand(0, "validate", r.writeMission("[{task_id: A, run: touch a}, {task_id: B, run: touch b, depends_on: A}]"))
	r.recordLessonCommands()
	r.expectGolden("project")
}

var (
	helpFlagPattern    = regexp.MustCompile(`(?m)^ +((?:-\w, )?--[a-z-]+)`)
	commandNamePattern = regexp.MustCompile(`(?m)^([a-z]+)\t`)
)

// listCommandFlags returns a line with the flags of command, and one for each of its subcommands.
func (r *goldenRecorder) listCommandFlags(command []string) []string {
	help := r.runMuster(0, slices.Concat(command, []string{"--help"})...)
	_, flagSection, _ := strings.Cut(help, "\nFlags:\n")
	line := strings.Join(slices.Concat([]string{"muster"}, command), " ") + ":"
	for _, match := range helpFlagPattern.FindAllStringSubmatch(flagSection, -1) {
		line += " " + strings.ReplaceAll(match[1], ", ", "|")
	}
	lines := []string{line}
	if !strings.Contains(help, " [command]\n") {
		return lines
	}
	completions := r.runMuster(0, slices.Concat([]string{"__complete"}, command, []string{""})...)
	for _, match := range commandNamePattern.FindAllStringSubmatch(completions, -1) {
		lines = append(lines, r.listCommandFlags(slices.Concat(command, match[1:]))...)
	}
	slices.Sort(lines)
	return lines
}

func (r *goldenRecorder) recordLessonCommands() {
	added := r.runMuster(0, "lessons", "add", "Tests need TZ=UTC", "--json")
	id := r.listLessons()[0].ID
	r.addLiteral(id, "<lesson>")
	r.recordJSON("muster lessons add", added)
	r.recordCommand(0, "lessons", "list")
	r.recordCommand(0, "lessons", "search", "tests")
	r.recordCommand(0, "lessons", "export", "playbook.md")
	r.recordCommand(0, "lessons", "import", "playbook.md")
	r.recordCommand(0, "lessons", "forget", id)
}
