package loader

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/muster/muster/shared/spec"
)

// Substitution of {file} in shell commands.
//
// A file name without shell metacharacters is inserted literally. Any other name is assigned to a variable before the
// command, and the placeholder becomes a reference to that variable. A shell does not parse an expanded value as code,
// so incorrect quoting cannot execute part of a name. Where the expanded text is parsed again, such names are rejected.

var (
	plainNamePattern = regexp.MustCompile(`^[\pL\pM\pN_./+@-]+$`)
	// wordStartPattern matches the text before a position at which a file name could be parsed as an option.
	wordStartPattern = regexp.MustCompile("(^|[\\s=(`])['\"]*$")
)

// commandTemplate is a shell command that is split at its placeholders.
type commandTemplate struct {
	// segments has the text before each placeholder, and then the text after the last one.
	segments     []string
	placeholders []placeholderContext
	// syntaxErr is the parser's error. Only plain names can be substituted in such a command.
	syntaxErr error
}

func parseCommandTemplate(command string) commandTemplate {
	template := commandTemplate{segments: splitAtPlaceholders(command)}
	if len(template.segments) > 1 {
		template.placeholders, template.syntaxErr = analyzePlaceholders(template.segments)
	}
	return template
}

// splitAtPlaceholders does not split at ${file}, which is a shell variable.
func splitAtPlaceholders(command string) []string {
	var segments []string
	for i, segment := range strings.Split(command, placeholder) {
		if i > 0 && strings.HasSuffix(segments[len(segments)-1], "$") {
			segments[len(segments)-1] += placeholder + segment
		} else {
			segments = append(segments, segment)
		}
	}
	return segments
}

// substituteFiles returns the command with each placeholder replaced by files.
func (t commandTemplate) substituteFiles(files []string) (string, error) {
	if len(t.placeholders) == 0 {
		return t.segments[0], nil
	}
	var command strings.Builder
	for i, file := range files {
		if plainNamePattern.MatchString(file) {
			continue
		}
		if t.syntaxErr != nil {
			return "", fmt.Errorf("the name %s cannot be quoted, because the command has a shell syntax error: %w", spec.QuoteText(file), t.syntaxErr)
		}
		fmt.Fprintf(&command, "%s='%s'; ", formatVariableName(i), strings.ReplaceAll(file, "'", `'\''`))
	}
	for i, context := range t.placeholders {
		replacement, err := context.formatFiles(files)
		if err != nil {
			return "", err
		}
		command.WriteString(t.segments[i])
		command.WriteString(replacement)
	}
	command.WriteString(t.segments[len(t.placeholders)])
	return command.String(), nil
}

func formatVariableName(fileIndex int) string { return fmt.Sprint("muster_file", fileIndex+1) }

// formatFiles returns the replacement for the placeholder. The files are separate words, unless the placeholder is part
// of a longer quoted string.
func (c placeholderContext) formatFiles(files []string) (string, error) {
	if c.isLiteral {
		return placeholder, nil
	}
	words := make([]string, len(files))
	for i, file := range files {
		switch {
		case plainNamePattern.MatchString(file):
			words[i] = file
		case c.isCode:
			return "", fmt.Errorf("the name %s is unsafe in a script nested in the command; pass {file} to the script as an argument", spec.QuoteText(file))
		default:
			words[i] = c.quoting.formatReference(formatVariableName(i))
		}
		if strings.ContainsRune("-+@", rune(file[0])) && (i > 0 || c.startsWord) {
			words[i] = "./" + words[i]
		}
	}
	if c.isWholeString {
		return strings.Join(words, string(c.quoting+" "+c.quoting)), nil
	}
	return strings.Join(words, " "), nil
}

// formatReference returns an expansion of variable that is not subject to field splitting or globbing.
func (q quoting) formatReference(variable string) string {
	switch q {
	case singleQuoted:
		return `'"${` + variable + `}"'`
	case doubleQuoted:
		return "${" + variable + "}"
	default:
		return `"${` + variable + `}"`
	}
}
