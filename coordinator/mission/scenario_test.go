package mission

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var updateFlag = flag.Bool("update", false, "rewrite the expected traces and digests in testdata")

// traceSeparator is the line between a directive's input and its expected trace.
const traceSeparator = "----"

// TestScenarios runs the files in testdata/scenarios.
//
// A file is a list of directives, separated by blank lines. A directive has optional comment lines, one or
// more commands (see scenario.runCommand), the line "----", and the expected trace: the commands' replies,
// the stored events, the published offers and the stopped jobs.
func TestScenarios(t *testing.T) {
	paths, err := filepath.Glob("testdata/scenarios/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found %d scenario files, error %v", len(paths), err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) { runScenarioFile(t, path) })
	}
}

func runScenarioFile(t *testing.T, path string) {
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	s := &scenario{t: t}
	var directives []string
	for directive := range strings.SplitSeq(strings.TrimSpace(string(content)), "\n\n") {
		input, expected, _ := strings.Cut(directive, "\n"+traceSeparator)
		s.trace = nil
		for line := range strings.SplitSeq(input, "\n") {
			if !strings.HasPrefix(line, "#") {
				s.runCommand(line)
			}
		}
		actual := strings.Join(s.trace, "\n")
		if !*updateFlag && actual != strings.TrimSpace(expected) {
			t.Fatalf("%s:\n%s\nactual trace:\n%s\nexpected trace:%s", path, input, actual, expected)
		}
		directives = append(directives, strings.TrimSpace(input+"\n"+traceSeparator+"\n"+actual))
	}
	if *updateFlag {
		writeGoldenFile(t, path, strings.Join(directives, "\n\n")+"\n")
	}
}

func writeGoldenFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

// jsonObject is a JSON object whose values are not decoded. Traces are made from the stored and the wire
// form, so that they do not depend on the Go types.
type jsonObject map[string]json.RawMessage

func toJSONObject[T any](t fatalReporter, value T) jsonObject {
	encoded, err := json.Marshal(value)
	if err != nil {
		t.Fatalf("encode %T: %v", value, err)
	}
	return decodeJSON[jsonObject](t, string(encoded))
}

func decodeJSON[T any](t fatalReporter, text string) T {
	var value T
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("decode %s: %v", text, err)
	}
	return value
}

// formatFields lists the fields as key=value, sorted by key, without omittedKeys.
func (o jsonObject) formatFields(omittedKeys ...string) string {
	var fields []string
	for _, key := range slices.Sorted(maps.Keys(o)) {
		if !slices.Contains(omittedKeys, key) {
			fields = append(fields, key+"="+strings.ReplaceAll(string(o[key]), `"`, ""))
		}
	}
	return strings.Join(fields, " ")
}

// formatEvent returns the trace line of a stored event, without the fields that repeat the input or the type.
func formatEvent(event jsonObject) string {
	header := fmt.Sprintf("%s %s %s", event["seq"], event["type"], event["task_id"])
	header = strings.TrimSpace(strings.ReplaceAll(header, `"`, ""))
	fields := event.formatFields("v", "seq", "time", "type", "mission_id", "trace_id", "task_id", "task_state", "mission_state", "charter", "spec")
	return strings.TrimSpace(header + " " + fields)
}
