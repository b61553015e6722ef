package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func checkContains(text, substring string) error {
	if !strings.Contains(text, substring) {
		return fmt.Errorf("expected %q in:\n%s", substring, text)
	}
	return nil
}

// waitTimeout is reached only by a failing test.
const waitTimeout = 2 * time.Minute

// waitUntil polls until condition returns nil. After waitTimeout it returns the last error.
func waitUntil(condition func() error) error {
	deadline := time.Now().Add(waitTimeout)
	for delay := 20 * time.Millisecond; ; delay = min(2*delay, 500*time.Millisecond) {
		if err := condition(); err == nil || time.Now().After(deadline) {
			return err
		}
		time.Sleep(delay)
	}
}

func checkAtLeast(actual, minimum int, unit string) error {
	if actual < minimum {
		return fmt.Errorf("%d %s, expected at least %d", actual, unit, minimum)
	}
	return nil
}

func requireEqual(t *testing.T, actual, expected string) {
	t.Helper()
	if actual != expected {
		t.Fatalf("actual:\n%s\nexpected:\n%s", actual, expected)
	}
}

func (h *testHarness) expectOutput(command, expected string) {
	h.t.Helper()
	if actual := h.runShell(command); actual != expected {
		h.t.Errorf("%s printed:\n%s\nwant:\n%s", command, actual, expected)
	}
}

func expectExitWithStderr(h *testHarness, code int, expected string, args ...string) {
	h.t.Helper()
	p := h.startProcess("muster", args...)
	p.expectExit(code)
	requireNoError(h.t, checkContains(p.stderr.String(), expected))
}
