package main

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/muster/muster/e2e/modelserver"
)

func getRole(request modelserver.Request) string {
	switch {
	case request.HasTool("emit_task"):
		return "planner"
	case request.HasTool("submit_review"):
		return "reviewer"
	case request.HasTool("submit_goal_review"):
		return "goal-reviewer"
	}
	return "agent"
}

// formatRequest returns request as text. It refers to one of earlierRequests for the parts that they share.
func formatRequest(request modelserver.Request, earlierRequests []modelserver.Request) string {
	var text strings.Builder
	fmt.Fprintf(&text, "# Request %d: %s, %s\n", request.Number, getRole(request), request.Model)
	closest, sharedCount := findClosestRequest(request, earlierRequests)
	switch {
	case closest == nil:
		fmt.Fprintf(&text, "\n## Tools\n\n%s\n\n## System\n\n%s\n", strings.Join(listToolDefinitions(request), "\n"), request.System)
	case sharedCount == 0:
		fmt.Fprintf(&text, "\nA new conversation, with the tools and the system prompt of request %d.\n", closest.Number)
	default:
		fmt.Fprintf(&text, "\nThis continues the conversation of request %d.\n", closest.Number)
	}
	for _, message := range request.Messages[sharedCount:] {
		writeMessage(&text, message)
	}
	return text.String()
}

// findClosestRequest returns the latest of earlierRequests whose conversation request continues, with the number of
// messages that need no repetition. Otherwise it returns one with the same tools and system prompt, or nil.
func findClosestRequest(request modelserver.Request, earlierRequests []modelserver.Request) (closest *modelserver.Request, sharedCount int) {
	for _, earlier := range slices.Backward(earlierRequests) {
		if earlier.System != request.System || !slices.Equal(listToolDefinitions(earlier), listToolDefinitions(request)) {
			continue
		}
		closest = &earlier
		count := len(earlier.Messages)
		if count < len(request.Messages) && reflect.DeepEqual(earlier.Messages, request.Messages[:count]) {
			return closest, count + 1 // the reply to earlier is known too
		}
	}
	return closest, 0
}

func listToolDefinitions(request modelserver.Request) []string {
	var definitions []string
	for _, tool := range gjson.GetBytes(request.Body, "tools").Array() {
		definitions = append(definitions, tool.Raw)
	}
	return definitions
}

func writeMessage(text *strings.Builder, message modelserver.Message) {
	for i, result := range message.Results {
		label := "Result"
		if result.IsError {
			label = "Error"
		}
		fmt.Fprintf(text, "\n## %s of call %d\n\n%s\n", label, i+1, result.Text)
	}
	if message.Text != "" {
		fmt.Fprintf(text, "\n## Text from the %s\n\n%s\n", message.Role, message.Text)
	}
	for _, call := range message.Calls {
		fmt.Fprintf(text, "\n## Call of %s\n\n%s\n", call.Name, call.Input)
	}
}
