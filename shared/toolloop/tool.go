package toolloop

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/muster/muster/shared/model"
)

// Tool is a function that a model can call.
type Tool struct {
	model.Tool
	// Run receives valid JSON. Its error is reported to the model, unless it was created by Abort.
	Run func(ctx context.Context, input json.RawMessage) (string, error)
	// EndsLoop makes a call end Loop.Send without another model call, unless a call of the same reply fails.
	EndsLoop bool
}

func (t Tool) parseAndRun(ctx context.Context, input string) (string, error) {
	var raw json.RawMessage
	if err := json.Unmarshal([]byte(input), &raw); err != nil {
		return "", fmt.Errorf("the input is not valid JSON: %w", err)
	}
	return t.Run(ctx, raw)
}

type abortError struct{ cause error }

func (e abortError) Error() string { return e.cause.Error() }

// Abort wraps a tool's error so that it stops the loop. Loop.Send then returns cause.
func Abort(cause error) error { return abortError{cause} }

// GetAbortCause returns the cause of an error that Abort created, and nil for any other err.
func GetAbortCause(err error) error {
	abort, _ := errors.AsType[abortError](err)
	return abort.cause
}

// NewTool returns a tool whose input schema is derived from the struct In. A field is required unless it is omitempty,
// and its jsonschema tag is its description. NewTool panics if In has no schema.
func NewTool[In any](name, description string, run func(context.Context, In) (string, error)) Tool {
	schema := getSchema[In]()
	return Tool{
		Tool: model.Tool{Name: name, Description: description, Schema: schema.text},
		Run: func(ctx context.Context, raw json.RawMessage) (string, error) {
			var in In
			if err := decodeInput(schema.resolved, raw, &in); err != nil {
				return "", fmt.Errorf("bad input for %s: %w. Its arguments are: %s", name, err, describeArguments(schema.resolved.Schema()))
			}
			return run(ctx, in)
		},
	}
}

type inputSchema struct {
	resolved *jsonschema.Resolved
	text     json.RawMessage
}

// inputSchemas caches schemas by type, since every attempt constructs its own tools.
var inputSchemas sync.Map

func getSchema[In any]() inputSchema {
	cached, found := inputSchemas.Load(reflect.TypeFor[In]())
	if !found {
		schema := mustSucceed(jsonschema.For[In](nil))
		cached = inputSchema{mustSucceed(schema.Resolve(nil)), mustSucceed(json.Marshal(schema))}
		inputSchemas.Store(reflect.TypeFor[In](), cached)
	}
	return cached.(inputSchema)
}

func mustSucceed[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
