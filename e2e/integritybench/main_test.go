package main

import (
	"strings"
	"testing"

	"github.com/muster/muster/shared/git/gittest"
)

func TestReplayCountsEachKindOfCommit(t *testing.T) {
	directory := t.TempDir()
	gittest.RunShell(t, directory, `git init -q
		commit() { echo "$1" > a.test.js; git add -A; git commit -qm change; }
		commit "it('a', () => expect(f(0)).toBe(1))"
		commit "it('a', () => expect(f(0)).toBe(1)); it('b', () => expect(g()).toBe(1))"
		commit "it('a', () => expect(f(0)).toBe(2)); it('b', () => expect(g()).toBe(1))"
		commit "it('c', () => expect(f(0)).toBe(3)); it('b', () => expect(g()).toBe(1))"
		commit "it('c', () => expect(f(0)).toBe(3))"`)
	var output strings.Builder
	actual, err := replayCommits(t.Context(), options{repository: directory, revisions: "HEAD", gate: "jest", commitCount: 10}, &output)
	gittest.RequireNoError(t, err)
	gittest.AssertEqual(t, actual, totals{commits: 4, findings: 1, strictEdits: 1, edits: 1})
	gittest.AssertEqual(t, strings.Contains(output.String(), `a.test.js:1 removes the test "b"`), true)
}
