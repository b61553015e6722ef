package harness

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

// makefile is a Makefile with its includes.
type makefile struct {
	trace *Trace
	site  callSite
	// rules and variables list every definition of a name.
	rules, variables map[string][]*makeDefinition
	firstTarget      string
	phonyTargets     map[string]bool
	// globals are the lines that affect every recipe.
	globals []*makeDefinition
	// expansions caches the value of each variable.
	expansions map[string]string
}

// makeDefinition is a rule or an assignment.
type makeDefinition struct {
	path string
	// header is the prerequisites of a rule, or the operator and the value of an assignment.
	header line
	recipe []line
	// conditions are the enclosing conditional directives.
	conditions []line
}

var (
	makeAssignment  = regexp.MustCompile(`^((?:(?:export|override)\s+)*)([^\s:=+?!]+)\s*((?:[:+?!]|::)?=.*)$`)
	makeRule        = regexp.MustCompile(`^([^:=]+?)\s*::?(.*)$`)
	makeConditional = regexp.MustCompile(`^(ifn?eq|ifn?def)\b`)
	makeReference   = regexp.MustCompile(`\$[({](?:call\s+)?([\w.-]+)`)
	makeExpansion   = regexp.MustCompile(`\$\$|\$[({]([\w.-]+)[)}]`)
	// makeGlobalName matches the special targets and variables that affect every recipe.
	makeGlobalName = regexp.MustCompile(`^(\.(IGNORE|ONESHELL|SHELLFLAGS|DEFAULT|RECIPEPREFIX|POSIX)|SHELL|PATH|(GNU)?MAKEFLAGS|MAKE|VPATH)$`)
	// makeSourceFile matches a file in a list of inputs, which grows with the project.
	makeSourceFile = regexp.MustCompile(`^[\w$(){}./-]+\.(c|cc|cpp|cxx|h|hpp|o|go|rs|java|py|js|ts|proto)$`)
)

func (t *Trace) traceMake(args []string, site callSite) {
	directory := path.Join(site.directory, getFlagValue(args, "-C", "--directory"))
	names := []string{"GNUmakefile", "makefile", "Makefile"}
	if name := getFlagValue(args, "-f", "--file"); name != "" {
		names = []string{name}
	}
	filePath, content, exists := t.findFile(directory, names...)
	targets := listOperands(args, "-C", "--directory", "-f", "--file", "-j")
	if !exists {
		t.markMissing(site)
		return
	}
	if !t.markVisited(append([]string{"make", filePath}, targets...)...) {
		return
	}
	m := &makefile{
		trace: t, site: site.enter(directory), rules: map[string][]*makeDefinition{}, variables: map[string][]*makeDefinition{},
		phonyTargets: map[string]bool{}, expansions: map[string]string{"MAKE": "make", "CURDIR": ".", "PWD": "."},
	}
	m.parseFile(filePath, content, map[string]bool{filePath: true})
	if len(targets) == 0 {
		targets = []string{cmp.Or(m.expandVariable(".DEFAULT_GOAL"), m.firstTarget)}
	}
	for _, target := range targets {
		if m.rules[target] == nil {
			t.markMissing(site)
		}
		m.traceTarget(target, 0)
	}
	if t.markVisited("make globals", filePath) {
		for _, global := range m.globals {
			m.addLines(global, "a global directive", global.header)
		}
	}
}

// joinContinuedLines returns the logical lines of content. A recipe line keeps its tab.
func joinContinuedLines(content string) []line {
	var lines []line
	var parts []string
	for i, text := range strings.Split(content, "\n") {
		text, isContinued := strings.CutSuffix(strings.TrimRight(text, " \r"), "\\")
		parts = append(parts, text)
		if isContinued {
			continue
		}
		if trimmed := strings.TrimSpace(parts[0]); !strings.HasPrefix(trimmed, "#") && (trimmed != "" || len(parts) > 1) {
			lines = append(lines, line{i + 2 - len(parts), strings.Join(parts, " ")})
		}
		parts = nil
	}
	return lines
}

func (m *makefile) parseFile(filePath, content string, included map[string]bool) {
	var conditions []line
	var current *makeDefinition
	isInDefine := false
	for _, raw := range joinContinuedLines(content) {
		text, _, _ := strings.Cut(strings.TrimSpace(raw.text), " #")
		keyword, rest, _ := strings.Cut(text, " ")
		definition := &makeDefinition{path: filePath, header: line{raw.number, text}, conditions: conditions}
		switch {
		case keyword == "endef":
			isInDefine = false
		case current != nil && (isInDefine || raw.text[0] == '\t'):
			current.recipe = append(append(current.recipe, conditions...), line{raw.number, strings.TrimLeft(raw.text, "\t @")})
		case keyword == "define":
			isInDefine = true
			current = definition
			name := strings.TrimRight(rest, " :=")
			m.variables[name] = append(m.variables[name], definition)
		case makeConditional.MatchString(text) && len(conditions) < maxCallDepth:
			conditions = append(slices.Clip(conditions), definition.header)
		case keyword == "else" && len(conditions) > 0:
			last := len(conditions) - 1
			conditions = append(slices.Clone(conditions[:last]), line{raw.number, text + " " + conditions[last].text[:min(len(conditions[last].text), 200)]})
		case keyword == "endif":
			conditions = conditions[:max(len(conditions)-1, 0)]
		case slices.Contains([]string{"include", "-include", "sinclude"}, keyword):
			m.parseIncludes(rest, included)
		default:
			current = m.parseDefinition(definition)
		}
	}
}

