package sandbox

import (
	"os"
	"strings"
	"testing"
	"time"
)

func TestGuardCommandsWriteOnlyWhatIsGranted(t *testing.T) {
	m := newTestMachine(t)
	for _, name := range []string{"data/file", "extra/file", "home/state/objects/file"} {
		m.writeFile(name, "text")
	}
	grant := m.newGrant()
	grant.Readable = append(grant.Readable, m.getPath("home/state/objects"))
	job := m.openJob(m.newSandbox(Options{WritablePaths: []string{m.getPath("extra")}, ReadablePaths: []string{m.getPath("data")}}), grant)
	job.expectSuccess(
		"mkdir a b; echo >a/f; ln a/f b/link; $HELPER rename a/f b/f; chmod 600 b/f; touch -t 200101010000 b/f; mv b $HOME; rm -r $HOME/b",
		"echo >$ROOT/extra/new", "echo >$TMPDIR/new",
		"cat $ROOT/data/file $ROOT/home/state/objects/file", "ls $ROOT/data /usr /etc",
		"head -c 1 /dev/urandom >/dev/null; echo >/dev/stderr",
		"git init -q; git commit -q --allow-empty -m empty")
	job.expectDenial(
		"echo >$ROOT/data/file", "echo >$ROOT/data/new", "rm -f $ROOT/data/file", "echo >/usr/new", "echo >$ROOT/home/state/objects/file",
		"ln -s $ROOT/data/file soft; echo >soft", "ln $ROOT/data/file hard", "mknod null c 1 3",
		"chmod 000 $ROOT/data/file", "chmod 000 soft", "chmod 000 $ROOT/home/state/token", "touch -t 200101010000 $ROOT/data/file")
	job.expectUnreadable("home/state/token")
	info, err := os.Stat(m.getPath("data/file"))
	if err != nil || info.Mode().Perm() == 0 || info.Size() != 4 || time.Since(info.ModTime()) > time.Hour {
		t.Errorf("the read-only file has changed: %+v, %v", info, err)
	}
}

func TestGuardOtherProjectsAndTheCheckoutAreHidden(t *testing.T) {
	m := newTestMachine(t)
	secrets := []string{"srv/other/.env", "home/other/.env", "home/checkout/.env", "home/checkout/bin/ignored", "home/checkout/lib/ignored",
		"home/tools/.env", "home/other/lib/source"}
	for _, name := range secrets {
		m.writeFile(name, "made-up")
	}
	m.writeFile("home/tools/first", "#!/bin/sh\n")
	m.writeFile("home/other/bin/second", "#!/bin/sh\n")
	t.Setenv("PATH", strings.Join(append(joinEach(m.getPath("home"), []string{"checkout/bin", "tools", "other/bin"}), os.Getenv("PATH")), ":"))
	job := m.openDefaultJob()
	job.expectUnreadable(secrets...)
	job.expectSuccess("first; second")
}

func TestGuardAnActivatedEnvironmentInTheCheckoutIsAToolchain(t *testing.T) {
	m := newTestMachine(t)
	m.writeFile("home/checkout/.venv/pyvenv.cfg", "home = /usr/bin")
	m.writeFile("home/checkout/.venv/bin/tool", "#!/bin/sh\n")
	t.Setenv("PATH", m.getPath("home/checkout/.venv/bin")+":"+os.Getenv("PATH"))
	s := m.newSandbox(Options{})
	m.openJob(s, m.newGrant()).expectUnreadable("home/checkout/.venv/pyvenv.cfg")
	grant := m.newGrant()
	grant.SharesVirtualEnvironment = true
	job := m.openJob(s, grant)
	job.expectSuccess("tool")
	job.expectDenial("echo >$ROOT/home/checkout/.venv/bin/tool")
}

func TestGuardPrivatePathsAreHiddenInsideGrantedOnes(t *testing.T) {
	m := newTestMachine(t)
	for _, name := range []string{"etc/creds", "etc/open", "extra/deep/state/token", "extra/sub/file"} {
		m.writeFile(name, "text")
	}
	m.createSymlink("etc/alias", "etc/creds")
	m.createSymlink("named", "extra/deep/state")
	s := m.newSandbox(Options{
		WritablePaths: []string{m.getPath("extra")}, ReadablePaths: []string{m.getPath("etc")},
		PrivatePaths: joinEach(m.root, []string{"etc/creds", "named", "etc/later/x"}),
	})
	m.writeFile("etc/later/x", "text")
	job := m.openJob(s, m.newGrant())
	job.expectSuccess("cat $ROOT/etc/open", "echo >$ROOT/extra/sub/new")
	job.expectUnreadable("etc/creds", "etc/alias", "etc/later/x", "extra/deep/state/token")
	job.expectDenial("echo >$ROOT/extra/deep/state/token",
		"$HELPER rename $ROOT/extra/deep/state $ROOT/extra/deep/moved", "$HELPER rename $ROOT/extra/deep $ROOT/extra/moved")
}

