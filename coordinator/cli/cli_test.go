package cli

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/coordinator/mission"
)

// runCommandLine runs args with an empty state directory, no fleet and no launcher.
func runCommandLine(t *testing.T, args ...string) (exitCode int, stdout, stderr string) {
	t.Helper()
	t.Setenv("MUSTER_HOME", t.TempDir())
	t.Setenv("MUSTER_NATS_URL", "")
	t.Setenv("MUSTER_MONITOR", "")
	var stdoutBuffer, stderrBuffer strings.Builder
	a := &app{stdout: &stdoutBuffer, stderr: &stderrBuffer}
	exitCode = a.executeCommand(t.Context(), args)
	return exitCode, stdoutBuffer.String(), stderrBuffer.String()
}

func TestInvalidArgumentsExitWithUsageCode(t *testing.T) {
	for commandLine, expected := range map[string]string{
		"run":                            "give a goal in quotes",
		"run two words":                  "put the goal in quotes",
		"run mission.yaml":               "that is a file, not a goal",
		"run goal --limit 0":             "--limit must be at least 1",
		"run goal --key=":                "--key must have 1 to 256 bytes",
		"run goal --slots 0":             "--slots must be between 1 and 1000",
		"run goal --gate-slots 0":        "--gate-slots must be at least 1",
		"run goal --job-memory 512":      "at least 1MB with its unit",
		"run goal --pr --plan-only":      "Usage:   muster run",
		"retry":                          "name one task, or give --all",
		"retry a --all":                  "name one task, or give --all",
		"answer a":                       "Example: muster answer",
		"gc --older-than=-1h":            "--older-than",
		"mcp --budgets NaN":              "--budgets must be a number",
		"worker":                         "a worker needs a fleet",
		"serve --listen missing-port":    "write --listen as HOST:PORT",
		"serve --tls-cert a --tls-key b": "it needs --listen",
	} {
		exitCode, stdout, stderr := runCommandLine(t, strings.Fields(commandLine)...)
		if exitCode != exitUsage || stdout != "" || !strings.Contains(stderr, expected) {
			t.Errorf("muster %s: exit code %d, stdout %q, stderr %q; expected %d and %q on stderr", commandLine, exitCode, stdout, stderr, exitUsage, expected)
		}
	}
}

func TestJSONFlagSelectsJSONOutput(t *testing.T) {
	exitCode, stdout, _ := runCommandLine(t, "version", "--json")
	var result versionResult
	if err := json.Unmarshal([]byte(stdout), &result); exitCode != 0 || err != nil || result.Format != mission.FormatVersion {
		t.Errorf("exit code %d and stdout %q, expected JSON with format %d", exitCode, stdout, mission.FormatVersion)
	}
}

func TestParseDeadline(t *testing.T) {
	now := time.Date(2030, 1, 31, 12, 0, 0, 0, time.UTC)
	for text, expected := range map[string]time.Duration{"45m": 45 * time.Minute, "2030-01-31T18:00:00Z": 6 * time.Hour} {
		actual, err := parseDeadline(text, now)
		if err != nil || actual.Sub(now) != expected {
			t.Errorf("%s: deadline %s and error %v, expected %s from now", text, actual, err, expected)
		}
	}
	for _, text := range []string{"tomorrow", "0s", "2030-01-31T11:00:00Z"} {
		if _, err := parseDeadline(text, now); err == nil {
			t.Errorf("%s was accepted, expected an error", text)
		}
	}
}
