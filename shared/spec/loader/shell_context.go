package loader

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// quoting is the quote character that is open at a placeholder.
type quoting string

const (
	unquoted     quoting = ""
	singleQuoted quoting = "'"
	// doubleQuoted also applies in the body of a here-document, which is expanded in the same way.
	doubleQuoted quoting = `"`
)

// placeholderContext describes how the shell parses the position of one placeholder.
type placeholderContext struct {
	quoting quoting
	// isWholeString is true for "{file}" and '{file}'.
	isWholeString bool
	// startsWord is true if a leading dash would make the file name an option.
	startsWord bool
	// isCode is true if the text at the position is parsed as code after its expansion, or is not expanded at all.
	isCode bool
	// isLiteral is true in a comment and after a backslash, where the placeholder is not replaced.
	isLiteral bool
}

// The parser sees each placeholder as its index between two of these private-use runes, which have no shell syntax.
const markerDelimiter = "\ue000"

var markerPattern = regexp.MustCompile(markerDelimiter + `(\d+)` + markerDelimiter)

// analyzePlaceholders returns the context of each position between two segments. If the command has a syntax error, it
// also returns that, and only startsWord is set.
func analyzePlaceholders(segments []string) ([]placeholderContext, error) {
	contexts := make([]placeholderContext, len(segments)-1)
	var marked strings.Builder
	for i, segment := range segments {
		marked.WriteString(strings.ReplaceAll(segment, markerDelimiter, "_"))
		if i < len(contexts) {
			contexts[i].startsWord = wordStartPattern.MatchString(marked.String())
			fmt.Fprint(&marked, markerDelimiter, i, markerDelimiter)
		}
	}
	// The default dialect is Bash, which accepts POSIX commands too. It is sh on some systems.
	file, err := syntax.NewParser().Parse(strings.NewReader(marked.String()), "")
	if err != nil {
		return contexts, err
	}
	// The parser drops comments, so a marker that the traversal does not find is in one.
	for i := range contexts {
		contexts[i].isLiteral = true
	}
	var nodePath []syntax.Node
	syntax.Walk(file, func(node syntax.Node) bool {
		if node == nil {
			nodePath = nodePath[:len(nodePath)-1]
			return true
		}
		nodePath = append(nodePath, node)
		switch node := node.(type) {
		case *syntax.Lit:
			classifyMarkers(contexts, node.Value, nodePath)
		case *syntax.SglQuoted:
			classifyMarkers(contexts, node.Value, nodePath)
		}
		return true
	})
	return contexts, nil
}

// classifyMarkers sets the context of each marker in text, which is the value of the last node of nodePath.
func classifyMarkers(contexts []placeholderContext, text string, nodePath []syntax.Node) {
	for _, match := range markerPattern.FindAllStringSubmatchIndex(text, -1) {
		index, _ := strconv.Atoi(text[match[2]:match[3]])
		context := &contexts[index]
		enclosing := findEnclosingConstruct(nodePath)
		isRaw := false
		isOnlyText := match[0] == 0 && match[1] == len(text)
		switch node := enclosing.(type) {
		case *syntax.SglQuoted:
			context.quoting = singleQuoted
			context.isWholeString = isOnlyText
			isRaw = true
		case *syntax.DblQuoted:
			context.quoting = doubleQuoted
			context.isWholeString = isOnlyText && len(node.Parts) == 1
		case *syntax.Redirect:
			context.quoting = doubleQuoted
			isRaw = isQuotedDelimiter(node.Word)
			context.isCode = isRaw
		default:
			context.quoting = unquoted
		}
		context.isCode = context.isCode || isInNestedScript(nodePath) || isInArithmetic(nodePath)
		context.isLiteral = !isRaw && endsWithEscape(text[:match[0]])
	}
}

