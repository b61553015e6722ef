package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/worker/process"
	"github.com/muster/muster/worker/sandbox/supervisor"
)

func TestInvalidOptionsAreRefused(t *testing.T) {
	m := newTestMachine(t)
	for expected, options := range map[string]Options{
		"auto, off or wrap":    {Mode: "on"},
		"name a command":       {Mode: "wrap: "},
		"no-such-wrapper":      {Mode: "wrap:no-such-wrapper -x"},
		"yntax error":          {Mode: "wrap:env )"},
		"no-such-directory":    {WritablePaths: []string{m.getPath("no-such-directory")}},
		"empty":                {ReadablePaths: []string{""}},
		"name the directories": {WritablePaths: []string{"/"}},
		"private to Muster":    {WritablePaths: []string{m.getPath("home/state/token")}, StateDirectory: m.getPath("home/state")},
	} {
		if _, err := New(options); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%+v: got %v, expected %q", options, err, expected)
		}
	}
}

func TestInvalidGrantsAreRefused(t *testing.T) {
	m := newTestMachine(t)
	m.createSymlink("link", "home")
	s := m.newSandbox(Options{Mode: "off"})
	for expected, name := range map[string]string{"is not a directory": "link", "no such file": "missing"} {
		grant := m.newGrant()
		grant.Home = m.getPath(name)
		if _, err := s.Open(grant); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}

func TestAModeThatDoesNotConfineIsAFault(t *testing.T) {
	m := newTestMachine(t)
	s := &Sandbox{options: Options{StateDirectory: m.getPath("home/state")}, ready: make(chan struct{})}
	t.Cleanup(s.Close)
	s.selectMode([]Mode{ModeOff})
	if err := s.Fault(); err == nil || !strings.Contains(err.Error(), "can write outside") || !strings.Contains(err.Error(), "--sandbox off") {
		t.Errorf("got %v, expected the failed check and the flag", err)
	}
	m.openJob(s, m.newGrant()).expectSuccess("touch $ROOT/outside")
}

func TestOffConfinesNothing(t *testing.T) {
	m := newTestMachine(t)
	m.openJob(m.newSandbox(Options{Mode: "off"}), m.newGrant()).expectSuccess("touch $ROOT/outside")
	if !pathExists(m.getPath("outside")) {
		t.Error("the command did not write the machine's own directory")
	}
}

func TestWrapperGetsTheGrantAndTheCommand(t *testing.T) {
	m := newTestMachine(t)
	m.writeFile("wrapper", "#!/bin/sh\necho \"$1|$2|$MUSTER_SANDBOX_READ|$MUSTER_SANDBOX_PRIVATE\"; shift 2; exec \"$@\"")
	t.Chdir(m.root)
	grant := m.newGrant()
	grant.Readable = []string{m.getPath("home")}
	m.requireNoError(os.WriteFile(filepath.Join(grant.Workspace, "wrapper"), []byte("#!/bin/sh\necho planted"), 0o755))
	actual := m.openJob(m.newSandbox(Options{Mode: `wrap:./wrapper 'a b' "$MUSTER_SANDBOX_WRITE"`}), grant).expectSuccess("echo '$ran'")
	expected := "a b|" + grant.Workspace + ":" + grant.Home + ":" + grant.Temp + "|" + m.getPath("home") + "|" + m.getPath("home/state") + "\n$ran\n"
	if actual != expected {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}

func TestAClosedJobStartsNothing(t *testing.T) {
	job := newTestMachine(t).openDefaultJob()
	job.machine.requireNoError(job.Close())
	if _, _, err := job.runScript("true"); !errors.Is(err, process.ErrClosed) {
		t.Errorf("got %v, expected %v", err, process.ErrClosed)
	}
}

func TestSeatbeltProfileKeepsPathsOutOfItsText(t *testing.T) {
	rules := []supervisor.Rule{{Path: `/a/b") (allow default`, Access: hidden}, {Path: "/a", Access: writable}}
	args := formatSeatbeltArgs(rules, false, []int{6379})
	profile := args[len(args)-1]
	if expected := []string{"-D", "P0=/a", "-D", "P1=" + rules[0].Path}; !slices.Equal(args[1:5], expected) {
		t.Errorf("the parameters are %q, expected %q", args[1:5], expected)
	}
	if strings.Contains(profile, "/a/b") || !strings.Contains(profile, `(deny network-outbound (remote tcp "localhost:6379"))`) || strings.Contains(profile, "mDNSResponder") {
		t.Errorf("unexpected profile:\n%s", profile)
	}
}

func BenchmarkInstantJob(b *testing.B) {
	home := os.Getenv("HOME")
	m := newTestMachine(b)
	b.Setenv("HOME", home)
	for _, mode := range []string{"off", "auto"} {
		s := m.newSandbox(Options{Mode: mode})
		b.Run(string(s.Mode()), func(b *testing.B) {
			for b.Loop() {
				job := m.openJob(s, m.newGrant())
				job.expectSuccess("true")
				m.requireNoError(job.Close())
			}
		})
	}
}
