package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os/exec"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func openCLI(ctx context.Context, s preparedFixture) (requestFunc, func(), error) {
	return func(name string, args []string) (string, int, error) {
		cmd := s.newMusterCommand(ctx, s.binary, append([]string{name}, args...)...)
		if name == "restore" {
			cmd.Env = append(cmd.Env, "MUSTER_HOME="+s.getScratchPath("restored"))
		}
		response, m, err := measureCommand(cmd)
		// The mission has a failed task, which some commands report by their exit code.
		if exit, _ := errors.AsType[*exec.ExitError](err); exit != nil && exit.ExitCode() == 1 && (name == "watch" || name == "resume") {
			err = nil
		}
		return response, m.peakMemory, err
	}, func() {}, nil
}

var apiRequests = []request{
	{name: "list", args: "GET /missions?limit=1000", expected: "$M"},
	{name: "inbox", args: "GET /inbox", expected: "items"},
	{name: "status", args: "GET /missions/$M/tasks", expected: "$T"},
	{name: "logs", args: "GET /missions/$M/tasks/fails/logs", expected: "last words"},
	{name: "diff", args: "GET /missions/$M/tasks/$T/diff", expected: "+// edit $T"},
	{name: "retry", args: "POST /missions/$M/tasks/fails/retry", expected: "{}", setupCommand: cancelCommand},
	{name: "cancel", args: "POST /missions/$M/cancel", expected: "{}", setupCommand: cancelCommand + "; " + retryCommand},
	{name: "stats", args: "GET /stats", expected: "command"},
	{name: "fleet", args: "GET /fleet", expected: "MUSTER_LOG"},
}

func openAPI(ctx context.Context, s preparedFixture) (requestFunc, func(), error) {
	dashboard, closeFunc, err := startDashboard(ctx, s.binary, s.runDirectories)
	return func(_ string, args []string) (string, int, error) {
		var response strings.Builder
		err := sendHTTPRequest(ctx, args[0], dashboard.API+args[1], dashboard.Token, func(body io.Reader) error {
			_, err := io.Copy(&response, body)
			return err
		})
		return response.String(), 0, err
	}, closeFunc, err
}

// The args of an MCP request are pairs of an argument's name and its value.
var mcpRequests = []request{
	{name: "list", expected: "landed"},
	{name: "status", args: "mission $M", expected: "$T"},
	{name: "wait", args: "mission $M", expected: "$T"},
	{name: "logs", args: "mission $M task_id fails", expected: "last words"},
	{name: "diff", args: "mission $M task_id $T", expected: "+// edit $T"},
	{name: "cancel", args: "mission $M", expected: "cancelled", setupCommand: cancelCommand + "; " + retryCommand},
	{name: "submit", args: `mission_file {"gate":"none","tasks":[{"task_id":"one","run":"true"}]}`, expected: "branch"},
}

func openMCP(ctx context.Context, s preparedFixture) (requestFunc, func(), error) {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(ctx, &mcp.CommandTransport{Command: s.newMusterCommand(ctx, s.binary, "mcp")}, nil)
	return func(name string, args []string) (string, int, error) {
		arguments := map[string]string{}
		for i := 0; i < len(args); i += 2 {
			arguments[args[i]] = args[i+1]
		}
		result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: arguments})
		if err != nil {
			return "", 0, err
		}
		response, err := json.Marshal(result)
		if result.IsError {
			err = errors.New(string(response))
		}
		return string(response), 0, err
	}, func() { _ = session.Close() }, err
}
