package e2e

import (
	"fmt"
	"testing"

	"github.com/muster/muster/e2e/modelserver"
)

type toolArgs = modelserver.Args

func expectUsageMatchesBill(t *testing.T, s missionStatus, server *modelserver.Server) {
	t.Helper()
	if bill := server.Bill().Total(); s.Tokens.Used != bill {
		t.Errorf("Muster counted %d tokens, and the server billed %d", s.Tokens.Used, bill)
	}
}

// replyIndefinitely never ends a conversation, and never repeats a tool call.
func replyIndefinitely(r modelserver.Request) modelserver.Reply {
	reply := modelserver.CallTool("list_files", toolArgs{"path": fmt.Sprint("missing", r.Number)})
	reply.OutputTokens = 7000
	return reply
}

var touchTaskFileScript = modelserver.ReplyInOrder(modelserver.CallTool("bash", toolArgs{"command": "touch $MUSTER_TASK_ID"}))

// startSingleFileModel starts a model server that plans one task, whose agent writes one file.
func startSingleFileModel(t *testing.T) *modelserver.Server {
	return modelserver.Start(t, func(r modelserver.Request) modelserver.Reply {
		if r.HasTool("emit_task") {
			return modelserver.ReplyInOrder(modelserver.CallTool("emit_task", toolArgs{"task_id": "only-task", "instructions": "Write a", "affected_files": []string{"a"}}))(r)
		}
		return modelserver.ReplyInOrder(modelserver.CallTool("write_file", toolArgs{"path": "a", "content": "a"}))(r)
	})
}