func TestGuardOnlyToolchainsShowInTheHomeDirectory(t *testing.T) {
	m := newTestMachine(t)
	programs := strings.Fields(`bin/mine .cargo/bin/tool .rustup/toolchains/stable/bin/tool node/bin/tool
		node/lib/node_modules/tool sdk/go/go.env sdk/go/bin/tool sdk/go/pkg/tool .local/bin/own
		.local/share/pipx/venvs/x/pyvenv.cfg .local/share/pipx/venvs/x/bin/x .fly/bin/tool
		tools/node_modules/y/bin/y tools/node_modules/y-linux/native versions/1/bin/linked`)
	secrets := strings.Fields(`notes share/notes .ssh/key .aws/key .config/gh/hosts.yml .netrc .npmrc .git-credentials
		.cargo/credentials.toml .cargo/config .fly/config.yml .local/share/app/login ../cloud.json tools/.npmrc`)
	m.writeFile("dotfiles/key", "")
	m.createSymlink("home/.aws", "dotfiles")
	for _, name := range programs {
		m.writeFile("home/"+name, "#!/bin/sh\n")
	}
	for _, name := range secrets {
		m.writeFile("home/"+name, "token = made-up")
	}
	m.createSymlink("home/.local/bin/x", "home/.local/share/pipx/venvs/x/bin/x")
	m.createSymlink("home/bin/y", "home/tools/node_modules/y/bin/y")
	m.createSymlink("home/bin/everything", "home/share")
	m.createSymlink("home/current", "home/versions/1")
	bins := joinEach(m.getPath("home"), strings.Fields(". bin .cargo/bin node/bin sdk/go/bin .local/bin .fly/bin current/bin"))
	t.Setenv("PATH", strings.Join(append(bins, os.Getenv("PATH")), ":"))
	t.Setenv("RUSTUP_HOME", "")
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", m.getPath("cloud.json"))
	job := m.openDefaultJob()
	job.expectSuccess("x; y; linked")
	for _, name := range programs {
		job.expectSuccess("$ROOT/home/" + name)
		job.expectDenial("echo >$ROOT/home/" + name)
	}
	job.expectUnreadable(joinEach("home", secrets)...)

	job = m.openJob(m.newSandbox(Options{WritablePaths: joinEach(m.getPath("home"), []string{".", ".config/gh"})}), m.newGrant())
	job.expectSuccess("cat $ROOT/home/notes $ROOT/home/.config/gh/hosts.yml")
	job.expectUnreadable("home/.ssh/key", "home/state/token")
}

// expectExplanation checks that a script fails, and that the explanation holds each of the phrases.
func (j testJob) expectExplanation(script string, phrases ...string) {
	j.machine.Helper()
	output, exitCode, _ := j.runScript(script)
	explanation := strings.Join(j.ExplainDenials(output), "\n")
	for _, phrase := range phrases {
		if exitCode == 0 || !strings.Contains(explanation, phrase) {
			j.machine.Errorf("%s: exit code %d, and the explanation %q lacks %q\n%s", script, exitCode, explanation, phrase, output)
		}
	}
}

func TestGuardFileDenialsNameThePathAndTheFlag(t *testing.T) {
	m := newTestMachine(t)
	for _, name := range []string{"home/my patches/1.patch", "data/file", "output/old", "home/checkout/.env"} {
		m.writeFile(name, "text")
	}
	job := m.openJob(m.newSandbox(Options{ReadablePaths: []string{m.getPath("data")}}), m.newGrant())
	job.expectExplanation(`cat "$ROOT/home/my patches/1.patch"`, "hides "+m.getPath("home/my patches/1.patch"), "--sandbox-read")
	job.expectExplanation("echo >$ROOT/data/file", "write "+m.getPath("data/file"), "--sandbox-path")
	job.expectExplanation("echo >$ROOT/output/new", "write "+m.getPath("output/new"), "--sandbox-path")
	job.expectExplanation("cat .env", ".env is in your checkout", "`copy`")
	output, _, _ := job.runScript("cat missing.txt /no/such/file /usr/missing $HOME/missing $TMPDIR/missing")
	if explanations := job.ExplainDenials(output); len(explanations) > 0 {
		t.Errorf("files that do not exist were blamed on the sandbox: %q", explanations)
	}
}

func TestGuardLimitsEndOnlyTheirOwnJob(t *testing.T) {
	m := newTestMachine(t)
	s := m.newSandbox(Options{Limits: Limits{Memory: 128 << 20, Disk: 8 << 20}})
	other := m.openJob(s, m.newGrant())
	other.expectSuccess("sleep 600 & echo $! >pid; head -c 4000000 /dev/zero >small")
	for script, expected := range map[string]string{
		"$HELPER allocate":                           "memory limit of 128 MiB; the worker's --job-memory",
		"head -c 64000000 /dev/zero >big; sleep 600": "disk limit of 8.0 MiB; the worker's --job-disk",
		"exec 3>$TMPDIR/deleted; rm $TMPDIR/deleted; head -c 64000000 /dev/zero >&3; sleep 600": "disk limit",
	} {
		if output, _, err := m.openJob(s, m.newGrant()).runScript(script); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got %v, expected %q\n%s", script, err, expected, output)
		}
	}
	other.expectSuccess("kill -0 $(cat pid)")
}
