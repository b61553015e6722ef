package model

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/muster/muster/shared/job"
)

var errClosedEarly = errors.New("the reply was closed before its end")

// meteredStream is the body of a streamed reply. It forwards each event as soon as it is complete. It settles the call
// before it forwards the last event, so a caller that has the whole reply has been charged.
type meteredStream struct {
	attempt *requestAttempt
	source  io.Closer
	lines   *bufio.Scanner
	counter usageCounter
	event   bytes.Buffer
	// endErr is the error that Read returns once event is drained.
	endErr error
}

// startStream waits for the first event, so that a stream that starts with an error can be retried transparently.
func (a *requestAttempt) startStream() error {
	s := &meteredStream{attempt: a, source: a.response.Body, lines: bufio.NewScanner(a.response.Body), counter: usageCounter{format: a.request.format}}
	s.lines.Buffer(nil, MaxBodyBytes)
	a.response.Body = s
	a.response.ContentLength = -1
	a.response.Header.Del("Content-Length")
	s.readNextEvent()
	if s.endErr != nil && a.err != nil {
		_ = s.Close()
		return a.err
	}
	return nil
}

func (s *meteredStream) Read(p []byte) (int, error) {
	if s.event.Len() == 0 && s.endErr == nil {
		s.readNextEvent()
	}
	if s.event.Len() == 0 {
		return 0, s.endErr
	}
	return s.event.Read(p)
}

// Close may be called during a Read.
func (s *meteredStream) Close() error {
	_ = s.attempt.finishRequest(job.Usage{Unknown: true}, errClosedEarly)
	return s.source.Close()
}

// readNextEvent buffers the next event, and finishes the attempt if that event ends the stream.
func (s *meteredStream) readNextEvent() {
	attempt := s.attempt
	data, err := s.scanEvent()
	if err == nil && data != "" {
		s.counter.addEvent(data)
	}
	// The Responses API sends its first events before it has processed the prompt.
	if s.counter.outputStarted || data != "" && !s.counter.hasFailed && s.counter.format != responsesFormat {
		attempt.unlockPrefix(true)
	}
	if s.counter.outputStarted {
		attempt.permit.recordOutcome(nil) // unblocks waiting callers before the reply is complete
	}
	// Some compatible servers close the connection without sending [DONE].
	s.counter.hasEnded = s.counter.hasEnded || errors.Is(err, io.EOF) && s.counter.outputFinished

	var failure error
	switch {
	case s.counter.hasEnded:
		s.endErr = io.EOF
		failure = attempt.checkRefusal(attempt.request.model, s.counter.refusal)
	case s.counter.hasFailed:
		s.endErr = io.EOF
		failure = attempt.classifyError(attempt.request.model, providerError{status: http.StatusOK, body: data})
		s.event = *bytes.NewBufferString(attempt.providers.redactKeys(s.event.String()))
	case err != nil:
		failure = attempt.wrapConnectionError(fmt.Errorf("the reply was interrupted: %w", err))
		s.endErr = failure
	default:
		return
	}
	_ = attempt.finishRequest(s.counter.computeUsage(attempt.request.model), failure)
}

// scanEvent writes one server-sent event to m.event, and returns its data.
func (s *meteredStream) scanEvent() (string, error) {
	var lines []string
	for s.event.Len() < MaxBodyBytes && s.lines.Scan() {
		s.attempt.idleTimer.Reset(idleTimeout)
		line := s.lines.Text()
		s.event.WriteString(line + "\n")
		if line == "" {
			return strings.Join(lines, "\n"), nil
		}
		if data, ok := strings.CutPrefix(line, "data:"); ok {
			lines = append(lines, strings.TrimSpace(data))
		}
	}
	// The last event may lack its blank line.
	if data := strings.Join(lines, "\n"); s.lines.Err() == nil && gjson.Valid(data) {
		s.event.WriteString("\n")
		return data, nil
	}
	s.event.Reset()
	return "", cmp.Or(s.lines.Err(), io.EOF)
}
