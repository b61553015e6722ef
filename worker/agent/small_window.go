package agent

import (
	"slices"

	"github.com/muster/muster/shared/spec"
	"github.com/muster/muster/shared/toolloop"
)

// smallInputLimit is the input limit, in tokens, below which the definitions of all tools leave too little for the task.
const smallInputLimit = 8000

// fitToolsToWindow removes the tools that no edit needs, if inputLimit is small.
func fitToolsToWindow(tools []toolloop.Tool, inputLimit int64) []toolloop.Tool {
	if inputLimit >= smallInputLimit {
		return tools
	}
	return slices.DeleteFunc(tools, func(tool toolloop.Tool) bool {
		return slices.Contains([]string{spec.SplitTool, "send_message", "record_lesson"}, tool.Name)
	})
}
