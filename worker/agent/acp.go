package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync"

	"github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/muster/muster/shared/headtail"
	"github.com/muster/muster/shared/jobrunner"
	"github.com/muster/muster/shared/model"
	"github.com/muster/muster/worker/gateway"
	"github.com/muster/muster/worker/process"
)

// acpDriver keeps one process for the whole conversation. It offers the agent no file system or terminal capability, so
// everything the agent does happens in its own process, inside the sandbox.
type acpDriver struct {
	*externalSession
	command string
	// prompt is all text that was sent to the agent: the task and the later messages. It is the only part of the
	// conversation that can be saved.
	prompt string

	conn    *acp.Connection
	session acp.SessionId
	stderr  *headtail.Buffer
	running sync.WaitGroup

	mu sync.Mutex
	// messageText accumulates the chunks of the current message. calls holds the unfinished tool calls by id.
	messageText strings.Builder
	calls       map[string]acpCall
}

type acpCall struct{ name, input string }

func (d *acpDriver) close() { d.running.Wait() }

func (d *acpDriver) saveCheckpoint(ctx context.Context, _ []byte) {
	d.logSaveError(ctx, d.Save(ctx, []byte(d.appendPrompt(""))))
}

// appendPrompt appends text to d.prompt unless it is resumePrompt, and returns d.prompt.
func (d *acpDriver) appendPrompt(text string) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	if text != resumePrompt {
		d.prompt = joinParagraphs(d.prompt, text)
	}
	return d.prompt
}

func (d *acpDriver) sendPrompt(ctx context.Context, text string) (err error) {
	history := d.appendPrompt("")
	if history == "" {
		text, err = d.renderFirstPrompt(text)
		if err != nil {
			return err
		}
	} else if d.conn == nil && !strings.Contains(history, d.describeDirectories()+".") {
		history = joinParagraphs(history, d.formatRelocationNotice())
	}
	d.appendPrompt(text)
	if d.conn == nil {
		text = joinParagraphs(history, text)
		d.startProcess(ctx)
		if err := d.openSession(ctx); err != nil {
			return d.newFailure(err.Error())
		}
	}
	reply, err := acp.SendRequest[acp.PromptResponse](d.conn, ctx, acp.AgentMethodSessionPrompt,
		acp.PromptRequest{SessionId: d.session, Prompt: []acp.ContentBlock{acp.TextBlock(text)}})
	d.mu.Lock()
	d.flushMessageText()
	d.mu.Unlock()
	switch {
	case d.monitor.getTurn().finishState == finishAccepted:
	case err != nil:
		return d.newFailure(err.Error())
	case reply.StopReason != acp.StopReasonEndTurn:
		return d.newFailure("it stopped with " + string(reply.StopReason))
	}
	d.concludeTurn()
	if d.Save != nil {
		d.saveCheckpoint(ctx, nil)
	}
	return nil
}

// endTurn returns after pollTimeout if the agent ignores the cancellation.
func (d *acpDriver) endTurn(requestCtx context.Context) {
	if d.conn.SendNotification(requestCtx, acp.AgentMethodSessionCancel, acp.CancelNotification{SessionId: d.session}) == nil {
		waitUntil(requestCtx, func() bool { return false })
	}
}

func (d *acpDriver) newFailure(reason string) error {
	return d.newProgramFailure(reason, d.stderr.Tail(jobrunner.MaxDetailBytes))
}

func (d *acpDriver) startProcess(ctx context.Context) {
	stdin, requests := io.Pipe()
	replies, stdout := io.Pipe()
	d.stderr = headtail.New(2 * jobrunner.MaxDetailBytes)
	d.calls = map[string]acpCall{}
	command := process.Command{Args: []string{"sh", "-c", d.command}, Env: d.buildEnvironment(), Stdin: stdin, Stdout: stdout, Stderr: d.stderr}
	// Closing the pipes unblocks their writers once ctx has ended.
	context.AfterFunc(ctx, func() {
		_ = stdin.Close()
		_ = replies.Close()
	})
	d.running.Go(func() {
		code, err := d.Exec(ctx, command)
		fmt.Fprintln(d.stderr, cmp.Or(err, fmt.Errorf("it exited with code %d", code)))
		_ = stdin.Close()
		_ = stdout.Close()
	})
	d.conn = acp.NewConnection(d.handleRequest, requests, replies)
	d.conn.SetLogger(slog.New(slog.DiscardHandler))
}

