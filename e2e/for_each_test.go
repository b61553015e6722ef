package e2e

import (
	"fmt"
	"testing"
)

func TestForEachMakesATaskForEachFileWhateverItsName(t *testing.T) {
	t.Parallel()
	names := []string{"-n.txt", "a b.txt", "it's \"$(touch ran)\".txt", "line\nbreak.txt", "st*r.txt", "A B.txt"}
	files := []string{"other.md", ""}
	for _, name := range names {
		files = append(files, name, "old\n")
	}
	h := newHarness(t, files...)
	h.writeFiles("uncommitted.txt", "old\n")
	file := h.writeMission(`
- {task_id: M, for_each: "*.txt", run: 'cat {file} > "$TMPDIR/old" && echo new > "{file}"', validation: {test_command: "grep -q new '{file}'"}}
- {task_id: count, depends_on: M, run: cat ./*.txt | grep -c new > count}`)
	requireNoError(t, checkContains(h.runMuster(0, "validate", file), "7 tasks, up to 6 at once"))
	requireNoError(t, h.runForStatus(0, "run", "-f", file, "--branch", "done").checkStates("M/A B.txt=landed", "count=landed/1"))
	h.expectOutput("git show done:count; git diff --name-only --diff-filter=A main done", "6\ncount")

	// If the branch exists, for_each matches its files.
	file = h.writeMission(`{task_id: N, for_each: "cou*", run: "echo 7 > {file}"}`)
	h.startProcess("muster", "run", "-f", file).waitForStderr("no committed file matches").expectExit(2)
	requireNoError(t, h.runForStatus(0, "run", "-f", file, "--branch", "done").checkStates("N/count=landed"))
}

func TestLargeForEachDependencyUsesABarrier(t *testing.T) {
	t.Parallel()
	const fileCount = 101 // the smallest count for which a barrier task is added
	h := newHarness(t)
	h.runShell(fmt.Sprintf("mkdir src && for i in $(seq %d); do touch src/$i; done && git add src && git commit -qm files", fileCount))
	s := h.runForStatus(0, "run", "-f", h.writeMission(fmt.Sprintf(`
gate: none
tasks:
  - {task_id: FIRST, for_each: src, run: "echo first > {file}"}
  - {task_id: SECOND, for_each: src, depends_on: FIRST, max_attempts: 1, run: "test $(cat src/* | grep -c first) = %d"}`, fileCount)))
	requireNoError(t, s.checkStates("succeeded", "FIRST/all=unchanged", "SECOND/src/1=unchanged/1"))
}
