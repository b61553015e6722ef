package e2e

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/creack/pty"
)

// terminal is a muster process on a pseudo-terminal. All of its output is collected in stderr.
type terminal struct {
	*process
	pty *os.File
	// readOffset is the end of the last match of waitForOutput.
	readOffset int
}

func (h *testHarness) startOnTerminal(args ...string) *terminal {
	h.t.Helper()
	p := &process{t: h.t, cmd: exec.Command(filepath.Join(binaryDirectory, "muster"), args...), done: make(chan struct{})}
	p.cmd.Dir = h.repo
	p.cmd.Env = slices.Concat(h.env, []string{"TERM=xterm-256color"})
	ptyFile, err := pty.StartWithSize(p.cmd, &pty.Winsize{Rows: 40, Cols: 200})
	requireNoError(h.t, err)
	go func() {
		defer close(p.done)
		defer ptyFile.Close()
		_, _ = io.Copy(&p.stderr, ptyFile) // the read fails when the program exits
		_ = p.cmd.Wait()
	}()
	h.t.Cleanup(p.stop)
	return &terminal{process: p, pty: ptyFile}
}

// waitForOutput waits for text after readOffset, and returns the output between readOffset and text.
func (t *terminal) waitForOutput(text string) string {
	t.t.Helper()
	requireNoError(t.t, waitUntil(func() error { return checkContains(t.stderr.String()[t.readOffset:], text) }))
	before, _, _ := strings.Cut(t.stderr.String()[t.readOffset:], text)
	t.readOffset += len(before) + len(text)
	return before
}

func (t *terminal) typeText(text string) {
	_, err := t.pty.WriteString(text)
	requireNoError(t.t, err)
}
