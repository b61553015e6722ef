package loader

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/muster/muster/shared/spec"
)

// GenerateSchema returns the JSON Schema of a mission file: a mission, one task, or a list of tasks. It describes only
// the structure; Load validates the values.
func GenerateSchema() ([]byte, error) {
	mission, err := inferSchema(missionType, true)
	if err != nil {
		return nil, err
	}
	tasks := mission.Properties["tasks"]
	task := tasks.Items
	tasks.Items = &jsonschema.Schema{Ref: "#/$defs/task"}
	tasks.MaxItems = new(spec.MaxTaskCount)
	mission.Description = "A goal, a list of tasks, or both. Without tasks, this is also the form of .muster.yaml."
	task.Description = "One unit of work, which lands as one commit."
	has := func(name string) *jsonschema.Schema { return &jsonschema.Schema{Required: []string{name}} }
	task.OneOf = []*jsonschema.Schema{has("run"), {AnyOf: []*jsonschema.Schema{has("instructions"), has("operations")}}}
	return json.MarshalIndent(&jsonschema.Schema{
		Schema: "https://json-schema.org/draft/2020-12/schema",
		Title:  "Muster mission file",
		AnyOf:  []*jsonschema.Schema{{Ref: "#/$defs/mission"}, tasks.Items.CloneSchemas(), tasks.CloneSchemas()},
		Defs:   map[string]*jsonschema.Schema{"mission": mission, "task": task},
	}, "", "  ")
}

// inferSchema returns the schema of t. If loose is true, it also allows the alternative notations that the decoder
// accepts.
func inferSchema(t reflect.Type, loose bool) (*jsonschema.Schema, error) {
	known := map[reflect.Type]*jsonschema.Schema{reflect.TypeFor[spec.Duration](): {Type: "string"}}
	for enum, values := range enums {
		known[enum] = newEnumSchema(values, loose)
	}
	s, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: known})
	if err != nil {
		return nil, err
	}
	adjustSchema(s, t, loose)
	return s, nil
}

func newEnumSchema(values []string, loose bool) *jsonschema.Schema {
	s := &jsonschema.Schema{Type: "string"}
	for _, value := range values {
		variants := []string{value}
		if loose {
			lower := strings.ToLower(value)
			upper := strings.ToUpper(value)
			variants = []string{upper, upper[:1] + lower[1:], lower}
		}
		for _, variant := range variants {
			s.Enum = append(s.Enum, variant)
		}
	}
	return s
}

func adjustSchema(s *jsonschema.Schema, t reflect.Type, loose bool) {
	var alternativeTypes []string
	switch t.Kind() {
	case reflect.Struct:
		for _, k := range getKeySet(t).keys {
			adjustSchema(s.Properties[k.name], k.Type, loose)
		}
		if t == reflect.TypeFor[spec.Budget]() {
			alternativeTypes = []string{"string", "integer"}
		}
	case reflect.Slice:
		adjustSchema(s.Items, t.Elem(), loose)
		s.Type = "array"
		s.Types = nil // inferred as array or null, which some providers reject
		if t.Elem().Kind() == reflect.String {
			alternativeTypes = []string{"string", "number"}
		}
	case reflect.Map:
		adjustSchema(s.AdditionalProperties, t.Elem(), loose)
		s.AdditionalProperties.Type = ""
		s.AdditionalProperties.Types = []string{"object", "string"}
	case reflect.String:
		if s.Enum == nil {
			alternativeTypes = []string{"number", "boolean"}
		}
	case reflect.Int64, reflect.Float64:
		if s.Type != "string" {
			alternativeTypes = []string{"string"}
		}
	}
	if loose && alternativeTypes != nil {
		s.Types = slices.Insert(alternativeTypes, 0, s.Type)
		s.Type = ""
	}
}
