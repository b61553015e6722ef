package cli

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

const (
	stdinPollInterval = 50 * time.Millisecond
	stdinBufferSize   = 4096
)

// isTerminal reports whether out is a terminal that supports escape sequences.
func isTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// isInteractive reports whether the process can prompt on out. A background process would get SIGTTIN if it read stdin.
func isInteractive(out io.Writer) bool {
	foregroundGroup, err := unix.IoctlGetInt(unix.Stdin, unix.TIOCGPGRP)
	return err == nil && int32(foregroundGroup) == int32(unix.Getpgrp()) && isTerminal(out)
}

// pollStdin reports whether stdin becomes readable within timeout.
func pollStdin(timeout time.Duration) bool {
	var readSet unix.FdSet
	readSet.Set(unix.Stdin)
	timeval := unix.NsecToTimeval(timeout.Nanoseconds())
	readyCount, _ := unix.Select(unix.Stdin+1, &readSet, nil, nil, &timeval) // EINTR counts as no input
	return readyCount > 0
}

// discardPendingInput discards input that was typed before a prompt, so that it cannot be read as the reply.
func discardPendingInput() {
	state, err := term.MakeRaw(unix.Stdin) // raw mode also makes an unterminated line readable
	if err != nil {
		return
	}
	defer term.Restore(unix.Stdin, state) //nolint:errcheck // MakeRaw has just succeeded on this descriptor
	buffer := make([]byte, stdinBufferSize)
	for pollStdin(0) {
		if _, err := os.Stdin.Read(buffer); err != nil {
			return
		}
	}
}

// readInput reads one line, or several that were pasted at once. It polls, so that no read is pending after ctx is done.
func readInput(ctx context.Context) (string, error) {
	var text []byte
	buffer := make([]byte, stdinBufferSize)
	for ctx.Err() == nil {
		if !pollStdin(stdinPollInterval) {
			if bytes.HasSuffix(text, []byte("\n")) {
				return strings.TrimSpace(string(text)), nil
			}
			continue
		}
		byteCount, err := os.Stdin.Read(buffer)
		if err != nil {
			return "", errors.Join(io.EOF, err)
		}
		text = append(text, buffer[:byteCount]...)
	}
	return "", ctx.Err()
}
