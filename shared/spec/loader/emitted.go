package loader

import (
	"encoding/json"
	"reflect"
	"slices"
	"sync"

	"go.yaml.in/yaml/v4"

	"github.com/muster/muster/shared/spec"
)

// ParseEmitted parses a task that a model emitted as JSON. It applies the checks for a task in a file, and allows only
// the keys tagged emit. [spec.CheckAddedTasks] validates the task against its mission. It does no I/O.
func ParseEmitted(input []byte) (spec.Task, error) {
	var t spec.Task
	d := &decoder{ErrorList: &spec.ErrorList{}, emitted: true}
	if !json.Valid(input) {
		d.addErrorf(0, "the input is not valid JSON")
	} else if root := d.parseDocument(input); root != nil && root.Kind != yaml.MappingNode {
		d.addErrorf(0, "expected one task as a JSON object, found %s", describeNode(root))
	} else if root != nil {
		d.decodeObject(root.Line, d.listEntries(root), reflect.ValueOf(&t).Elem())
	}
	if err := d.Err(); err != nil {
		return spec.Task{}, err
	}
	return t, nil
}

// EmittedSchema returns the JSON Schema of the input of ParseEmitted, restricted to the subset that every provider
// accepts for a tool.
var EmittedSchema = sync.OnceValue(func() json.RawMessage {
	s, err := inferSchema(taskType, false)
	if err != nil {
		panic(err) // only an invalid struct tag causes this
	}
	for _, k := range getKeySet(taskType).keys {
		if !k.emit {
			delete(s.Properties, k.name)
		}
	}
	s.PropertyOrder = slices.DeleteFunc(s.PropertyOrder, func(name string) bool { return s.Properties[name] == nil })
	text, err := json.Marshal(s)
	if err != nil {
		panic(err)
	}
	return text
})
