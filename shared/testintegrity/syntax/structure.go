package syntax

import (
	"slices"
	"strings"
)

// structureBuilder adds implied tokens, pairs brackets, and drops the separators that formatters add or remove.
type structureBuilder struct {
	language Language
	output   Tokens
	// openIndexes are the indexes in output of the brackets that are open.
	openIndexes []int
	// lastOpenIndex is the index of the bracket that was closed last.
	lastOpenIndex int
	// indents are the indentations of the open Python blocks.
	indents []int
}

var closingBrackets = map[string]string{"(": ")", "[": "]", "{": "}"}

func addStructure(language Language, source string, tokens Tokens) Tokens {
	b := &structureBuilder{language: language, output: make(Tokens, 0, len(tokens)+len(tokens)/8)}
	for i, token := range tokens {
		if i > 0 {
			b.handleGap(source[tokens[i-1].End:token.Start], token)
		}
		b.addToken(token)
	}
	b.closeBlocks(0)
	return b.output
}

// handleGap adds the tokens that the whitespace and comments in gap imply before next.
func (b *structureBuilder) handleGap(gap string, next Token) {
	lineStart := strings.LastIndexByte(gap, '\n') + 1
	switch {
	case lineStart == 0 || len(b.output) == 0:
	case b.language == Python:
		isContinuation := strings.HasPrefix(strings.TrimLeft(gap, " \t"), "\\")
		if !isContinuation && len(b.openIndexes) == len(b.indents) {
			b.startPythonLine(len(gap)-lineStart, next)
		}
	case b.endsStatement(next):
		b.addImplied(";")
	}
}

func (b *structureBuilder) startPythonLine(indent int, next Token) {
	if b.output.At(len(b.output)-1) == ":" && (len(b.indents) == 0 || indent > b.indents[len(b.indents)-1]) {
		b.indents = append(b.indents, indent)
		b.addImplied("{")
		return
	}
	b.closeBlocks(indent)
	if !slices.Contains([]string{"else", "elif", "except", "finally"}, next.Text) {
		b.addImplied(";")
	}
}

func (b *structureBuilder) closeBlocks(indent int) {
	for len(b.indents) > 0 && b.indents[len(b.indents)-1] > indent {
		b.indents = b.indents[:len(b.indents)-1]
		b.addImplied("}")
	}
}

// endsStatement reports whether a line break before next ends a statement.
func (b *structureBuilder) endsStatement(next Token) bool {
	last := len(b.output) - 1
	canEnd := b.output[last].Kind != Operator || b.output.IsAt(last, ")", "]", "}", "++", "--")
	if b.language == Go || !canEnd {
		return canEnd
	}
	if b.language == Rust || b.language == Java || len(b.openIndexes) > 0 && b.output.At(b.openIndexes[len(b.openIndexes)-1]) != "{" {
		return false
	}
	if b.output.At(last) == "else" || b.output.At(last) == ")" && b.output.IsAt(b.lastOpenIndex-1, "if", "for", "while") {
		return false
	}
	if next.Kind == Operator {
		return slices.Contains([]string{"@", "!", "++", "--"}, next.Text)
	}
	return !slices.Contains([]string{"else", "catch", "finally"}, next.Text)
}

func (b *structureBuilder) addImplied(text string) {
	last := b.output[len(b.output)-1]
	b.addToken(Token{Text: text, Line: last.Line, Start: last.End, End: last.End})
}

func (b *structureBuilder) addToken(token Token) {
	last := len(b.output) - 1
	switch {
	case token.Kind != Operator:
	case token.Text == ";" && b.output.At(last) == ";":
		return
	case closingBrackets[token.Text] != "":
		b.openIndexes = append(b.openIndexes, len(b.output))
	case len(b.openIndexes) > 0 && closingBrackets[b.output[b.openIndexes[len(b.openIndexes)-1]].Text] == token.Text:
		b.closeBracket()
	}
	b.output = append(b.output, token)
}

func (b *structureBuilder) closeBracket() {
	open := b.openIndexes[len(b.openIndexes)-1]
	b.openIndexes = b.openIndexes[:len(b.openIndexes)-1]
	last := len(b.output) - 1
	// In Python, a sole comma makes a tuple.
	isOptionalComma := b.output.At(last) == "," && (b.language != Python || b.output[open+1:last].Index(",") >= 0)
	if isOptionalComma || b.output.At(last) == ";" {
		b.output = b.output[:last]
	}
	b.output[open].Span = len(b.output) - open
	b.lastOpenIndex = open
}

// SplitStatements returns the top-level statements of tokens, each with its decorators and without its semicolon.
func SplitStatements(language Language, tokens Tokens) []Tokens {
	var statements []Tokens
	start := 0
	// partStart follows the last semicolon that did not end the statement.
	partStart := 0
	for i := range tokens.TopLevel() {
		end := min(i+tokens[i].Span+1, len(tokens))
		switch {
		case tokens[i].Text == ";" && continuesAfterSemicolon(language, tokens[start:i], tokens[partStart:i]):
			partStart = end
			continue
		case tokens[i].Text == ";":
			statements = append(statements, tokens[start:i])
		case endsWithoutSemicolon(language, tokens[start:], i-start):
			statements = append(statements, tokens[start:end])
		default:
			continue
		}
		start = end
		partStart = end
	}
	return slices.DeleteFunc(append(statements, tokens[start:]), func(statement Tokens) bool { return len(statement) == 0 })
}

func continuesAfterSemicolon(language Language, statement, lastPart Tokens) bool {
	if language == Go {
		return statement.IsAt(0, "if", "for", "switch") && statement.At(len(statement)-1) != "}"
	}
	return language != Java && lastPart.At(0) == "@" && lastPart.Index("fun", "class", "object", "val", "var", "def") < 0
}

// endsWithoutSemicolon reports whether the bracket that opens at index ends the statement at the start of tokens.
func endsWithoutSemicolon(language Language, tokens Tokens, index int) bool {
	if language == Rust && index == 2 && tokens.At(0) == "#" && tokens.At(1) == "!" {
		return true
	}
	isBlock := (language == Rust || language == Java) && tokens[index].Text == "{"
	return isBlock && !tokens.IsAt(index+tokens[index].Span+1, ";", ".", ",", "?", "=", "else", "catch", "finally")
}
