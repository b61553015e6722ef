package toolloop

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/muster/muster/shared/job"
)

func decodeInput[In any](schema *jsonschema.Resolved, raw json.RawMessage, in *In) error {
	var fields map[string]any
	if json.Unmarshal(raw, &fields) != nil {
		return errors.New("it must be a JSON object")
	}
	// Models often send null for a field that they intend to omit.
	maps.DeleteFunc(fields, func(_ string, value any) bool { return value == nil })
	if err := checkArgumentNames(schema.Schema(), slices.Sorted(maps.Keys(fields))); err != nil {
		return err
	}
	if err := schema.Validate(fields); err != nil {
		return err
	}
	return json.Unmarshal(raw, in)
}

// checkArgumentNames reports all unknown and all missing arguments at once. Validate reports only the first problem.
func checkArgumentNames(schema *jsonschema.Schema, names []string) error {
	unknown := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return schema.Properties[name] != nil })
	missing := slices.DeleteFunc(slices.Clone(schema.Required), func(name string) bool { return slices.Contains(names, name) })
	var problems []string
	if len(unknown) > 0 {
		problems = append(problems, "unknown arguments: "+job.SummarizeNames(unknown))
	}
	if len(missing) > 0 {
		problems = append(problems, "missing arguments: "+job.SummarizeNames(missing))
	}
	if problems == nil {
		return nil
	}
	return errors.New(strings.Join(problems, "; "))
}

// describeArguments lists the name and type of each argument in schema.
func describeArguments(schema *jsonschema.Schema) string {
	var descriptions []string
	for _, name := range schema.PropertyOrder {
		property := schema.Properties[name]
		kind := property.Type
		if len(property.Types) > 0 { // "null" comes first
			kind = property.Types[len(property.Types)-1]
		}
		if !slices.Contains(schema.Required, name) {
			kind += ", optional"
		}
		descriptions = append(descriptions, fmt.Sprintf("%s (%s)", name, kind))
	}
	return strings.Join(descriptions, ", ")
}
