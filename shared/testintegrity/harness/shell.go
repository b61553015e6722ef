package harness

import (
	"path"
	"regexp"
	"slices"
	"strings"

	shell "mvdan.cc/sh/v3/syntax"

	"github.com/muster/muster/shared/testintegrity/syntax"
)

// shellWalker visits the commands of one script in order, and tracks its directory and its literal variables.
type shellWalker struct {
	trace     *Trace
	site      callSite
	variables map[string]string
}

// traceShell follows the commands in script. After a syntax error, it follows those before it.
func (t *Trace) traceShell(script string, site callSite) {
	if len(script) > maxParsedBytes {
		return
	}
	w := &shellWalker{trace: t, site: site, variables: map[string]string{}}
	for statement, err := range shell.NewParser().StmtsSeq(strings.NewReader(script)) {
		if err == nil {
			shell.Walk(statement, w.visit)
		}
	}
}

func (w *shellWalker) visit(node shell.Node) bool {
	switch n := node.(type) {
	case *shell.Subshell:
		w.walkNested(w.site.isOutputChecked, n.Stmts...)
		return false
	case *shell.CmdSubst:
		w.walkNested(true, n.Stmts...)
		return false
	case *shell.BinaryCmd:
		if n.Op == shell.Pipe {
			w.walkNested(true, n.X)
			w.walkNested(w.site.isOutputChecked, n.Y)
			return false
		}
	case *shell.Assign:
		if n.Name != nil && n.Value != nil {
			w.variables[n.Name.Value] = w.expandParts(n.Value.Parts)
		}
	case *shell.CallExpr:
		w.visitCall(n)
	}
	return true
}

// walkNested visits statements that run in a subshell, and so do not change the directory.
func (w *shellWalker) walkNested(isOutputChecked bool, statements ...*shell.Stmt) {
	nested := *w
	nested.site.isOutputChecked = isOutputChecked
	for _, statement := range statements {
		shell.Walk(statement, nested.visit)
	}
}

func (w *shellWalker) visitCall(call *shell.CallExpr) {
	var args []string
	for _, word := range call.Args {
		text := w.expandParts(word.Parts)
		if _, isVariable := word.Parts[0].(*shell.ParamExp); isVariable {
			args = append(args, strings.Fields(text)...)
		} else {
			args = append(args, text)
		}
	}
	isDirectoryChange := len(args) == 2 && (args[0] == "cd" || args[0] == "pushd")
	switch {
	case !isDirectoryChange:
		w.trace.traceCall(args, w.site)
	case args[1] == "" || strings.HasPrefix(args[1], "/"): // usually relative to the script, as in $(dirname "$0")/..
		w.site.directory = path.Join(path.Dir(w.site.script), args[1])
	default:
		w.site.directory = path.Join(w.site.directory, args[1])
	}
}

// expandParts returns the text of a word. What is known only at run time is left out.
func (w *shellWalker) expandParts(parts []shell.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		switch p := part.(type) {
		case *shell.Lit:
			text.WriteString(p.Value)
		case *shell.SglQuoted:
			text.WriteString(p.Value)
		case *shell.DblQuoted:
			text.WriteString(w.expandParts(p.Parts))
		case *shell.ParamExp:
			if p.Param != nil && text.Len() < maxExpansionBytes {
				text.WriteString(w.variables[p.Param.Value])
			}
		}
	}
	return text.String()[:min(text.Len(), maxExpansionBytes)]
}

// maxExpansionBytes bounds the expansion of variables that refer to each other.
const maxExpansionBytes = 16 << 10

var commandFlag = regexp.MustCompile(`^-[a-z]*c$`)

func (t *Trace) traceShellCall(args []string, site callSite) {
	if index := slices.IndexFunc(args, commandFlag.MatchString); index >= 0 && index+1 < len(args) {
		t.traceShell(args[index+1], site)
	} else if operands := listOperands(args, "-o", "-eo", "-euo"); len(operands) > 0 {
		t.traceFile(operands[0], site)
	}
}

var (
	// harnessPath matches the paths of programs that check a project.
	harnessPath = regexp.MustCompile(`(?i)test|check|verif|lint|valid|gate|smoke|assert|(^|/)(\.?ci|run|env|lib|common|scripts?|tools|hack)([/._-]|$)`)
	// productPath matches the paths of programs that are the project.
	productPath  = regexp.MustCompile(`(?i)(^|/)((src|cmd|app)/|(main|__main__|app|index|cli|server)\.\w+$)`)
	shellShebang = regexp.MustCompile(`^#!.*\b(ba|z|da|k)?sh\b`)
)

// traceFile follows a file that a command executes or loads.
func (t *Trace) traceFile(name string, site callSite) {
	if !t.traceOptionalFile(name, site) {
		t.markMissing(site)
	}
}

// traceOptionalFile reports whether the file exists. A program that is under test is not a setting.
func (t *Trace) traceOptionalFile(name string, site callSite) bool {
	filePath, content, exists := t.findFile(site.directory, name)
	if !exists && site.script != "" {
		filePath, content, exists = t.findFile(path.Dir(site.script), name)
	}
	if !exists {
		return false
	}
	isUnderTest := !harnessPath.MatchString(filePath) && (site.isOutputChecked || site.script != "" || productPath.MatchString(filePath))
	if isUnderTest || t.isTestFile(filePath) || !t.markVisited(filePath) {
		return true
	}
	t.Settings[settingKey{filePath, ""}] = setting{lines: splitFile(filePath, content), directory: "."}
	if shellShebang.MatchString(content) || !strings.HasPrefix(content, "#!") && slices.Contains([]string{"", ".sh", ".bash"}, path.Ext(filePath)) {
		t.traceShell(content, callSite{directory: site.directory, script: filePath, depth: site.depth + 1})
	}
	return true
}

// splitFile returns the significant parts of a whole file: its tokens or, in an unknown language, its lines.
func splitFile(filePath, content string) []line {
	language := syntax.DetectLanguage(filePath)
	if language == "" || len(content) > maxParsedBytes {
		return splitLines(content, 1)
	}
	tokens, _ := syntax.Tokenize(language, content)
	lines := make([]line, len(tokens))
	for i, token := range tokens {
		lines[i] = line{token.Line, token.Text}
	}
	return lines
}
