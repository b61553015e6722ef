// Package spectest has the assertions that the tests of spec and loader share.
package spectest

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

// AssertErrors checks that the message of err has one line for each expected text, in order. "…" in a text matches any
// substring.
func AssertErrors(t *testing.T, err error, expected ...string) {
	t.Helper()
	lines := strings.Split(fmt.Sprint(err), "\n")
	ok := err != nil && len(lines) == len(expected)
	for i := 0; ok && i < len(expected); i++ {
		rest := lines[i]
		for part := range strings.SplitSeq(expected[i], "…") {
			var found bool
			_, rest, found = strings.Cut(rest, part)
			ok = ok && found
		}
	}
	if !ok {
		t.Errorf("actual:\n%.2000v\nexpected:\n%s", err, strings.Join(expected, "\n"))
	}
}

// AssertEqual checks that actual and expected are deeply equal.
func AssertEqual[T any](t *testing.T, actual, expected T) {
	t.Helper()
	if !reflect.DeepEqual(actual, expected) {
		t.Errorf("actual   %+v\nexpected %+v", actual, expected)
	}
}
