package loader

import (
	"io"
	"os"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/muster/muster/shared/spec"
)

// File is a mission file or a defaults file. Data is nil if the file does not exist.
type File struct {
	Name string
	Data []byte
}

// Flags are the mission keys from the command line. An empty field is unset.
type Flags struct {
	Goal, Gate, Until, Agent, Model, Budget, Branch, Base string
}

// ReadFile reads a file or a pipe, and stops as soon as it exceeds the size limit.
func ReadFile(name string) (File, error) {
	f, err := os.Open(name)
	if err != nil {
		return File{}, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	if err != nil {
		return File{}, err
	}
	if len(data) > maxFileBytes {
		return File{}, spec.ValidationError{Source: name, Message: fileTooLargeMessage}
	}
	return File{name, data}, nil
}

// Load builds a mission from its sources, and reports all of their errors together. Key by key, flags override file,
// and file overrides defaults; a budget's tokens and usd are separate keys. existing holds the tasks of the mission to
// which the file's tasks are added, if any. Load does not apply WithDefaults.
func Load(defaults, file File, flags Flags, existing []spec.Task) (*spec.Mission, error) {
	m := &spec.Mission{}
	r := &spec.ErrorList{}
	(&decoder{ErrorList: r, source: defaults.Name}).decodeDefaults(defaults.Data, m)
	d := &decoder{ErrorList: r, source: file.Name}
	d.decodeMissionFile(file.Data, m)
	flags.apply(r, m)
	if !r.IsFull() {
		dependOnGroups(m.Tasks, existing)
		spec.CheckTaskGraph(existing, m.Tasks, d.addGraphError)
		if existing == nil { // otherwise the running mission's settings apply
			d.checkAgents(m)
			d.checkRepos(m)
		}
	}
	if m.Goal == "" && m.Until != "" && len(m.Tasks) == 0 && existing == nil {
		m.Goal = spec.FormatUntilGoal(m.Until)
	}
	if r.Count() == 0 && m.Goal == "" && len(m.Tasks) == 0 {
		d.addErrorf(1, "a mission needs a goal or at least one task")
	}
	if err := r.Err(); err != nil {
		return nil, err
	}
	return m, nil
}

func (d *decoder) decodeDefaults(data []byte, m *spec.Mission) {
	root := d.parseDocument(data)
	if root == nil {
		return
	}
	if root.Kind != yaml.MappingNode {
		d.addErrorf(root.Line, "expected keys such as gate, found %s", describeNode(root))
		return
	}
	entries := slices.DeleteFunc(d.listEntries(root), func(e entry) bool {
		isTasks := foldKey(e.name) == "tasks"
		if isTasks {
			d.addErrorf(e.line, "tasks belong in a mission file, not among the defaults")
		}
		return isTasks
	})
	d.decodeObject(root.Line, entries, reflect.ValueOf(m).Elem())
}

func (d *decoder) decodeMissionFile(data []byte, m *spec.Mission) {
	root := d.parseDocument(data)
	if root == nil {
		return
	}
	if root.Kind == yaml.ScalarNode {
		d.addErrorf(root.Line, "expected a mission, a task or a list of tasks, found %s", describeNode(root))
		return
	}
	entries := []entry{{"tasks", root.Line, root}}
	if root.Kind == yaml.MappingNode {
		if own := d.listEntries(root); !isSingleTask(own) {
			entries = own
		}
	}
	d.decodeObject(root.Line, entries, reflect.ValueOf(m).Elem())
}

// isSingleTask reports whether entries have a task-only key, and neither tasks nor goal.
func isSingleTask(entries []entry) bool {
	found := false
	for _, e := range entries {
		switch k := getKeySet(missionType).findKey(e.name); {
		case k == nil:
			found = found || getKeySet(taskType).findKey(e.name) != nil
		case k.name == "tasks", k.name == "goal":
			return false
		}
	}
	return found
}

// apply decodes each flag as the key of the same name.
func (f Flags) apply(r *spec.ErrorList, m *spec.Mission) {
	for field, value := range reflect.ValueOf(f).Fields() {
		if name := strings.ToLower(field.Name); value.String() != "" {
			d := &decoder{ErrorList: r, source: "--" + name}
			d.decodeObject(0, []entry{{name, 0, newTextNode(value.String())}}, reflect.ValueOf(m).Elem())
		}
	}
}

// addGraphError reports the error at the line of the list entry that has its value, or else at the line of its key.
func (d *decoder) addGraphError(f spec.GraphError) {
	p := d.taskLocations[f.Task]
	line, _ := p.findLine(f.Key)
	for _, e := range p.entries {
		if e.name != f.Key || d.IsFull() {
			continue
		}
		for _, item := range listItems(e.value) {
			if item.Value == f.Value {
				line = item.Line
			}
		}
	}
	d.addErrorf(line, "%s", f.Message)
}
