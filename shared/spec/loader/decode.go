package loader

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/muster/muster/shared/spec"
)

// decoder fills structs from the nodes of one source according to their tags, and continues after an error. The field's
// type determines how a scalar is parsed, so 010 and no remain text in a string field. It sets only the keys that are
// present, so one source can override another.
type decoder struct {
	*spec.ErrorList
	source        string
	emitted       bool        // the source is a model's tool call
	taskLocations []*location // in the order of the tasks
}

// location records the line of a mapping, and its entries that have a value.
type location struct {
	line    int
	entries []entry
}

// findLine returns the line of the key name, or of the mapping if the key is absent.
func (p *location) findLine(name string) (line int, given bool) {
	for _, e := range p.entries {
		if e.name == name {
			return e.line, true
		}
	}
	return p.line, false
}

func (p *location) hasKey(name string) bool {
	_, given := p.findLine(name)
	return given
}

func (d *decoder) addErrorf(line int, format string, args ...any) {
	d.Add(spec.ValidationError{Source: d.source, Line: line, Message: fmt.Sprintf(format, args...)})
}

// addKeyErrorf reports an error at the line of the key name.
func (d *decoder) addKeyErrorf(p *location, name, format string, args ...any) {
	line, _ := p.findLine(name)
	d.addErrorf(line, format, args...)
}

// numberCommentPattern matches a YAML comment that is probably part of the value, as in "Fix bug #12".
var numberCommentPattern = regexp.MustCompile(`^#\d`)

// decodeValue decodes n into v, which is the field of k or an element of it.
func (d *decoder) decodeValue(n *yaml.Node, v reflect.Value, k *key) {
	budget, isBudget := reflect.TypeAssert[*spec.Budget](v.Addr())
	switch {
	case d.IsFull():
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.decodeValue(n, v.Elem(), k)
	case v.Kind() == reflect.Slice:
		d.decodeList(n, v, k)
	case v.Kind() == reflect.Map:
		d.decodeRepos(n, v.Addr().Interface().(*map[string]spec.Repo), k)
	case isBudget && n.Kind == yaml.ScalarNode:
		b, err := spec.ParseBudget(n.Value)
		d.addValueError(n, k, err)
		*budget = spec.Budget{Tokens: cmp.Or(b.Tokens, budget.Tokens), USD: cmp.Or(b.USD, budget.USD)}
	case v.Kind() == reflect.Struct && n.Kind == yaml.MappingNode:
		d.decodeObject(n.Line, d.listEntries(n), v)
	case v.Kind() == reflect.Struct:
		d.addValueError(n, k, fmt.Errorf("expected keys such as %s, found %s", getKeySet(v.Type()).keys[0].name, describeNode(n)))
	case (k.freeText || k.name == "goal" || k.name == "title" || k.name == "instruction") && n.Style == 0 && numberCommentPattern.MatchString(n.LineComment):
		d.addValueError(n, k, fmt.Errorf("YAML parses %s as a comment; put the whole text in quotes, or a space after the #", spec.QuoteText(n.LineComment)))
	default:
		d.addValueError(n, k, setScalar(n, v, k.rule))
	}
}

func (d *decoder) addValueError(n *yaml.Node, k *key, err error) {
	switch {
	case err == nil:
	case d.source == "--"+k.name:
		d.addErrorf(0, "%v", err)
	default:
		d.addErrorf(n.Line, "%s: %v", k.name, err)
	}
}

func (d *decoder) decodeList(n *yaml.Node, v reflect.Value, k *key) {
	all := listItems(n)
	switch {
	case n.Kind == yaml.ScalarNode && !k.freeText && looksLikeList(n.Value):
		d.addValueError(n, k, errors.New("the value is a single string with commas or line breaks; write a list, as in [a, b]"))
		return
	case len(all) > spec.MaxTaskCount && v.Type().Elem() == taskType:
		d.addErrorf(all[spec.MaxTaskCount].Line, spec.TooManyTasksFormat, len(all))
		return
	case len(all) == 0 && !k.keepEmpty:
		v.SetZero()
		return
	}
	v.Set(reflect.MakeSlice(v.Type(), len(all), len(all)))
	validCount := 0
	for _, item := range all {
		before := d.Count()
		if isBlank(resolveAlias(item)) {
			d.addValueError(item, k, errors.New("an entry is empty"))
			continue
		}
		d.decodeValue(resolveAlias(item), v.Index(validCount), k)
		// An invalid entry is dropped, to avoid follow-on errors. An invalid task is kept, because others may depend on
		// it.
		if d.Count() == before || v.Type().Elem() == taskType && len(d.taskLocations) > validCount {
			validCount++
		}
	}
	v.SetLen(validCount)
}

// looksLikeList reports whether a scalar appears to contain several entries, which as one pattern would protect or lock
// nothing. Commas are allowed in a variable's value, a glob's braces and a tool rule.
func looksLikeList(text string) bool {
	if strings.Contains(text, ", ") {
		return true
	}
	if name, _, isVariable := strings.Cut(text, "="); isVariable && envNamePattern.MatchString(name) {
		return false
	}
	depth := 0
	for _, c := range strings.TrimSpace(text) {
		switch {
		case c == '{' || c == '(':
			depth++
		case c == '}' || c == ')':
			depth--
		case c == '\n' || c == ',' && depth == 0:
			return true
		}
	}
	return false
}

func (d *decoder) decodeObject(line int, entries []entry, v reflect.Value) {
	p := &location{line: line, entries: entries[:0]}
	hasUnknownKey := false
	for _, e := range entries {
		k := d.findKey(e, v.Type())
		switch {
		case k == nil:
			hasUnknownKey = true
		case isNull(e.value):
		case isBlank(e.value):
			v.FieldByIndex(k.Index).SetZero()
		default:
			d.decodeValue(e.value, v.FieldByIndex(k.Index), k)
			if len(listItems(e.value)) > 0 {
				p.entries = append(p.entries, entry{k.name, e.line, e.value})
			}
		}
	}
	for _, k := range getKeySet(v.Type()).keys {
		if k.required && !p.hasKey(k.name) {
			d.addErrorf(line, "%s is missing", k.name)
		}
	}
	switch target := v.Addr().Interface().(type) {
	case *spec.Task:
		d.finishTask(target, p, hasUnknownKey)
	case *spec.Operation:
		d.checkOperation(target, p)
	}
}

// findKey returns the key that an entry sets, or reports why there is none.
func (d *decoder) findKey(e entry, t reflect.Type) *key {
	allowed := func(k *key) bool { return k.emit || !d.emitted || t != taskType }
	switch k := getKeySet(t).findKey(e.name); {
	case k != nil && allowed(k):
		return k
	case d.IsFull():
	case k != nil:
		d.addErrorf(e.line, "only a user may set %q on a task; remove it", k.name)
	default:
		known := slices.DeleteFunc(slices.Clone(getKeySet(t).keys), func(k *key) bool { return !allowed(k) })
		d.addErrorf(e.line, "unknown key %s; %s", spec.QuoteText(e.name), suggestKey(e.name, known))
	}
	return nil
}
