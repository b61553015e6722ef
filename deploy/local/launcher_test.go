package local

import (
	"fmt"
	"sync"
	"testing"
)

func TestConcurrentChecksRecordEachACPProgramOnce(t *testing.T) {
	const programCount = 200
	launcher := New()
	initialCount := len(launcher.getACPPrograms())
	var group sync.WaitGroup
	for i := range 2 * programCount {
		group.Go(func() {
			if launcher.CheckAgent(fmt.Sprint("acp:no-such-agent-", i/2), "auto") == nil {
				t.Error("a program that is not on PATH passed the check")
			}
		})
	}
	group.Wait()
	if added := len(launcher.getACPPrograms()) - initialCount; added != programCount {
		t.Errorf("%d programs were recorded, expected %d", added, programCount)
	}
}
