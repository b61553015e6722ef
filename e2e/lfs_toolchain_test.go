//go:build toolchains

package e2e

import "testing"

func TestToolchainGitLFS(t *testing.T) {
	t.Parallel()
	f := newIsolatedFleet(t)
	h := f.configureClient(newHarness(t))
	h.runScript(`git lfs install; git config --global protocol.file.allow always
		git init -q ../art; (cd ../art; git lfs track '*.png'; echo picture > a.png; commit)
		git init -q --bare ../origin.git; git remote add origin file://$PWD/../origin.git; git config lfs.storage elsewhere
		git submodule add -q file://$PWD/../art; git lfs track '*.bin'; echo one > 'a b.bin'; commit; git push -q origin main`)
	// The second file is larger than a change may be in git.
	m := f.submitMission(h, `
gate: test $(wc -c < zeros.bin) = 110000000
tasks: [{task_id: A, run: 'cat art/a.png >> "a b.bin"; head -c 110000000 /dev/zero > zeros.bin'}]`)
	f.runWorker(m)
	m.fetchAndExpect("A=landed/1")
	h.runScript(`test -z "$(git status --porcelain)"; git checkout -q result; git lfs fsck; test -z "$(git status --porcelain)"; git push -q origin result
		git clone -q --branch result file://$PWD/../origin.git ../clone; cd ../clone
		test "$(xargs < 'a b.bin')" = "one picture"; test $(wc -c < zeros.bin) = 110000000`)
}

// Where git-lfs is installed for the whole machine, git in a workspace uses that.
func TestToolchainGitLFSOnTheWorker(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	h.runScript(`git lfs install; git lfs track '*.bin'; echo one > a.bin; commit`)
	requireNoError(t, h.runForStatus(0, "run", "--branch", "result", "-f", h.writeMission(`
task_id: A
run: git lfs install --skip-repo && git diff --exit-code && rm a.bin && git checkout a.bin && cat a.bin a.bin > b.bin`)).checkStates("A=landed/1"))
	h.runScript(`git checkout -q result; test "$(xargs < b.bin)" = "one one"`)
}
