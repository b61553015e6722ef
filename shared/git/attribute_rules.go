package git

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Attributes evaluates .gitattributes files as gitattributes(5) specifies. git check-attr can read them from a tree only
// since version 2.40. The zero value has no rules.
type Attributes struct {
	rules []attributeRule
	// macros maps each name that an [attr] line defines to its assignments.
	macros map[string][]string
}

// attributeRule is one line of a .gitattributes file in directory.
type attributeRule struct {
	directory, pattern string
	assignments        []string
}

// AddFile adds the content of the .gitattributes file in directory, which is empty for the root. A directory must be
// added after its ancestors.
func (a *Attributes) AddFile(directory, content string) {
	if a.macros == nil {
		a.macros = map[string][]string{"binary": {"-diff", "-merge", "-text"}}
	}
	for line := range strings.Lines(strings.TrimPrefix(content, "\uFEFF")) {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		pattern, assignments := splitAttributeLine(line)
		macro, isMacro := strings.CutPrefix(pattern, "[attr]")
		switch {
		case isMacro && directory == "":
			a.macros[macro] = assignments
		case !isMacro && !strings.HasPrefix(pattern, "!"): // git ignores negative patterns
			a.rules = append(a.rules, attributeRule{directory, pattern, assignments})
		}
	}
}

func splitAttributeLine(line string) (pattern string, assignments []string) {
	if quoted, err := strconv.QuotedPrefix(line); err == nil && line[0] == '"' {
		pattern, _ = strconv.Unquote(quoted) // QuotedPrefix has validated it
		return pattern, strings.Fields(line[len(quoted):])
	}
	fields := strings.Fields(line)
	return fields[0], fields[1:]
}

// GetValue returns the value of the attribute name for file, as git check-attr prints it: "set", "unset", "unspecified"
// or the assigned text.
func (a *Attributes) GetValue(file, name string) string {
	values := map[string]string{}
	for _, rule := range slices.Backward(a.rules) {
		if rule.matchesFile(file) {
			a.applyAssignments(values, rule.assignments)
		}
	}
	if value, found := values[name]; found {
		return value
	}
	return "unspecified"
}

// applyAssignments adds the attributes that values lacks. The last assignment has precedence, so it is applied first.
func (a *Attributes) applyAssignments(values map[string]string, assignments []string) {
	for _, assignment := range slices.Backward(assignments) {
		name, value := parseAssignment(assignment)
		if _, isAssigned := values[name]; isAssigned {
			continue
		}
		values[name] = value
		if name == assignment {
			a.applyAssignments(values, a.macros[name])
		}
	}
}

func parseAssignment(assignment string) (name, value string) {
	name, value, hasValue := strings.Cut(assignment, "=")
	switch {
	case strings.HasPrefix(name, "-"):
		return name[1:], "unset"
	case strings.HasPrefix(name, "!"):
		return name[1:], "unspecified"
	case !hasValue:
		return name, "set"
	}
	return name, value
}

// braceEscaper disables the alternatives of doublestar, which git lacks, and keeps existing escapes.
var braceEscaper = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`)

func (r attributeRule) matchesFile(file string) bool {
	relativePath, isInside := strings.CutPrefix("/"+file, strings.TrimSuffix("/"+r.directory, "/")+"/")
	if !isInside || strings.HasSuffix(r.pattern, "/") {
		return false
	}
	if !strings.Contains(r.pattern, "/") {
		relativePath = path.Base(file)
	}
	pattern := braceEscaper.Replace(strings.TrimPrefix(r.pattern, "/"))
	if strings.HasSuffix(pattern, "/**") { // for doublestar, a/** also matches a
		pattern += "/*"
	}
	matches, _ := doublestar.Match(pattern, relativePath) // an invalid pattern matches nothing
	return matches
}
