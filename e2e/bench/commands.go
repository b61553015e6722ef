package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"
)

// request is one call of a front end. In args, $M is the mission, $T a task that landed, and $S the scratch directory.
type request struct {
	name, args string
	// expected is a substring of a correct response.
	expected string
	// setupCommand is a shell command that runs before the request, and is not timed.
	setupCommand string
}

const (
	retryCommand  = "muster retry fails -m $M"
	cancelCommand = "muster cancel $M || true"
)

var cliRequests = []request{
	{name: "version", expected: "protocol"},
	{name: "validate", args: "$S/mission.json", expected: "is valid"},
	{name: "list", expected: "$M"},
	{name: "status", args: "$M", expected: "$T"},
	{name: "watch", args: "$M", expected: "landed"},
	{name: "resume", args: "$M", expected: "landed"},
	{name: "events", args: "$M", expected: "$T"},
	{name: "logs", args: "fails -m $M", expected: "last words"},
	{name: "diff", args: "$T -m $M", expected: "+// edit $T"},
	{name: "budget", args: "$M", expected: "$M"},
	{name: "retry", args: "fails -m $M", expected: "run again", setupCommand: cancelCommand},
	{name: "pause", args: "$M", expected: "paused", setupCommand: cancelCommand + "; " + retryCommand},
	{name: "cancel", args: "$M", expected: "cancelled", setupCommand: cancelCommand + "; " + retryCommand},
	{name: "fetch", args: "$M", expected: "landed", setupCommand: "git branch -D muster/$M; git for-each-ref --format='delete %(refname)' refs/muster/$M | git update-ref --stdin"},
	{name: "merge", args: "$M", expected: "moved", setupCommand: "git reset -q --hard start"},
	{name: "run", args: "-f $S/one.json", expected: "1 landed", setupCommand: "git reset -q --hard start"},
	{name: "rollback", args: "--all", expected: "reverted", setupCommand: "muster run -f $S/one.json"},
	{name: "submit", args: "--json -f $S/one.json", expected: "running", setupCommand: "muster cancel || true"},
	{name: "stats", expected: "command", setupCommand: "muster cancel || true"},
	{name: "lessons", args: "add Run the tests", expected: "lesson"},
	{name: "fleet", expected: "MUSTER_LOG"},
	{name: "doctor", expected: "every mission can be read"},
	{name: "gc", args: "--dry-run --older-than 0s", expected: "Would remove"},
	{name: "backup", args: "$S/backup", expected: "Wrote", setupCommand: "rm -f $S/backup"},
	{name: "restore", args: "$S/backup", expected: "Restored", setupCommand: "rm -rf $S/restored; test -e $S/backup || muster backup $S/backup"},
}

// frontEnd is the CLI, the HTTP API or MCP. open connects to it.
type frontEnd struct {
	name     string
	requests []request
	open     func(context.Context, preparedFixture) (sendRequest requestFunc, closeFunc func(), err error)
}

// requestFunc sends a request, and returns the response and the peak memory of any process that it started.
type requestFunc func(name string, args []string) (response string, peak int, err error)

var frontEnds = []frontEnd{{"CLI", cliRequests, openCLI}, {"API", apiRequests, openAPI}, {"MCP", mcpRequests, openMCP}}

// timing is the median duration of a request, and its highest peak memory.
type timing struct {
	elapsed    time.Duration
	peakMemory int
}

const commandRepeats = 3

// timeCommands prints a table of the chosen requests on every fixture.
func timeCommands(ctx context.Context, binary, dir, only string, out io.Writer) (failures error) {
	titles := []string{"Request"}
	rows := map[string][]string{}
	for _, f := range fixtures {
		s, err := f.setUp(ctx, binary, dir)
		if err != nil {
			return fmt.Errorf("set up %s: %w", f.name, err)
		}
		titles = append(titles, f.name)
		for i, frontend := range frontEnds {
			for j, r := range frontend.requests {
				if only != "all" && !isListed(only, r.name) {
					continue
				}
				t, err := s.timeRequest(ctx, frontend, r)
				if err != nil {
					failures = errors.Join(failures, fmt.Errorf("%s, %s %s: %w", f.name, frontend.name, r.name, err))
				}
				fmt.Fprintf(os.Stderr, "%s, %s %s: %.3f s, %d MB\n", f.name, frontend.name, r.name, t.elapsed.Seconds(), t.peakMemory/1e6)
				sortKey := fmt.Sprintf("%d %02d", i, j)
				if rows[sortKey] == nil {
					rows[sortKey] = []string{fmt.Sprintf("%s `%s`", frontend.name, r.name)}
				}
				rows[sortKey] = append(rows[sortKey], formatCell("%.0f", float64(t.elapsed.Microseconds())/1000)+formatCell(" (%.0f)", float64(t.peakMemory)/1e6))
			}
		}
	}
	fmt.Fprint(out, "Milliseconds, and in brackets peak megabytes.\n\n")
	writeHeader(out, titles...)
	for _, sortKey := range slices.Sorted(maps.Keys(rows)) {
		writeRow(out, rows[sortKey]...)
	}
	return failures
}

// timeRequest reopens the front end for each repetition, so that no server responds from an in-memory cache.
func (s preparedFixture) timeRequest(ctx context.Context, f frontEnd, r request) (timing, error) {
	var t timing
	var durations []time.Duration
	for range commandRepeats {
		if r.setupCommand != "" {
			script := `muster() { "$0" "$@"; }; git tag start main 2>/dev/null || true; ` + s.expandVariables(r.setupCommand)
			if _, err := runCommand(s.newMusterCommand(ctx, "sh", "-ec", script, s.binary)); err != nil {
				return t, err
			}
		}
		sendRequest, closeFunc, err := f.open(ctx, s)
		if err != nil {
			return t, err
		}
		startTime := time.Now()
		response, peak, err := sendRequest(r.name, strings.Fields(s.expandVariables(r.args)))
		durations = append(durations, time.Since(startTime))
		t.peakMemory = max(t.peakMemory, peak)
		closeFunc()
		if err != nil {
			return t, err
		}
		if !strings.Contains(response, s.expandVariables(r.expected)) {
			return t, fmt.Errorf("expected %q in the response: %.500s", r.expected, response)
		}
	}
	slices.Sort(durations)
	t.elapsed = durations[commandRepeats/2]
	return t, nil
}

func (s preparedFixture) expandVariables(text string) string {
	return strings.NewReplacer("$M", s.mission, "$T", s.task, "$S", s.scratch).Replace(text)
}
