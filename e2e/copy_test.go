package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/muster/muster/e2e/modelserver"
	"github.com/muster/muster/e2e/redistest"
	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/job"
)

const copiedSecret = "Zq7-made-up-Xk29fLp"

func newHarnessWithSecret(t *testing.T) *testHarness {
	t.Helper()
	return newHarness(t, ".gitignore", ".env\nbuild/\n", ".env.example", "REGION=eu-central-1\n",
		".env", "DEBUG=true\nPORT=5432\nREGION=eu-central-1\nSERVICE_TOKEN="+copiedSecret+"\n")
}

func (h *testHarness) expectNoStoredSecret() {
	h.t.Helper()
	h.expectOutput(`grep -rl `+copiedSecret+` "$MUSTER_HOME"; find "$MUSTER_HOME" -name .env`, "")
}

func TestCopiedFilesAreUsedButNeverStored(t *testing.T) {
	t.Parallel()
	h := newHarnessWithSecret(t)
	var sent lockedBuffer
	script := modelserver.ReplyInOrder(modelserver.CallTool("bash", toolArgs{"command": "cat .env; touch read"}))
	server := modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
		_, _ = sent.Write(r.Body)
		return script(r)
	})
	h.env = append(h.env, server.Env("anthropic")...)
	s := h.runForStatus(1, "run", "-f", h.writeMission(`
copy: [.env]
setup: test -s .env
gate: cat .env && mkdir -p build && grep TOKEN .env > build/bundle
tasks:
  - {task_id: prints, run: cat .env; cp .env "$TMPDIR"; grep REGION .env > region}
  - {task_id: agent, instructions: Look around}
  - {task_id: unignores, run: echo build/ > .gitignore}
  - {task_id: pastes, run: grep TOKEN .env > notes, max_attempts: 1}`))
	requireNoError(t, s.checkStates("prints=landed", "agent=landed", "unignores=landed", "pastes=failed"))
	requireNoError(t, checkContains(s.getTask("pastes").Error, "a secret from a copied file (.env) into notes"))
	h.expectOutput("git diff --name-only main "+s.Branch+" | xargs", ".gitignore read region")
	requireNoError(t, checkContains(h.runMuster(0, "logs", "prints"), "DEBUG=true\nPORT=5432\nREGION=eu-central-1\nSERVICE_TOKEN=[redacted]\n"))
	requests := sent.String()
	requireNoError(t, checkContains(requests, "SERVICE_TOKEN=[redacted]"))
	if output := requests + h.runShell("muster events --json; muster logs agent; muster diff pastes; git log -p --all"); strings.Contains(output, copiedSecret) {
		t.Errorf("the output contains the secret:\n%s", output)
	}
	h.expectNoStoredSecret()

	// A mission that is reopened gets the copied files again.
	h.runMuster(0, "retry", "pastes")
	requireNoError(t, checkContains(h.runForStatus(1, "resume").getTask("pastes").Error, "into notes"))
	h.expectNoStoredSecret()
}

func TestSetupOutputWithASecretIsOnDiskOnlyDuringAJob(t *testing.T) {
	t.Parallel()
	h := newHarnessWithSecret(t)
	file := h.writeMission(`
env: [SIGNALS]
copy: [.env]
setup: mkdir build && cp .env build/env && cp .env unignored && echo >> $SIGNALS/setups
tasks:
  - {task_id: A, run: cmp .env build/env && cmp .env unignored && touch a}
  - {task_id: B, run: cmp .env build/env && cmp .env unignored && touch b}`)
	for _, setups := range []string{"1", "2"} {
		s := h.runForStatus(0, h.withSignalsWritable("run", "--slots", "1", "-f", file)...)
		h.expectOutput("git diff --name-only main "+s.Branch+" | xargs", "a b")
		h.expectOutput(`grep -c '' "$SIGNALS/setups"`, setups)
		h.expectNoStoredSecret()
	}
}

func TestPackageDirectoriesAreCachedWithoutSecrets(t *testing.T) {
	t.Parallel()
	h := newHarness(t, ".gitignore", ".env\nnode_modules/\n", ".env", "MAIL_HOST=smtp.example.com\nSERVICE_TOKEN="+copiedSecret+"\n")
	const mission = `
env: [SIGNALS]
copy: [.env]
setup: mkdir -p node_modules/.cache && echo smtp.example.com > node_modules/mailer && echo >> $SIGNALS/setups%s
tasks: [{task_id: A, run: grep -h TOKEN .env node_modules/* > node_modules/.cache/bundle && wc -l < node_modules/.cache/bundle > a}]`
	for _, run := range []struct{ setup, setups, found string }{
		{"", "1", "1"}, {"", "1", "1"}, {" && grep TOKEN .env > node_modules/client", "2", "2"},
	} {
		s := h.runForStatus(0, h.withSignalsWritable("run", "--slots", "1", "-f", h.writeMission(fmt.Sprintf(mission, run.setup)))...)
		h.expectOutput(`grep -c '' "$SIGNALS/setups"`, run.setups)
		h.expectOutput("git show "+s.Branch+":a | xargs", run.found)
		h.expectNoStoredSecret()
	}
}