func (m *makefile) parseIncludes(patterns string, included map[string]bool) {
	for pattern := range strings.FieldsSeq(strings.NewReplacer("$(wildcard", "", ")", "").Replace(m.expandText(patterns))) {
		for _, filePath := range m.trace.files.Glob(path.Join(m.site.directory, pattern)) {
			if content, exists := m.trace.files.Read(filePath); exists && !included[filePath] {
				included[filePath] = true
				m.parseFile(filePath, content, included)
			}
		}
	}
}

// parseDefinition returns definition if it is a rule, and otherwise nil.
func (m *makefile) parseDefinition(definition *makeDefinition) *makeDefinition {
	global := *definition
	text := definition.header.text
	if match := makeAssignment.FindStringSubmatch(text); match != nil {
		definition.header.text = match[3]
		m.variables[match[2]] = append(m.variables[match[2]], definition)
		if strings.Contains(match[1], "export") || makeGlobalName.MatchString(match[2]) {
			m.globals = append(m.globals, &global)
		}
		return nil
	}
	match := makeRule.FindStringSubmatch(text)
	if match == nil || strings.HasPrefix(text, "$(eval") || makeGlobalName.MatchString(match[1]) {
		m.globals = append(m.globals, &global)
		return nil
	}
	prerequisites, inlineRecipe, hasRecipe := strings.Cut(match[2], ";")
	definition.header.text = prerequisites
	if hasRecipe {
		definition.recipe = []line{{definition.header.number, inlineRecipe}}
	}
	for target := range strings.FieldsSeq(match[1]) {
		m.rules[target] = append(m.rules[target], definition)
		if m.firstTarget == "" && !strings.HasPrefix(target, ".") {
			m.firstTarget = target
		}
	}
	if match[1] == ".PHONY" {
		for target := range strings.FieldsSeq(prerequisites) {
			m.phonyTargets[target] = true
		}
	}
	return definition
}

func (m *makefile) traceTarget(target string, depth int) {
	if depth > maxCallDepth || m.rules[target] == nil || !m.trace.markVisited("make target", m.rules[target][0].path, target) {
		return
	}
	name := "the target " + target
	filePath := path.Join(m.site.directory, target)
	if !m.phonyTargets[target] && path.Ext(target) == "" && len(m.trace.files.Glob(filePath)) > 0 {
		m.trace.addLines(filePath, "a file that makes "+name+" up to date", m.site.directory)
	}
	for _, rule := range m.rules[target] {
		m.addLines(rule, name, append([]line{rule.header}, rule.recipe...)...)
		for prerequisite := range strings.FieldsSeq(m.expandText(rule.header.text)) {
			if !makeSourceFile.MatchString(prerequisite) {
				m.traceTarget(prerequisite, depth+1)
			}
		}
		for _, command := range rule.recipe {
			m.trace.traceShell(strings.TrimLeft(m.expandText(command.text), "@+- "), m.site)
		}
	}
}

// addLines adds lines of definition to the setting name, and adds the variables that they refer to.
func (m *makefile) addLines(definition *makeDefinition, name string, lines ...line) {
	for _, current := range slices.Concat(definition.conditions, lines) {
		words := strings.Fields(current.text)
		if current == definition.header {
			words = slices.DeleteFunc(words, func(word string) bool { return m.addSourceFile(definition, word) })
		}
		m.trace.addLines(definition.path, name, m.site.directory, splitLines(strings.Join(words, " "), current.number)...)
		for _, match := range makeReference.FindAllStringSubmatch(current.text, -1) {
			m.addVariable(match[1])
		}
	}
}

// addSourceFile reports whether word names a source file. The list of those may change, except that a test must stay in it.
func (m *makefile) addSourceFile(definition *makeDefinition, word string) bool {
	isSourceFile := makeSourceFile.MatchString(word)
	if isSourceFile && strings.Contains(word, "test") {
		m.trace.Settings[settingKey{definition.path, word}] = setting{lines: []line{{definition.header.number, word}}, isMember: true}
	}
	return isSourceFile
}

func (m *makefile) addVariable(name string) {
	if m.variables[name] == nil || !m.trace.markVisited("make variable", m.variables[name][0].path, name) {
		return
	}
	for _, definition := range m.variables[name] {
		m.addLines(definition, "the variable "+name, append([]line{definition.header}, definition.recipe...)...)
	}
}

func (m *makefile) expandText(text string) string {
	size := 0
	return makeExpansion.ReplaceAllStringFunc(text, func(reference string) string {
		if reference == "$$" {
			return "$"
		}
		value := m.expandVariable(reference[2 : len(reference)-1])
		size += len(value)
		if size > maxExpansionBytes {
			return ""
		}
		return value
	})
}

func (m *makefile) expandVariable(name string) string {
	value, isCached := m.expansions[name]
	if isCached || m.variables[name] == nil {
		return value
	}
	m.expansions[name] = "" // ends a cycle
	for _, definition := range m.variables[name] {
		operator, text, _ := strings.Cut(definition.header.text, "=")
		for _, command := range definition.recipe {
			text += "\n" + command.text
		}
		if operator != "+" {
			value = ""
		}
		value = strings.TrimSpace(value + " " + m.expandText(text))
		value = value[:min(len(value), maxExpansionBytes)]
	}
	m.expansions[name] = value
	return value
}
