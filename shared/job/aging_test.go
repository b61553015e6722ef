package job

import (
	"testing"
	"time"
)

func TestPriorityAgingServesAWaitingLevelAfterOneStepPerLevel(t *testing.T) {
	const urgentLevel = 0
	const backgroundLevel = 2
	hasWork := func(level int) bool { return level == urgentLevel || level == backgroundLevel }
	var aging PriorityAging
	start := time.Unix(1e9, 0)
	// The more urgent level wins a tie, so the other one needs one further step.
	for step, expected := range []int{urgentLevel, urgentLevel, urgentLevel, backgroundLevel, urgentLevel} {
		actual, found := aging.SelectLevel(start.Add(time.Duration(step)*AgingStep), hasWork)
		if !found || actual != expected {
			t.Fatalf("after %d steps SelectLevel = %d, %t, expected %d", step, actual, found, expected)
		}
		aging.MarkServed(actual)
	}
}

func TestPriorityAgingResetsALevelWithoutWork(t *testing.T) {
	var aging PriorityAging
	start := time.Unix(1e9, 0)
	aging.SelectLevel(start, func(level int) bool { return level == 1 })
	if level, found := aging.SelectLevel(start, func(int) bool { return false }); found {
		t.Errorf("SelectLevel = %d, expected no level", level)
	}
	if level, _ := aging.SelectLevel(start.Add(time.Hour), func(int) bool { return true }); level != 0 {
		t.Errorf("SelectLevel = %d, expected 0", level)
	}
}
