package loader

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v4"

	"github.com/muster/muster/shared/spec/spectest"
)

// newValidator returns a function that checks YAML or JSON against a schema.
func newValidator(t *testing.T, schema []byte) func(text string) error {
	var s jsonschema.Schema
	if err := json.Unmarshal(schema, &s); err != nil {
		t.Fatal(err)
	}
	resolved, err := s.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	return func(text string) error {
		var value any
		if err := yaml.Unmarshal([]byte(text), &value); err != nil {
			t.Fatal(err)
		}
		return resolved.Validate(value)
	}
}

func TestSchema(t *testing.T) {
	schema, err := GenerateSchema()
	spectest.AssertEqual(t, err, nil)
	validate := newValidator(t, schema)
	for _, name := range []string{"mission.yaml", "tasks.yaml", "instructions.json", "operations.json"} {
		if err := validate(readFixture(t, name)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	for _, text := range []string{
		"gaet: x", "atomic: [x]", "gate_timeout: 30", "task_id: a", "[{run: x}]",
		"{task_id: a, run: x, instructions: y}", "tasks: [{task_id: a, run: x, priority: urgent}]",
	} {
		if validate(text) == nil {
			t.Errorf("the schema accepts %s", text)
		}
	}
}

func TestEveryKeyIsDescribed(t *testing.T) {
	var visit func(reflect.Type)
	visit = func(of reflect.Type) {
		if of.Kind() == reflect.Slice {
			of = of.Elem()
		}
		if of.Kind() != reflect.Struct {
			return
		}
		for _, k := range getKeySet(of).keys {
			if k.Tag.Get("jsonschema") == "" {
				t.Errorf("%s has no description", k.name)
			}
			visit(k.Type)
		}
	}
	visit(missionType)
}

func TestEmittedSchemaIsPlain(t *testing.T) {
	schema := EmittedSchema()
	for _, word := range []string{`"$ref"`, `"oneOf"`, `"anyOf"`, `"type":[`} {
		if strings.Contains(string(schema), word) {
			t.Errorf("the schema has %s", word)
		}
	}
	validate := newValidator(t, schema)
	spectest.AssertEqual(t, validate(readFixture(t, "instructions.json")), nil)
	if validate("{task_id: a, run: x}") == nil {
		t.Error("the schema accepts run")
	}
}

func TestParseEmitted(t *testing.T) {
	for _, text := range []string{
		readFixture(t, "operations.json"),
		`{"task_id": 7, "title": "", "priority": "", "instructions": "x", "affected_files": ["./a/"], "uses": null, "allow_empty": true}`,
	} {
		actual, err := ParseEmitted([]byte(text))
		spectest.AssertEqual(t, err, nil)
		spectest.AssertEqual(t, actual, mustLoad(t, text).Tasks[0])
	}
	for name := range strings.FieldsSeq("run RUN agent model budget timeout ttl max_attempts allowed_tools disallowed_tools") {
		_, err := ParseEmitted([]byte(`{"task_id": "a", "instructions": "x", "` + name + `": "y"}`))
		spectest.AssertErrors(t, err, "only a user may set")
	}
	for text, expected := range map[string][]string{
		``:                 {"not valid JSON"},
		`task_id: a`:       {"not valid JSON"},
		`null`:             {"expected one task"},
		`[{}]`:             {"expected one task"},
		`{"task_id": "a"}`: {`task "a" needs instructions or operations`},
		`{"task_id": "a", "instructions": "x", "<<": {"run": "x"}}`: {`unknown key "<<"`},
		`{"instructions": "x", "affected_files": [".git/config"]}`:  {"enters .git", "task_id is missing"},
	} {
		_, err := ParseEmitted([]byte(text))
		spectest.AssertErrors(t, err, expected...)
	}
}
