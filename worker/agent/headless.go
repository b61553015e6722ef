package agent

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"github.com/muster/muster/shared/headtail"
	"github.com/muster/muster/shared/jobrunner"
	"github.com/muster/muster/shared/model"
	"github.com/muster/muster/shared/spec"
	"github.com/muster/muster/worker/process"
)

// headlessProgram describes an agent that reads one prompt, prints one JSON event per line, and exits.
type headlessProgram struct {
	// transcriptDirectory is where the program stores conversations, relative to the home directory.
	transcriptDirectory string
	// readTools names the tools that the program needs to read a repository.
	readTools []string
	// buildCommand returns the command line. It resumes session unless that is empty.
	buildCommand func(v *externalSession, session string) (process.Command, error)
	handleEvent  func(r *programRun, e gjson.Result)
}

var headlessPrograms = map[string]headlessProgram{
	spec.ClaudeAgent: {".claude/projects", []string{"Read", "Glob", "Grep"}, buildClaudeCommand, handleClaudeEvent},
	spec.CodexAgent:  {".codex/sessions", []string{"shell"}, buildCodexCommand, handleCodexEvent},
}

// tokenVariable passes the gateway token in the environment, since any user can read a command's arguments.
const tokenVariable = "MUSTER_GATEWAY_TOKEN"

// maxTimerMilliseconds is the longest delay that a JavaScript timer accepts.
const maxTimerMilliseconds = "2147483647"

// headlessDriver starts a new process for each prompt.
type headlessDriver struct {
	*externalSession
	program headlessProgram
	// stopProgram terminates the running process.
	stopProgram atomic.Pointer[context.CancelFunc]
}

// programRun is the state of one such process.
type programRun struct {
	*externalSession
	// isDone and failure hold the result that the program's events reported.
	isDone  bool
	failure string
}

func (h *headlessDriver) close() { _ = h.transcripts.home.Close() }

func (h *headlessDriver) saveCheckpoint(ctx context.Context, request []byte) {
	h.transcripts.saveBeforeRequest(ctx, request)
}

func (h *headlessDriver) endTurn(requestCtx context.Context) {
	(*h.stopProgram.Load())()
	<-requestCtx.Done()
}

func (h *headlessDriver) sendPrompt(ctx context.Context, text string) (err error) {
	session, moved := h.transcripts.getSession()
	if moved {
		text = joinParagraphs(h.formatRelocationNotice(), text)
	} else if session == "" {
		text, err = h.renderFirstPrompt(text)
		if err != nil {
			return err
		}
	}
	command, err := h.program.buildCommand(h.externalSession, session)
	if err != nil {
		return err
	}
	r := &programRun{externalSession: h.externalSession}
	stderr := headtail.New(2 * jobrunner.MaxDetailBytes)
	command.Stdin = strings.NewReader(text)
	command.Stderr = stderr
	command.Env = append(command.Env, tokenVariable+"="+h.gateway.Token)
	programCtx, stopProgram := context.WithCancel(ctx)
	defer stopProgram()
	h.stopProgram.Store(&stopProgram)
	code, err := h.runProgram(programCtx, command, r)
	switch {
	case h.monitor.getTurn().finishState == finishAccepted:
	case err != nil:
		return err
	case code != 0 || !r.isDone:
		return h.newProgramFailure(cmp.Or(r.failure, fmt.Sprintf("it exited with code %d before it had finished", code)), stderr.Tail(jobrunner.MaxDetailBytes))
	}
	h.concludeTurn()
	h.transcripts.saveTranscripts(ctx, true)
	return nil
}

// runProgram runs command and handles its events. It saves the transcript after each reply, while the tools run.
func (h *headlessDriver) runProgram(ctx context.Context, command process.Command, r *programRun) (code int, err error) {
	stopSaving := startPeriodic(ctx, time.Second, func() {
		if status := h.monitor.getStatus(); status.hasReplied && status.inFlightCount == 0 {
			h.transcripts.saveTranscripts(ctx, false)
		}
	})
	defer stopSaving()
	events, stdout := io.Pipe()
	command.Stdout = stdout
	go func() {
		defer stdout.Close()
		code, err = h.Exec(ctx, command)
	}()
	lines := bufio.NewScanner(events)
	lines.Buffer(nil, model.MaxBodyBytes)
	for lines.Scan() {
		h.monitor.recordActivity()
		h.program.handleEvent(r, gjson.Parse(lines.Text()))
	}
	_, _ = io.Copy(io.Discard, events) // drains the output that follows an oversized line
	return code, err
}

// extractText returns the text of content, which is a string or an array of parts.
func extractText(content gjson.Result) string {
	var parts []string
	for _, part := range content.Array() {
		parts = append(parts, cmp.Or(part.Str, part.Get("text").Str))
	}
	return strings.Join(parts, "\n")
}
