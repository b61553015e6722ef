package sandbox

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/muster/muster/worker/process"
)

func TestGuardExitCodes(t *testing.T) {
	job := newTestMachine(t).openDefaultJob()
	for script, expected := range map[string]int{"": 0, "exit 7": 7, "kill -9 $$": 137, "no-such-program": 127} {
		if _, exitCode, err := job.runScript(script); exitCode != expected || err != nil {
			t.Errorf("%q: got %d, %v, expected %d", script, exitCode, err, expected)
		}
	}
}

func TestArgumentsStayText(t *testing.T) {
	var output strings.Builder
	command := process.Command{Args: []string{"printf", "%s|", "$HOME", "a b", "", "*", "\xff"}, Stdout: &output}
	_, err := newTestMachine(t).openDefaultJob().Run(t.Context(), command)
	if expected := "$HOME|a b||*|\xff|"; output.String() != expected || err != nil {
		t.Errorf("got %q, %v, expected %q", &output, err, expected)
	}
}

func TestGuardCommandsInheritNothing(t *testing.T) {
	t.Setenv("WORKER_ONLY", "value")
	job := newTestMachine(t).openDefaultJob()
	output := job.expectSuccess(`echo "[$WORKER_ONLY]"; read line || echo no input; (: </dev/tty) 2>/dev/null || echo no terminal
		for fd in 3 4 5 6 7 8 9; do (eval ": <&$fd") 2>/dev/null && echo "descriptor $fd"; done; true`)
	if expected := "[]\nno input\nno terminal\n"; output != expected {
		t.Errorf("got %q, expected %q", output, expected)
	}
}

func TestGuardGlobsExpandWhileChildrenExit(t *testing.T) {
	newTestMachine(t).openDefaultJob().expectSuccess(`touch a.txt
		for i in $(seq 500); do true & for name in *.txt; do test "$name" = a.txt; done; done`)
}

func TestEndlessInputDoesNotBlockRun(t *testing.T) {
	job := newTestMachine(t).openDefaultJob()
	endless, writer := io.Pipe()
	defer writer.Close()
	var stdout, stderr strings.Builder
	command := job.newCommand(`read line; echo "$line"; echo oops >&2`)
	command.Stdin = io.MultiReader(strings.NewReader("hello\n"), endless)
	command.Stdout = &stdout
	command.Stderr = &stderr
	if _, err := job.Run(t.Context(), command); stdout.String() != "hello\n" || stderr.String() != "oops\n" || err != nil {
		t.Errorf("got %q and %q, %v", &stdout, &stderr, err)
	}
}

func TestOutputIsCompleteThoughAChildKeepsThePipe(t *testing.T) {
	job := newTestMachine(t).openDefaultJob()
	for range 10 {
		if size := len(job.expectSuccess("sleep 600 & head -c 300000 /dev/zero")); size != 300000 {
			t.Fatalf("got %d bytes", size)
		}
	}
}

func TestBackgroundProcessesCanWriteAfterTheirCommand(t *testing.T) {
	job := newTestMachine(t).openDefaultJob()
	job.expectSuccess("mkfifo go; (read line <go; head -c 300000 /dev/zero && touch written) &", "echo >go")
	job.waitForFile("written")
}

func TestRunErrorsNameTheirCause(t *testing.T) {
	job := newTestMachine(t).openDefaultJob()
	closedReader, brokenWriter := io.Pipe()
	closedReader.Close()
	for expected, command := range map[string]process.Command{
		"empty":             {},
		"no-such-program":   {Args: []string{"no-such-program"}},
		"no-such-directory": {Args: []string{"true"}, Dir: "/no-such-directory"},
		"closed pipe":       {Args: []string{"head", "-c", "300000", "/dev/zero"}, Stdout: brokenWriter},
	} {
		if _, err := job.Run(t.Context(), command); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}

// runAndCancel runs a script until it has written the PID of a child, and checks that both end with the context.
func (j testJob) runAndCancel(script string) (exitCode int) {
	ctx, cancel := context.WithCancelCause(j.machine.Context())
	cause := errors.New("out of time")
	result := make(chan error)
	go func() {
		var err error
		exitCode, err = j.Run(ctx, j.newCommand(script))
		result <- err
	}()
	j.waitForFile("child")
	cancel(cause)
	if err := <-result; !errors.Is(err, cause) {
		j.machine.Errorf("got %v, expected %v", err, cause)
	}
	j.expectSuccess(`! ps -o stat= -p "$(cat child)" | grep '^[^Z]'`)
	return exitCode
}

func TestGuardCancelInterruptsOnlyThatCommand(t *testing.T) {
	job := newTestMachine(t).openDefaultJob()
	job.expectSuccess("sleep 600 & echo $! >earlier")
	if exitCode := job.runAndCancel("trap 'exit 3' INT; sleep 600 & echo $! >new; mv new child; wait"); exitCode != 3 {
		t.Errorf("exit code %d, expected that of the trap", exitCode)
	}
	job.expectSuccess("kill -0 $(cat earlier)")
}

func TestCancelKillsWhatIgnoresSignals(t *testing.T) {
	job := newTestMachine(t).openDefaultJob()
	if exitCode := job.runAndCancel("trap '' INT TERM; sleep 600 & echo $! >new; mv new child; wait"); exitCode != 137 {
		t.Errorf("exit code %d, expected 137", exitCode)
	}
}

func TestEnvironmentKeepsSettingsAndDropsSecrets(t *testing.T) {
	m := newTestMachine(t)
	m.writeFile("env", "GOFLAGS=-tags=mine\nGOCACHE=/elsewhere\nGOPROXY=https://user:made-up@example.com\nCGO_ENABLED=0\n")
	m.writeFile("home/.rustup/settings.toml", "")
	for name, value := range map[string]string{"GOENV": m.getPath("env"), "TZ": "UTC", "API_KEY": "made-up", "SSH_AUTH_SOCK": "/made-up", "RUSTUP_HOME": "", "PASSED": "value"} {
		t.Setenv(name, value)
	}
	entries := BuildEnvironment(Paths{Home: "/h", Temp: "/t"}, []string{"X_OPTS=-a", "X_OPTS=-b", "SET=early"}, []string{"PASSED", "SET=late", "MISSING"})
	actual := "\n" + strings.Join(entries, "\n") + "\n"
	for _, expected := range []string{"HOME=/h", "TMPDIR=/t", "TZ=UTC", "CGO_ENABLED=0", "GOFLAGS=-modcacherw -tags=mine", "X_OPTS=-a -b", "PASSED=value", "SET=late", "RUSTUP_HOME=" + m.getPath("home/.rustup"), "PATH=" + os.Getenv("PATH")} {
		if !strings.Contains(actual, "\n"+expected+"\n") {
			t.Errorf("%s is missing from:%s", expected, actual)
		}
	}
	for _, unexpected := range []string{"made-up", "elsewhere", "MISSING"} {
		if strings.Contains(actual, unexpected) {
			t.Errorf("%s is in:%s", unexpected, actual)
		}
	}
}
