package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/muster/muster/shared/model"
	"github.com/muster/muster/shared/spec"
	"github.com/muster/muster/shared/toolloop"
)

const (
	commandTimeout = 10 * time.Minute
	// maxCommandBytes is below the 128 KiB that Linux allows for one argument.
	maxCommandBytes = 120 << 10
)

var errCommandTimeout = fmt.Errorf("the command was stopped after %.0f minutes", commandTimeout.Minutes())

type bashInput struct {
	Command string `json:"command" jsonschema:"The command, in POSIX shell syntax"`
}

func (attempt *AttemptInput) newBashTool() toolloop.Tool {
	description := fmt.Sprintf("Run a command with sh -c at the repository's root, for %.0f minutes at most. Each call gets a new shell "+
		"with no input, so directories, variables and background processes do not carry over. "+
		"Use it to build, test, move and delete; use the other tools to read and edit.", commandTimeout.Minutes())
	return toolloop.NewTool("bash", description, func(ctx context.Context, in bashInput) (string, error) {
		// Such a command would make exec fail, which must not count as a worker failure.
		if len(in.Command) > maxCommandBytes || strings.ContainsRune(in.Command, 0) {
			return "", errors.New("the command is too long, or holds a NUL byte; use write_file for a file's content")
		}
		if err := attempt.Capacity.AcquirePermit(ctx); err != nil { // the wait must not count toward commandTimeout
			return "", toolloop.Abort(err)
		}
		ctx, cancel := context.WithTimeoutCause(ctx, commandTimeout, errCommandTimeout)
		defer cancel()
		code, output, err := attempt.runCommand(ctx, in.Command)
		switch {
		case errors.Is(err, errCommandTimeout):
			return "", fmt.Errorf("%w\n%s", err, output)
		case err != nil:
			return "", toolloop.Abort(err)
		case code != 0:
			return "", fmt.Errorf("exit code %d\n%s", code, output)
		}
		return output, nil
	})
}

const splitDescription = "Hand this task over as smaller tasks that other agents do side by side. This ends your work. " +
	"Use it early, and only for a task that is too large for one agent and falls into independent parts. " +
	"Each agent sees only its own task, so write each one out in full."

// splitSchema has only the usual keys of a task, since every call of every agent pays for it. The others are accepted too.
const splitSchema = `{"type":"object","properties":{"tasks":{"type":"array","items":{"type":"object","properties":{` +
	`"task_id":{"type":"string"},"title":{"type":"string"},"instructions":{"type":"array","items":{"type":"string"}},` +
	`"affected_files":{"type":"array","items":{"type":"string"}},"depends_on":{"type":"array","items":{"type":"string"}},` +
	`"difficulty":{"type":"string","enum":["easy","medium","hard"]},` +
	`"validation":{"type":"object","properties":{"test_command":{"type":"string"}}}},"required":["task_id"]}}},"required":["tasks"]}`

func newSplitTool(split func(context.Context, []json.RawMessage) error) toolloop.Tool {
	return toolloop.Tool{
		Tool: model.Tool{Name: spec.SplitTool, Description: splitDescription, Schema: []byte(splitSchema)},
		Run: func(ctx context.Context, input json.RawMessage) (string, error) {
			var in struct {
				Tasks []json.RawMessage `json:"tasks"`
			}
			if json.Unmarshal(input, &in) != nil || len(in.Tasks) == 0 {
				return "", errors.New("tasks must be a list of at least one task")
			}
			if err := split(ctx, in.Tasks); err != nil {
				return "", err
			}
			return "", toolloop.Abort(ErrSplit)
		},
	}
}
