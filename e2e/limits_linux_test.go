package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

func TestOversizedInputIsRejectedInBoundedMemory(t *testing.T) {
	t.Parallel()
	var manyTasks, aliasBomb strings.Builder
	for i := range 50_001 {
		fmt.Fprintf(&manyTasks, "- {task_id: t%d, run: x}\n", i)
	}
	aliasBomb.WriteString("task_id: A\nrun: x\ncreates: &a0 [x, x, x, x, x, x, x, x, x]\nuses:\n")
	for i := range 30 {
		fmt.Fprintf(&aliasBomb, "  - &a%d [%s*a%d]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 8), i)
	}
	for name, test := range map[string]struct {
		mission, expectedPattern string
		code                     int
	}{
		"file":       {"", "16 MiB", 2},
		"tasks":      {manyTasks.String(), "50,?000", 2},
		"task":       {"{task_id: A, run: " + strings.Repeat("x", 257<<10) + "}", "256 KiB", 2},
		"alias bomb": {aliasBomb.String(), "alias", 2},
		"change":     {"{task_id: A, max_attempts: 1, run: truncate -s 10G big}", "100 MiB", 1},
		"output":     {"{task_id: A, max_attempts: 1, timeout: 2s, run: 'yes'}", "timed out", 1},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t)
			file := h.writeMission(test.mission)
			if test.mission == "" {
				requireNoError(t, os.Truncate(file, 10<<30))
			}
			p := h.startProcess("muster", "run", "-f", file)
			p.expectExit(test.code)
			if !regexp.MustCompile(test.expectedPattern).MatchString(p.stderr.String()) {
				t.Errorf("stderr does not match %q: %.2000s", test.expectedPattern, p.stderr.String())
			}
			limit := int64(300)
			if isRaceDetectorEnabled() {
				limit *= 5
			}
			if peak := p.cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10; peak > limit {
				t.Errorf("the peak memory of %d MB exceeds the limit", peak)
			}
		})
	}
}