// findEnclosingConstruct returns the innermost quoted string or here-document that determines the quoting at the end
// of nodePath, or nil if there is none. A substitution starts a new quoting context.
func findEnclosingConstruct(nodePath []syntax.Node) syntax.Node {
	for i, node := range slices.Backward(nodePath) {
		switch node := node.(type) {
		case *syntax.SglQuoted, *syntax.DblQuoted:
			return node
		case *syntax.CmdSubst, *syntax.ProcSubst, *syntax.ParamExp:
			return nil
		case *syntax.Redirect:
			if nodePath[i+1] == node.Hdoc {
				return node
			}
		}
	}
	return nil
}

// isQuotedDelimiter reports whether delimiter disables expansion in its here-document.
func isQuotedDelimiter(delimiter *syntax.Word) bool {
	literal := delimiter.Lit() // empty if a part is in quotes
	return literal == "" || strings.Contains(literal, `\`)
}

func endsWithEscape(text string) bool {
	backslashCount := len(text) - len(strings.TrimRight(text, `\`))
	return backslashCount%2 == 1
}

// isInNestedScript reports whether nodePath leads into text that a command executes as shell code.
func isInNestedScript(nodePath []syntax.Node) bool {
	for i, node := range nodePath {
		switch node := node.(type) {
		case *syntax.CallExpr:
			argumentIndex := slices.IndexFunc(node.Args, func(argument *syntax.Word) bool { return argument == nodePath[i+1] })
			if argumentIndex > 0 && isFollowedByScript(listLiterals(node.Args[:argumentIndex])) {
				return true
			}
		case *syntax.Stmt:
			redirect, isRedirect := nodePath[i+1].(*syntax.Redirect)
			if isRedirect && isInlineInput(redirect) && readsScriptFromStdin(node.Cmd) {
				return true
			}
		}
	}
	return false
}

// isInlineInput reports whether redirect is a here-document or a here-string.
func isInlineInput(redirect *syntax.Redirect) bool {
	return redirect.Hdoc != nil || redirect.Op == syntax.WordHdoc
}

// readsScriptFromStdin reports whether command is a shell with no arguments other than options.
func readsScriptFromStdin(command syntax.Command) bool {
	call, isCall := command.(*syntax.CallExpr)
	if !isCall {
		return false
	}
	words := listLiterals(call.Args)
	options, isShell := findShellOptions(words)
	return isShell && !strings.HasSuffix(words[len(words)-len(options)-1], ".sh")
}

// isInArithmetic reports whether nodePath leads directly into an arithmetic expression. Bash evaluates the array
// subscripts in its operands, and those can contain command substitutions.
func isInArithmetic(nodePath []syntax.Node) bool {
	for _, node := range slices.Backward(nodePath) {
		switch node.(type) {
		case *syntax.CmdSubst:
			return false
		case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop:
			return true
		}
	}
	return false
}

// listLiterals returns the text of each word, or "" for a word with quotes or expansions.
func listLiterals(words []*syntax.Word) []string {
	literals := make([]string, len(words))
	for i, word := range words {
		literals[i] = word.Lit()
	}
	return literals
}

var (
	// shellPattern also matches a script such as run.sh, which may pass its -c option to a shell.
	shellPattern = regexp.MustCompile(`\b(ba|da|k|z)?sh$`)
	// commandOptionPattern matches -c, also in a group of short options.
	commandOptionPattern = regexp.MustCompile(`^-(\w*c|[eux]*c[eux]+)$`)
)

// isFollowedByScript reports whether the argument after words is shell code.
func isFollowedByScript(words []string) bool {
	if slices.Contains(words, "eval") || words[0] == "trap" {
		return true
	}
	options, isShell := findShellOptions(words)
	return isShell && slices.ContainsFunc(options, commandOptionPattern.MatchString)
}

// findShellOptions reports whether words ends with a shell and its options, as in "xargs sh -e", and returns those.
func findShellOptions(words []string) (options []string, isShell bool) {
	for i, word := range slices.Backward(words) {
		if shellPattern.MatchString(word) && !strings.HasPrefix(word, "-") {
			return words[i+1:], true
		}
		isOptionValue := i > 0 && strings.HasPrefix(words[i-1], "-") && strings.HasSuffix(words[i-1], "o") // as in -o pipefail
		if !strings.HasPrefix(word, "-") && !isOptionValue {
			break
		}
	}
	return nil, false
}
