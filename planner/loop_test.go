package planner

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	ms "github.com/muster/muster/e2e/modelserver"
	"github.com/muster/muster/shared/git/store"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/model"
	"github.com/muster/muster/shared/planning"
	"github.com/muster/muster/shared/spec/loader"
)

type unlimitedAccount struct{}

func (unlimitedAccount) Reserve(_ context.Context, c job.ModelCall) (int64, error) {
	return c.MaxOutput, nil
}
func (unlimitedAccount) Settle(context.Context, job.Usage) error { return nil }
func (unlimitedAccount) SetWaitReason(string, time.Time)         {}

var (
	testFiles     = fstest.MapFS{"main.go": {Data: []byte("package main\n")}, "CLAUDE.md": {Data: []byte("Keep it plain.")}}
	errEmitFailed = errors.New("the attempt is stale")
)

// scriptedCoordinator answers EmitTask with emit.
type scriptedCoordinator struct {
	fakeCoordinator
	emit func(task json.RawMessage) (string, error)
}

func (c *scriptedCoordinator) EmitTask(_ context.Context, task json.RawMessage) (string, error) {
	return c.emit(task)
}

type emptyCommitLog struct{ planning.CommitLog }

func (emptyCommitLog) ListCommits(context.Context, store.LogQuery) (string, error) { return "", nil }

// runScriptedPlanner returns the order of model calls ("turn") and accepted task ids, and the last request.
func runScriptedPlanner(t *testing.T, format ms.Format, replies ...ms.Reply) (order []string, last ms.Request, err error) {
	server := ms.Start(t, func(req ms.Request) ms.Reply {
		order = append(order, "turn")
		last = req
		return ms.ReplyInOrder(replies...)(req)
	})
	client, err := model.FromEnv(server.Getenv("anthropic", "openai")).NewClient(t.Context(), format.Model(), "", unlimitedAccount{})
	if err != nil {
		t.Fatal(err)
	}
	coordinator := &scriptedCoordinator{emit: func(input json.RawMessage) (string, error) {
		task, err := loader.ParseEmitted(input)
		switch {
		case err != nil:
			return "", job.Failf(job.CauseTaskFailed, "%v", err)
		case task.ID == "stale":
			return "", errEmitFailed
		}
		order = append(order, task.ID)
		return "Planned " + task.ID, nil
	}}
	_, err = runPlanningLoop(t.Context(), client, planning.Input{Files: testFiles, CommitLog: emptyCommitLog{}, Goal: "The goal", Coordinator: coordinator})
	return order, last, err
}

func newEmitCall(id string) ms.Call {
	return ms.NewCall("emit_task", ms.Args{"task_id": id, "instructions": []string{"Do it"}})
}

func newReply(all ...ms.Call) ms.Reply { return ms.Reply{Calls: all} }

var invalidEmitCall = ms.NewCall("emit_task", ms.Args{"task_id": "X", "instructions": []string{"Do it"}, "colour": "red"})

func TestTasksAreEmittedDuringPlanning(t *testing.T) {
	ms.ForEachFormat(t, func(t *testing.T, format ms.Format) {
		order, last, err := runScriptedPlanner(t, format, ms.CallTool("read_file", ms.Args{"path": "main.go"}), newReply(newEmitCall("A"), invalidEmitCall, newEmitCall("B")), newReply(newEmitCall("C")))
		if expected := []string{"turn", "turn", "A", "B", "turn", "C", "turn"}; err != nil || !slices.Equal(order, expected) {
			t.Errorf("got %q, %v; expected %q", order, err, expected)
		}
		if !slices.Equal(last.Tools, []string{"read_file", "list_files", "search", "git_log", "git_show", "emit_task", "withdraw_task", "finish"}) ||
			!last.Contains("package main") || !last.Contains("Planned A") || !strings.Contains(last.Messages[4].Results[1].Text, "colour") {
			t.Errorf("the last request was %s", last.Body)
		}
	})
}

func TestRejectedTaskGetsOneReminder(t *testing.T) {
	order, last, err := runScriptedPlanner(t, ms.Chat, newReply(invalidEmitCall, newEmitCall("A")), ms.CallTool("list_files", ms.Args{}), ms.ReplyText("That is all."), newReply(invalidEmitCall))
	if err != nil || len(order) != 6 || last.Messages[6].Text != planning.Reminder {
		t.Errorf("got %q, %v", order, err)
	}
}

func TestOtherEmitErrorsAbortPlanning(t *testing.T) {
	if order, _, err := runScriptedPlanner(t, ms.Messages, newReply(newEmitCall("stale"), newEmitCall("A"))); !errors.Is(err, errEmitFailed) || len(order) != 1 {
		t.Errorf("got %q, %v", order, err)
	}
}
