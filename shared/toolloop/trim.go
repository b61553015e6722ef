package toolloop

import (
	"fmt"
	"slices"
	"strings"

	"github.com/muster/muster/shared/model"
	"github.com/muster/muster/shared/truncate"
)

// Any change to an old message invalidates the provider's prompt cache for all that follows. So the history grows
// unmodified until it reaches historyLimit, and is then trimmed to half of that in one step. The first message, which
// contains the task, is always kept.
const (
	// bytesPerToken is a low estimate for code, so that the provider rarely rejects a request as too long.
	bytesPerToken = 3
	// maxContextTokens is below the largest context windows, because each turn is billed for the whole context, with a
	// surcharge above 200,000 tokens.
	maxContextTokens = 160_000
	minHistoryLimit  = 16 << 10
	// minRemovableResultBytes is the size up to which a tool result is not worth removing.
	minRemovableResultBytes = 200
)

const (
	removedResultNotice = "[This old output was removed to limit context. Call the tool again if you need it.]"
	removedTurnsNotice  = "\n\n[Your earliest turns were removed to limit context. What you did in them still stands.]"
)

func measureMessages(messages ...model.Message) (bytes int) {
	for _, m := range messages {
		bytes += len(m.Text) + len(m.Reasoning)
		for _, call := range m.Calls {
			bytes += len(call.ID) + len(call.Name) + len(call.Input)
		}
		for _, result := range m.Results {
			bytes += len(result.ID) + len(result.Text)
		}
	}
	return bytes
}

func (loop *Loop) enforceHistoryLimit() {
	if loop.historyLimit == 0 {
		fixed := len(loop.System) + measureMessages(loop.Messages[0])
		for _, tool := range loop.Tools {
			fixed += len(tool.Description) + len(tool.Schema)
		}
		loop.historyLimit = max(int(min(loop.Client.InputLimit(), maxContextTokens))*bytesPerToken-fixed, minHistoryLimit)
	}
	if measureMessages(loop.Messages[1:]...) > loop.historyLimit {
		loop.trimHistory()
	}
}

// reduceHistoryLimit lowers historyLimit after a request was rejected as too long. It reports whether the history
// became shorter.
func (loop *Loop) reduceHistoryLimit() bool {
	loop.historyLimit = max(measureMessages(loop.Messages[1:]...)*3/4, 1)
	return loop.trimHistory()
}

// trimHistory removes old tool results first, then whole old turns, and finally truncates the newest results.
func (loop *Loop) trimHistory() (shorter bool) {
	before := measureMessages(loop.Messages[1:]...)
	excess := loop.dropOldTurns(loop.dropOldResults(before - loop.historyLimit/2))
	if excess > 0 {
		results := loop.getLastMessage().Results
		for i := range results {
			results[i].Text = truncate.Middle(results[i].Text, max(loop.historyLimit/2/len(results), minRemovableResultBytes))
		}
	}
	after := measureMessages(loop.Messages[1:]...)
	if after >= before {
		return false
	}
	for i := range loop.Messages {
		loop.Messages[i].Native = nil
	}
	loop.logEntry("trimmed", fmt.Sprintf("from %d to %d bytes", before, after))
	return true
}

func (loop *Loop) dropOldResults(excess int) int {
	for _, m := range loop.Messages[:len(loop.Messages)-1] {
		for i, result := range m.Results {
			if excess > 0 && len(result.Text) > minRemovableResultBytes {
				excess -= len(result.Text) - len(removedResultNotice)
				m.Results[i].Text = removedResultNotice
			}
		}
	}
	return excess
}

// dropOldTurns removes replies together with their tool results, so that every remaining call keeps its result.
func (loop *Loop) dropOldTurns(excess int) int {
	end := 1
	for ; excess > 0 && end+2 < len(loop.Messages); end += 2 {
		excess -= measureMessages(loop.Messages[end : end+2]...)
	}
	if end > 1 {
		loop.Messages[0].Text = strings.TrimSuffix(loop.Messages[0].Text, removedTurnsNotice) + extractUserInstructions(loop.Messages[1:end]) + removedTurnsNotice
		loop.Messages = slices.Delete(loop.Messages, 1, end)
	}
	return excess
}

// extractUserInstructions returns the user's answers and instructions in messages. They are part of the task, like the
// first message.
func extractUserInstructions(messages []model.Message) string {
	var instructions strings.Builder
	for _, m := range messages {
		if m.Role == model.User && strings.Contains(m.Text, UserMarker) {
			instructions.WriteString("\n\n" + m.Text)
		}
	}
	return instructions.String()
}
