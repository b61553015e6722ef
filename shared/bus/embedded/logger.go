package embedded

import (
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
)

// The embedded server reports storage faults only in its log. The tests of package bus cause each message.
var (
	writeErrorMessage = regexp.MustCompile(`Critical write error|failed to store a msg|will be DISABLED`)
	// truncationMessage is logged under the block's lock, just before the server truncates the block.
	truncationMessage = regexp.MustCompile(`indexCacheBuf corrupt record state in (.+\.blk): `)
)

const checksumMessage = "malformed or corrupt message"

// serverLogger forwards the errors of the NATS server to slog, and handles those about its storage.
type serverLogger struct {
	server      *Server
	writeFailed atomic.Bool

	mu       sync.Mutex
	fatalErr error
}

func (l *serverLogger) getFatalError() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.fatalErr
}

func (l *serverLogger) Fatalf(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.fatalErr = fmt.Errorf(format, args...)
}

func (l *serverLogger) Errorf(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	l.handleCorruption(message)
	if !writeErrorMessage.MatchString(message) {
		slog.Warn("the embedded NATS server reports an error", "error", message)
		return
	}
	alreadyFailed := l.writeFailed.Swap(true)
	if !alreadyFailed {
		slog.Warn("the disk refuses writes, so work waits until it accepts them", "directory", l.server.directory, "error", message)
	}
}

func (l *serverLogger) Warnf(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	slog.Debug(message)
	l.handleCorruption(message)
}

// handleCorruption salvages a block that became corrupt after the server had started.
func (l *serverLogger) handleCorruption(message string) {
	match := truncationMessage.FindStringSubmatch(message)
	if match == nil && !strings.Contains(message, checksumMessage) {
		return
	}
	var err error
	if match != nil {
		err = l.server.store.SalvageBlock(match[1])
	}
	if err == nil {
		err = l.server.RequestSalvage()
	}
	slog.Warn("stored data is damaged: run muster doctor", "cause", message, "salvage_error", err)
}

func (*serverLogger) Noticef(string, ...any) {}
func (*serverLogger) Debugf(string, ...any)  {}
func (*serverLogger) Tracef(string, ...any)  {}
