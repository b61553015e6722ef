package e2e

import (
	"testing"
)

func TestDemo(t *testing.T) {
	t.Parallel()
	h := newHarnessWithoutRepo(t)
	h.env = append(h.env, "TMPDIR="+h.dir, "GIT_CONFIG_COUNT=0")
	requireNoError(t, h.runForStatus(0, "demo").checkStates("tax=landed", "receipt=landed", "shortcut=failed/1"))
}
