package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

// lfsShellFunctions emulate git-lfs, so that the test does not need it installed.
const lfsShellFunctions = `
oid() { { sha256sum || shasum -a 256; } < $1 2> /dev/null | cut -c 1-64; }
object() { echo .git/lfs/objects/$(echo $1 | cut -c 1-2)/$(echo $1 | cut -c 3-4)/$1; }
track() {
	head -c $2 /dev/urandom > ../$1; id=$(oid ../$1); mkdir -p $(dirname $(object $id)); cp ../$1 $(object $id)
	printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %s\n' $id $2 > $1
}
content() { cat $(object $(git show $1 | sed -n 's/^oid sha256://p')); }
`

func newLFSHarness(t *testing.T) *testHarness {
	t.Helper()
	h := newHarness(t, ".gitattributes", "*.bin filter=lfs diff=lfs merge=lfs -text\n")
	h.runScript(lfsShellFunctions + "track big.bin 2000000; track small.bin 5; track lost.bin 9; rm $(object $id); commit")
	return h
}

func TestLFS(t *testing.T) {
	t.Parallel()
	f := newIsolatedFleet(t)
	h := f.configureClient(newLFSHarness(t))
	m := f.submitMission(h, `
gate: test $(wc -c < big.bin) = 2000000 && test ! -e new.bin -o "$(cat new.bin)" = new && git diff --exit-code
tasks:
  - {task_id: change, run: 'printf more >> small.bin; git stash -q; test $(wc -c < small.bin) = 5 && git stash pop'}
  - {task_id: again, depends_on: change, run: 'printf again >> small.bin'}
  - {task_id: add, run: 'echo new > new.bin; touch empty.bin'}
  - {task_id: touch, run: 'touch big.bin; cksum < big.bin > sum'}
  - {task_id: spoil, max_attempts: 1, run: 'echo x > big.bin; false'}
  - {task_id: pointer, max_attempts: 1, run: 'echo x >> lost.bin'}`)
	requireNoError(t, checkContains(m.submitStderr, "so they are pointers in workspaces: lost.bin."))
	f.runWorker(m)
	s := m.fetchAndExpect("change=landed/1", "again=landed/1", "add=landed/1", "touch=landed/1", "pointer=failed")
	requireNoError(t, checkContains(s.getTask("pointer").Error, "git lfs pull"))
	h.runScript(lfsShellFunctions + `test "$(git show result:sum)" = "$(cksum < ../big.bin)"
		test "$(git diff --name-only HEAD result | xargs)" = "empty.bin new.bin small.bin sum"; test $(git cat-file -s result:empty.bin) = 0
		test $(content result:new.bin) = new; content result:small.bin > ../got; { cat ../small.bin; printf moreagain; } | cmp - ../got
		test $(content ` + s.getTask("change").Commit + `:small.bin | wc -c) = 9`)

	// Neither the submitter nor the worker transfers the large file again.
	const listLargeFilesCommand = `find "$MUSTER_HOME/mirrors" -size +1000k -exec ls -i {} +`
	stored := f.getStoredBytes()
	fetched := f.worker.runShell(listLargeFilesCommand)
	h.runScript("git merge -q result")
	m = f.submitMission(h, "tasks: [{task_id: A, run: 'cat big.bin small.bin new.bin | wc -c > size'}]")
	f.runWorker(m)
	m.fetchAndExpect("A=landed/1")
	h.runScript("test $(git show result:size) = 2000018")
	if addedBytes := f.getStoredBytes() - stored; addedBytes > 100_000 {
		t.Errorf("the second mission added %d bytes", addedBytes)
	}
	if current := f.worker.runShell(listLargeFilesCommand); current != fetched || filepath.Base(current) != h.runShell(lfsShellFunctions+"oid ../big.bin") {
		t.Errorf("the worker's LFS files changed from %q to %q", fetched, current)
	}
}

func TestMaintenanceHandlesSubmodulesAndLFSObjects(t *testing.T) {
	t.Parallel()
	h := newSubmoduleHarness(t)
	h.runScript(lfsShellFunctions + "echo '*.bin filter=lfs -text' > .gitattributes; track big.bin 100000; commit")
	h.runMuster(0, "run", "--branch", "first", "-f", h.writeMission("{task_id: A, run: 'echo made > made.bin'}"))
	h.runMuster(0, "backup", "../first.tar.gz")
	h.runScript("touch more; commit")
	h.runMuster(0, "submit", "--branch", "second", "-f", h.writeMission("{task_id: A, run: 'cat big.bin third*/lib/deep/bulk | wc -c > size'}"))

	// gc removes the first mission, and must keep the objects that the second one shares.
	h.runScript(`muster gc --older-than 0s | grep -q '^mission '; muster doctor --sandbox off; muster resume; test $(git show second:size) = 400000`)
	h.runScript(`echo damage > $(find "$MUSTER_HOME/mirrors" -path '*/lfs/objects/*' -type f); muster doctor --sandbox off | grep 'LFS object'`)
	h.runScript(`muster gc --older-than 0s; muster backup ../empty.tar.gz; test -z "$(tar tzf ../empty.tar.gz | grep -e PACKS -e lfs-)"`)

	h.runScript(lfsShellFunctions + `rm -rf .git/lfs; git branch -D first; git for-each-ref --format='delete %(refname)' refs/muster | git update-ref --stdin
		export MUSTER_HOME=$PWD/../restored; muster restore ../first.tar.gz; muster doctor --sandbox off; muster fetch
		test $(content first:made.bin) = made`)

	for i, excludePattern := range []string{`^MUSTER_PACKS/.*/lfs-`, `^MUSTER_PACKS/.*/` + h.runShell("git -C third*/lib/deep rev-parse HEAD"), `^MUSTER_BLOBS/.*/lfs-[0-9a-f]+$`} {
		writeBackupWithout(h, "first.tar.gz", "incomplete.tar.gz", regexp.MustCompile(excludePattern))
		h.runScript(fmt.Sprintf(`export MUSTER_HOME=$PWD/../incomplete%d; muster restore ../incomplete.tar.gz; muster doctor --sandbox off | grep -E 'stored data.* is (damaged or )?missing'`, i))
	}
}

func writeBackupWithout(h *testHarness, from, to string, excludePattern *regexp.Regexp) {
	original, err := os.ReadFile(filepath.Join(h.dir, from))
	requireNoError(h.t, err)
	unzipped, err := gzip.NewReader(bytes.NewReader(original))
	requireNoError(h.t, err)
	var filtered bytes.Buffer
	zipped := gzip.NewWriter(&filtered)
	r := tar.NewReader(unzipped)
	w := tar.NewWriter(zipped)
	for header, err := r.Next(); err == nil; header, err = r.Next() {
		if !excludePattern.MatchString(header.Name) {
			requireNoError(h.t, w.WriteHeader(header))
			_, err = io.Copy(w, r)
			requireNoError(h.t, err)
		}
	}
	requireNoError(h.t, errors.Join(w.Close(), zipped.Close(), os.WriteFile(filepath.Join(h.dir, to), filtered.Bytes(), 0o600)))
}