// buildEnvironment returns the variables that point the providers' SDKs at the gateway.
func (d *acpDriver) buildEnvironment() (env []string) {
	for provider, route := range d.routes {
		prefix := strings.ToUpper(provider)
		base := d.gateway.BaseURL(provider)
		if provider == model.OpenAI {
			base += "/v1"
		}
		env = append(env, prefix+"_BASE_URL="+base, prefix+"_API_KEY="+d.gateway.Token)
		if route.Model != "" {
			env = append(env, prefix+"_MODEL="+route.Model)
		}
	}
	return env
}

func (d *acpDriver) openSession(ctx context.Context) error {
	agent, err := acp.SendRequest[acp.InitializeResponse](d.conn, ctx, acp.AgentMethodInitialize, acp.InitializeRequest{ProtocolVersion: acp.ProtocolVersionNumber})
	if err != nil {
		return err
	}
	request := acp.NewSessionRequest{Cwd: d.Sandbox.getVisiblePath(d.Dir), McpServers: []acp.McpServer{}}
	if agent.AgentCapabilities.McpCapabilities.Http && len(d.tools) > 0 {
		request.McpServers = append(request.McpServers, acp.McpServer{Http: &acp.McpServerHttpInline{
			Type: "http", Name: gateway.ServerName, Url: d.gateway.ToolsURL(),
			Headers: []acp.HttpHeader{{Name: "Authorization", Value: "Bearer " + d.gateway.Token}},
		}})
	}
	session, err := acp.SendRequest[acp.NewSessionResponse](d.conn, ctx, acp.AgentMethodSessionNew, request)
	d.session = session.SessionId
	return err
}

// handleRequest handles a request from the agent. It grants every permission request, because the sandbox enforces the
// limits.
func (d *acpDriver) handleRequest(_ context.Context, method string, params json.RawMessage) (any, *acp.RequestError) {
	d.monitor.recordActivity()
	switch method {
	case acp.ClientMethodSessionUpdate:
		d.handleUpdate(gjson.GetBytes(params, "update"))
		return nil, nil
	case acp.ClientMethodSessionRequestPermission:
		outcome := acp.NewRequestPermissionOutcomeCancelled()
		if option := gjson.GetBytes(params, `options.#(kind%"allow_*").optionId`); option.Exists() {
			outcome = acp.NewRequestPermissionOutcomeSelected(acp.PermissionOptionId(option.Str))
		}
		return acp.RequestPermissionResponse{Outcome: outcome}, nil
	}
	return nil, acp.NewMethodNotFound(method)
}

func (d *acpDriver) handleUpdate(u gjson.Result) {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch u.Get("sessionUpdate").Str {
	case "agent_message_chunk":
		d.messageText.WriteString(u.Get("content.text").Str)
		if d.messageText.Len() > 1<<20 {
			d.flushMessageText()
		}
	case "tool_call", "tool_call_update":
		d.flushMessageText()
		d.updateCall(u)
	}
}

// updateCall reports a tool call to the monitor only when it ends, because its input may arrive in any earlier update.
func (d *acpDriver) updateCall(u gjson.Result) {
	id := u.Get("toolCallId").Str
	call := d.calls[id]
	call = acpCall{cmp.Or(call.name, u.Get("title").Str), cmp.Or(u.Get("rawInput").Raw, call.input)}
	status := u.Get("status").Str
	d.calls[id] = call
	if status == "completed" || status == "failed" {
		delete(d.calls, id)
		// Without an input, the id keeps two calls from being counted as a repeat.
		d.monitor.recordToolCall(id, call.name, cmp.Or(call.input, id))
		d.monitor.recordToolResult(id, extractText(u.Get("content.#.content")), status == "failed")
	}
}

func (d *acpDriver) flushMessageText() {
	if d.messageText.Len() > 0 {
		d.monitor.recordReplyText(d.messageText.String())
		d.messageText.Reset()
	}
}
