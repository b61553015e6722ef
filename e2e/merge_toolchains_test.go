//go:build toolchains

package e2e

import "testing"

func TestToolchainMergeSigns(t *testing.T) {
	t.Parallel()
	h, s := newMergeHarness(t)
	h.runShell(`ssh-keygen -q -t ed25519 -N secret -f ../key && echo "user@example.com $(cat ../key.pub)" > ../signers &&
git config commit.gpgSign true && git config gpg.format ssh && git config user.signingKey "$PWD/../key" &&
git config gpg.ssh.allowedSignersFile "$PWD/../signers"`)
	// There is no terminal on which to ask for the passphrase.
	expectMergeRejected(h, 1, "set to sign commits, and could not")

	h.runShell(`ssh-keygen -q -p -P secret -N "" -f ../key`)
	requireNoError(t, checkContains(h.runMuster(0, "merge"), "3 signed commits"))
	const logCommand = "git log -3 --format='%T %an %at %B' "
	requireEqual(t, h.runShell(logCommand+"main"), h.runShell(logCommand+s.Head))
	requireNoError(t, checkContains(h.runMuster(0, "merge"), "already has all"))

	h.runShell("touch mine && git add mine && git commit -qm mine")
	h.runMuster(0, "rollback", "--task", "C")
	h.runMuster(0, "merge")
	requireEqual(t, h.runShell("git log --format=%G? | tr -d '\n'; git status --porcelain"), "GGGGGN")
}

func TestToolchainMergeGatesAndPushesLargeFiles(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	h.runShell("git lfs install && git lfs track '*.bin' && git add -A && git commit -qm lfs")
	newGitHubServer(h)
	h.runMuster(0, "run", "-f", h.writeMission(`{gate: test ! -e a.bin || grep -q content a.bin, tasks: [{task_id: A, run: echo content > a.bin}]}`))
	h.runShell("touch mine && git add mine && git commit -qm mine && muster merge && muster pr")
	requireEqual(t, h.runShell("cat a.bin; git status --porcelain; find ../acme/widget.git/lfs/objects -type f -exec cat {} +"), "content\ncontent")
}
