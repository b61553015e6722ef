package job

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestAsFailureUnwrapsOrAttributesToTheWorker(t *testing.T) {
	conflict := Failf(CauseConflict, "conflict in %s", "a.go")
	if actual := AsFailure(fmt.Errorf("merge: %w", conflict)); actual != conflict {
		t.Errorf("AsFailure of a wrapped failure = %+v, expected %+v", actual, conflict)
	}
	if actual := AsFailure(errors.New("disk error")); *actual != (Failure{Cause: CauseWorkerLost, Reason: "disk error"}) {
		t.Errorf("AsFailure of a plain error = %+v, expected CauseWorkerLost", actual)
	}
	if actual := AsFailure(nil); actual != nil {
		t.Errorf("AsFailure(nil) = %+v, expected nil", actual)
	}
}

func TestOutcomeIsAlwaysAKnownLabel(t *testing.T) {
	for expected, failure := range map[string]*Failure{"ok": nil, "question": {Cause: CauseQuestion}, "lost": {Cause: "unknown cause"}} {
		if actual := failure.Outcome(); actual != expected {
			t.Errorf("the outcome of %+v is %q, expected %q", failure, actual, expected)
		}
	}
}

func TestSummarizeNamesListsAtMostFive(t *testing.T) {
	for names, expected := range map[string]string{"": "", "a b c d e": "a, b, c, d, e", "a b c d e f g": "a, b, c, d, e and 2 more"} {
		if actual := SummarizeNames(strings.Fields(names)); actual != expected {
			t.Errorf("SummarizeNames(%q) = %q, expected %q", names, actual, expected)
		}
	}
}

func TestCatchPanicReturnsTheValueAndTheStack(t *testing.T) {
	err := CatchPanic(func() error { panic("injected") })
	panicErr, isPanic := errors.AsType[*PanicError](err)
	if !isPanic {
		t.Fatalf("CatchPanic = %v, expected a *PanicError", err)
	}
	failure := panicErr.AsFatal("worker")
	if failure.Cause != CauseFatal || !strings.Contains(failure.Reason, "injected") || !strings.Contains(failure.Detail, t.Name()) {
		t.Errorf("AsFatal = %+v, expected CauseFatal with the panic's value and stack", failure)
	}
	if err := CatchPanic(func() error { return ErrJobEnded }); !errors.Is(err, ErrJobEnded) {
		t.Errorf("CatchPanic = %v, expected the error of the action", err)
	}
}
