package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// mcpClient is a connection to muster mcp over stdio. Any other output on stdout would break the protocol.
type mcpClient struct {
	*mcp.ClientSession
	t        *testing.T
	progress chan string
}

func newMCPClient(h *testHarness, flags ...string) *mcpClient {
	cmd := exec.Command(filepath.Join(binaryDirectory, "muster"), append([]string{"mcp"}, flags...)...)
	stderr := &lockedBuffer{}
	cmd.Dir = h.repo
	cmd.Env = h.env
	cmd.Stderr = stderr
	c := &mcpClient{t: h.t, progress: make(chan string, 1000)}
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) { c.progress <- r.Params.Message },
	})
	var err error
	c.ClientSession, err = client.Connect(h.t.Context(), &mcp.CommandTransport{Command: cmd, TerminateDuration: waitTimeout}, nil)
	requireNoError(h.t, err)
	h.t.Cleanup(func() {
		if err := c.Close(); err != nil || h.t.Failed() {
			h.t.Errorf("muster mcp exited with %v: %s", err, stderr)
		}
	})
	return c
}

type mcpResult struct {
	missionStatus
	IsQuiescent bool `json:"at_rest"`
	NextCursor  int  `json:"next_cursor"`
	MoreActions int  `json:"more_needs"`
	Needs       []struct{ Kind, Text, Version string }
	Text        string
	Version     string
	raw         string
}

func (c *mcpClient) tryTool(tool string, input toolArgs) (result mcpResult, err error) {
	params := &mcp.CallToolParams{Name: tool, Arguments: input}
	params.SetProgressToken(tool)
	reply, err := c.CallTool(c.t.Context(), params)
	if err != nil {
		return result, err
	}
	result.raw = reply.Content[0].(*mcp.TextContent).Text
	if reply.IsError {
		return result, fmt.Errorf("%s: %s", tool, result.raw)
	}
	return result, json.Unmarshal([]byte(result.raw), &result)
}

func (c *mcpClient) callTool(tool string, input toolArgs) mcpResult {
	c.t.Helper()
	result, err := c.tryTool(tool, input)
	requireNoError(c.t, err)
	return result
}

func (c *mcpClient) expectToolError(tool string, input toolArgs, reason string) {
	c.t.Helper()
	_, err := c.tryTool(tool, input)
	requireNoError(c.t, checkContains(fmt.Sprint(err), reason))
}

// waitUntilQuiescent waits until the latest mission reports at_rest, and checks expectedStates.
func (c *mcpClient) waitUntilQuiescent(expectedStates ...string) (result mcpResult) {
	c.t.Helper()
	requireNoError(c.t, waitUntil(func() error {
		result = c.callTool("wait", toolArgs{"seconds": 5})
		return checkContains(result.raw, `"at_rest":true`)
	}))
	requireNoError(c.t, result.checkStates(expectedStates...))
	return result
}
