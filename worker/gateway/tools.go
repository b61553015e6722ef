package gateway

import (
	"context"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/muster/muster/shared/toolloop"
)

// ServerName is the name under which agents register the MCP server.
const ServerName = "muster"

func (g *Gateway) newMCPHandler() http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: ServerName, Version: "1"}, nil)
	for _, tool := range g.config.Tools {
		server.AddTool(&mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.Schema}, g.newToolHandler(tool))
	}
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
}

func (g *Gateway) newToolHandler(tool toolloop.Tool) mcp.ToolHandler {
	return func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		text, err := tool.Run(ctx, req.Params.Arguments)
		if cause := toolloop.GetAbortCause(err); cause != nil {
			g.config.Stop(cause)
		}
		if err != nil {
			text = err.Error()
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, IsError: err != nil}, nil
	}
}
