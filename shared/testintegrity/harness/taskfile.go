package harness

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

var (
	taskfileNames = strings.Fields("Taskfile.yml taskfile.yml Taskfile.yaml taskfile.yaml Taskfile.dist.yml Taskfile.dist.yaml")
	taskTemplate  = regexp.MustCompile(`\{\{.*?\}\}`)
	taskVariable  = regexp.MustCompile(`\.(\w+)`)
)

// taskfile is a parsed Taskfile.
type taskfile struct {
	trace *Trace
	site  callSite
	path  string
	root  *yaml.Node
}

func (t *Trace) traceTask(args []string, site callSite) {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	directory := path.Join(site.directory, getFlagValue(args, "-d", "--dir"))
	file := t.openTaskfile(path.Join(directory, getFlagValue(args, "-t", "--taskfile")), site.enter(directory))
	names := listOperands(args, "-d", "--dir", "-t", "--taskfile")
	if len(names) == 0 {
		names = []string{"default"}
	}
	for _, name := range names {
		if file == nil || !file.traceTask(name) {
			t.markMissing(site)
		}
	}
}

// openTaskfile returns nil if location is neither a valid Taskfile nor a directory with one.
func (t *Trace) openTaskfile(location string, site callSite) *taskfile {
	filePath, content, _ := t.findFile(location, append([]string{"."}, taskfileNames...)...)
	var document yaml.Node
	if yaml.Unmarshal([]byte(content), &document) != nil || len(document.Content) == 0 || site.depth > maxCallDepth {
		return nil
	}
	file := &taskfile{trace: t, site: site, path: filePath, root: document.Content[0]}
	if t.markVisited("Taskfile", filePath) {
		for _, key := range []string{"env", "dotenv", "set", "shopt", "run", "method"} {
			file.addNode("the key "+key, getChild(file.root, key), 0)
		}
	}
	return file
}

// getChild returns the value of key in the mapping node, or nil.
func getChild(node *yaml.Node, key string) *yaml.Node {
	if node == nil || node.Kind != yaml.MappingNode {
		return nil
	}
	for pair := range slices.Chunk(node.Content, 2) {
		if pair[0].Value == key {
			return pair[1]
		}
	}
	return nil
}

// getText returns the value of node if it is a scalar, and otherwise that of its child key.
func getText(node *yaml.Node, key string) string {
	if node == nil {
		return ""
	}
	return cmp.Or(getChild(node, key), node).Value
}

// listItems returns the elements of a sequence, or node itself if it is none.
func listItems(node *yaml.Node) []*yaml.Node {
	switch {
	case node == nil:
		return nil
	case node.Kind == yaml.SequenceNode:
		return node.Content
	}
	return []*yaml.Node{node}
}

// traceTask reports whether the task exists.
func (f *taskfile) traceTask(name string) bool {
	task := getChild(getChild(f.root, "tasks"), name)
	if task == nil {
		return f.traceIncludedTask(name)
	}
	if !f.trace.markVisited("task", f.path, name) {
		return true
	}
	f.addNode("the task "+name, task, 0)
	site := f.site
	site.directory = path.Join(site.directory, getText(getChild(task, "dir"), ""))
	for _, dependency := range listItems(getChild(task, "deps")) {
		f.traceTask(getText(dependency, "task"))
	}
	for _, command := range listItems(cmp.Or(getChild(task, "cmds"), task)) {
		if callee := getChild(command, "task"); callee != nil {
			f.traceTask(callee.Value)
		}
		f.trace.traceShell(taskTemplate.ReplaceAllString(getText(command, "cmd"), ""), site)
	}
	return true
}

func (f *taskfile) traceIncludedTask(name string) bool {
	namespace, rest, _ := strings.Cut(name, ":")
	include := getChild(getChild(f.root, "includes"), namespace)
	if include == nil {
		return false
	}
	directory := path.Join(f.site.directory, getText(getChild(include, "dir"), ""))
	included := f.trace.openTaskfile(path.Join(path.Dir(f.path), getText(include, "taskfile")), f.site.enter(directory))
	return included != nil && included.traceTask(cmp.Or(rest, "default"))
}

// addNode adds the scalars under node to the setting name, and adds the variables that they refer to.
func (f *taskfile) addNode(name string, node *yaml.Node, depth int) {
	if node == nil || depth > maxCallDepth {
		return
	}
	f.trace.addLines(f.path, name, f.site.directory, splitLines(node.Value, node.Line)...)
	if node.Alias != nil && f.trace.markVisited("anchor", f.path, node.Value) {
		f.addNode("the anchor "+node.Value, node.Alias, depth+1)
	}
	for _, match := range taskVariable.FindAllStringSubmatch(strings.Join(taskTemplate.FindAllString(node.Value, -1), " "), -1) {
		if f.trace.markVisited("task variable", f.path, match[1]) {
			f.addNode("the variable "+match[1], getChild(getChild(f.root, "vars"), match[1]), depth+1)
		}
	}
	for i, child := range node.Content {
		isDescription := node.Kind == yaml.MappingNode && slices.Contains([]string{"desc", "summary"}, node.Content[i-i%2].Value)
		if !isDescription {
			f.addNode(name, child, depth+1)
		}
	}
}
