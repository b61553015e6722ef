package loader

import (
	"fmt"
	"reflect"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"

	"github.com/muster/muster/shared/spec"
)

// enums lists the values of each type that has a fixed set of them.
var enums = map[reflect.Type][]string{
	reflect.TypeFor[spec.Priority]():      toStrings(spec.Priorities[:]...),
	reflect.TypeFor[spec.Approval]():      toStrings(spec.ApproveDeletions, spec.ApproveProtected, spec.ApproveTests, spec.ApproveArtifacts, spec.ApproveCritical, spec.ApprovePlan),
	reflect.TypeFor[spec.Difficulty]():    toStrings(spec.Easy, spec.Medium, spec.Hard),
	reflect.TypeFor[spec.OperationType](): toStrings(spec.Edit, spec.Create, spec.Delete, spec.Rename),
}

// key describes a struct field as a key of a mission file. A new key needs only a field with these tags:
//
//	json        its name; it is required unless it has omitempty or omitzero
//	jsonschema  its description
//	spec        the name of an entry in rules, and any of emit, agentonly and prose
type key struct {
	reflect.StructField
	name      string
	required  bool
	keepEmpty bool // an empty list differs from an absent key
	emit      bool // a model may set it on a task
	agentOnly bool // a run task may not have it
	freeText  bool // a comma in the value does not indicate a list
	rule      rule
}

type keySet struct {
	keys   []*key
	byName map[string]*key // by foldKey
}

var (
	keySets     sync.Map // of reflect.Type to *keySet
	missionType = reflect.TypeFor[spec.Mission]()
	taskType    = reflect.TypeFor[spec.Task]()
)

func getKeySet(t reflect.Type) *keySet {
	if known, ok := keySets.Load(t); ok {
		return known.(*keySet)
	}
	set := &keySet{byName: map[string]*key{}}
	for _, field := range reflect.VisibleFields(t) {
		if field.IsExported() && !field.Anonymous && field.Tag.Get("json") != "-" {
			k := newKey(field)
			set.keys = append(set.keys, k)
			set.byName[foldKey(k.name)] = k
		}
	}
	keySets.Store(t, set)
	return set
}

func newKey(field reflect.StructField) *key {
	name, omit, _ := strings.Cut(field.Tag.Get("json"), ",")
	k := &key{StructField: field, name: name, required: omit == "", keepEmpty: omit == "omitzero"}
	for option := range strings.FieldsSeq(strings.ReplaceAll(field.Tag.Get("spec"), ",", " ")) {
		switch option {
		case "emit":
			k.emit = true
		case "agentonly":
			k.agentOnly = true
		case "prose":
			k.freeText = true
		default:
			k.rule = rules[option]
			if k.rule == nil {
				panic("spec: field " + field.Name + " names the unknown rule " + option)
			}
		}
	}
	return k
}

func (s *keySet) findKey(name string) *key { return s.byName[foldKey(name)] }

var separatorRemover = strings.NewReplacer("_", "", "-", "", " ", "")

// foldKey normalizes a key name, so that task_id, Task-ID and taskId are equal.
func foldKey(name string) string { return separatorRemover.Replace(strings.ToLower(name)) }

// suggestKey returns a hint with the key closest to name, or with all keys if none is close.
func suggestKey(name string, keys []*key) string {
	name = foldKey(fmt.Sprintf("%.40s", name))
	var names []string
	best := ""
	minDistance := min(len(name), 3)
	for _, k := range keys {
		names = append(names, k.name)
		known := foldKey(k.name)
		distance := levenshtein.ComputeDistance(name, known)
		if strings.HasPrefix(known, name) || strings.HasSuffix(known, name) {
			distance = 1
		}
		if distance < minDistance {
			best = k.name
			minDistance = distance
		}
	}
	if best == "" {
		return "the valid keys are " + strings.Join(names, ", ")
	}
	return fmt.Sprintf("did you mean %q?", best)
}

func toStrings[T ~string](values ...T) []string {
	all := make([]string, len(values))
	for i, value := range values {
		all[i] = string(value)
	}
	return all
}