func TestGitAttributesDoNotLeakASecretIntoAStore(t *testing.T) {
	t.Parallel()
	h := newHarnessWithSecret(t)
	h.writeFiles(".gitattributes", "* text=auto\n*.bin filter=lfs -text\n", ".gitignore", "")
	h.runShell("git add .git?* && git commit -qm attributes && echo .env > .git/info/exclude")
	s := h.runForStatus(1, "run", "-f", h.writeMission(`
copy: [.env]
tasks:
  - {task_id: good, run: echo fine > fine.bin}
  - {task_id: text, run: grep TOKEN .env > notes, max_attempts: 1}
  - {task_id: large, run: grep TOKEN .env > notes.bin, max_attempts: 1}`))
	requireNoError(t, s.checkStates("good=landed/1", "text=failed", "large=failed"))
	requireNoError(t, checkContains(s.getTask("large").Error, "into notes.bin"))
	h.expectNoStoredSecret()
	h.expectOutput(`git --git-dir "$(echo "$MUSTER_HOME"/mirrors/*/)" cat-file --batch-all-objects --batch | grep -ac `+copiedSecret+` || true`, "0")
}

func TestACopyOfACommittedFileIsNoSecret(t *testing.T) {
	t.Parallel()
	const settings = "DATABASE_URL=postgres://app:example@db/app\n"
	h := newHarness(t, ".gitignore", ".env\n", ".env.example", settings, ".env", settings)
	requireNoError(t, h.runForStatus(0, "run", "-f", h.writeMission(`{copy: [.env], tasks: [{task_id: A, run: cp .env.example .env.test}]}`)).checkStates("A=landed/1"))
}

func TestCopySupportsSubmodulesAndSymlinks(t *testing.T) {
	t.Parallel()
	h := newHarness(t, ".gitignore", "keys\n", "../lib/.gitignore", ".env\n", "../vault/key", copiedSecret)
	h.runShell(`(cd ../lib && git init -q && git add -A && git commit -qm lib) &&
		git -c protocol.file.allow=always submodule add -q ../lib && git commit -qm lib && ln -s ../vault keys && cp keys/key lib/.env`)
	s := h.runForStatus(0, "run", "-f", h.writeMission(`{copy: [lib/.env, keys], tasks: [{task_id: A, run: cmp lib/.env keys/key && touch a}]}`))
	h.expectOutput("git diff --name-only main "+s.Branch, "a")
	h.expectNoStoredSecret()
}

func TestCopyRejectsMissingTrackedAndOversizedFiles(t *testing.T) {
	t.Parallel()
	h := newHarnessWithSecret(t)
	h.writeFiles("build/large", strings.Repeat("x", 17<<20))
	for name, cause := range map[string]string{".env.local": "there is no file .env.local", ".env.example": "git does not ignore", "build/": "over the limit"} {
		h.startProcess("muster", "run", "-f", h.writeMission("{copy: [.env, "+name+"], tasks: [{task_id: A, run: touch a}]}")).waitForStderr(cause).expectExit(2)
	}
	h.expectNoStoredSecret()
}

func TestCopiesReachARestrictedWorkerAndAreDeletedAfterItsCrash(t *testing.T) {
	t.Parallel()
	h := newHarnessWithSecret(t)
	redis := redistest.Start(t)
	_, hubInfo := h.startHub("--slots", "1", "--listen", "127.0.0.1:0", "--redis", redis)
	remote := newHarnessWithoutRepo(t, "MUSTER_NATS_URL="+hubInfo.WorkerURL, "MUSTER_REDIS_URL="+redis)
	worker := remote.startProcess("muster", remote.withSignalsWritable("worker", "--drain", "0s")...).waitForStderr("ready")
	// The hub has one slot, so the worker gets at least one of the tasks.
	h.runMuster(0, "submit", "-f", h.writeMission(`
copy: .env
env: SIGNALS
tasks: [{task_id: A, run: &wait test -s .env && touch $SIGNALS/copied; sleep 60}, {task_id: B, run: *wait}]`))
	remote.runShell(`until test -e "$SIGNALS/copied"; do sleep 0.05; done`)
	h.expectOutput("muster backup ../backup.tgz > /dev/null && gzip -dc ../backup.tgz | grep -ac -e COPIES -e "+copiedSecret+" || true", "0")

	worker.kill()
	h.runMuster(0, "cancel")
	remote.runShell("MUSTER_NATS_URL= muster gc")
	remote.expectNoStoredSecret()
	requireNoError(t, waitUntil(func() error {
		if remaining := h.runShell(`grep -rl ` + copiedSecret + ` "$MUSTER_HOME" || true`); remaining != "" {
			return fmt.Errorf("the secret is still in %s", remaining)
		}
		return nil
	}))
}

func TestGCRemovesCopiesThatOutlivedTheirMission(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.startRole(nil, "coordinator")
	h := f.configureClient(newHarness(t))
	id := strings.TrimSpace(h.runMuster(0, "submit", "-f", h.writeMission(`{task_id: A, run: touch a}`)))
	// The coordinator has no record of these copies, so they remain as they would after its crash.
	b, err := bus.Connect(bus.RemoteConfig{URL: f.natsURL})
	requireNoError(t, err)
	defer b.Close()
	requireNoError(t, b.PutCopies(t.Context(), id, "repo", &job.CopiedFiles{RedactedValues: []string{copiedSecret}}))
	h.runMuster(0, "gc")
	_, err = b.GetCopies(t.Context(), id, "repo")
	requireNoError(t, err)

	h.runMuster(0, "cancel")
	h.runMuster(0, "gc")
	_, err = b.GetCopies(t.Context(), id, "repo")
	if !errors.Is(err, bus.ErrNotFound) {
		t.Errorf("reading the copies after gc returned %v, expected ErrNotFound", err)
	}
}
