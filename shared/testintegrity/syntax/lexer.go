package syntax

import (
	"regexp"
	"strings"
)

// scanner divides a source text into tokens and comments. It adds no implied tokens.
type scanner struct {
	language         Language
	source           string
	offset, line     int
	tokens, comments Tokens
}

// goSignificantComment matches the comments that determine what a Go test does.
var goSignificantComment = regexp.MustCompile(`^//(go:embed |\s*(?i:(unordered )?output:))`)

var twoByteOperators = strings.Fields("== != <= >= => -> := :: && || ?. ++ -- += -= |=")

// Tokenize returns the tokens and the comments of source.
func Tokenize(language Language, source string) (tokens, comments Tokens) {
	s := &scanner{language: language, source: source, line: 1}
	for s.offset < len(source) {
		s.scanNext()
	}
	return addStructure(language, source, s.tokens), s.comments
}

func (s *scanner) scanNext() {
	rest := s.source[s.offset:]
	if rest[0] <= ' ' || s.language == Python && strings.HasPrefix(rest, "\\\n") {
		s.consume(1, Operator)
		return
	}
	if length := s.measureComment(rest); length > 0 {
		s.addComment(s.consume(length, String))
		return
	}
	if length := s.measureString(rest); length > 0 {
		token := s.consume(length, String)
		if length > 1 && rest[0] == '\'' {
			token.Text = `"` + rest[1:length-1] + `"`
		}
		s.tokens = append(s.tokens, token)
		return
	}
	if length := measureWord(rest); length > 0 {
		s.tokens = append(s.tokens, s.consume(length, Word))
		return
	}
	s.tokens = append(s.tokens, s.consume(measureOperator(rest), Operator))
}

func (s *scanner) consume(length int, kind TokenKind) Token {
	token := Token{Text: s.source[s.offset : s.offset+length], Kind: kind, Line: s.line, Start: s.offset, End: s.offset + length}
	s.offset += length
	s.line += strings.Count(token.Text, "\n")
	return token
}

// addComment keeps an embed directive and the expected output of a Go example as tokens.
func (s *scanner) addComment(comment Token) {
	continuesOutput := len(s.tokens) > 0 && strings.HasPrefix(s.tokens[len(s.tokens)-1].Text, "//")
	if s.language == Go && (continuesOutput || goSignificantComment.MatchString(comment.Text)) {
		comment.Kind = Operator
		s.tokens = append(s.tokens, comment)
		return
	}
	s.comments = append(s.comments, comment)
}

func (s *scanner) measureComment(rest string) int {
	switch {
	case s.language == Python && rest[0] == '#', s.language != Python && strings.HasPrefix(rest, "//"), s.offset == 0 && strings.HasPrefix(rest, "#!/"):
		line, _, _ := strings.Cut(rest, "\n")
		return len(line)
	case s.language == Python || !strings.HasPrefix(rest, "/*"):
		return 0
	}
	allowsNesting := s.language == Rust || s.language == Kotlin
	depth := 1
	for i := 2; i < len(rest); i++ {
		if strings.HasPrefix(rest[i:], "*/") {
			depth--
			i++
		} else if allowsNesting && strings.HasPrefix(rest[i:], "/*") {
			depth++
			i++
		}
		if depth == 0 {
			return i + 1
		}
	}
	return len(rest)
}

var (
	rustRawStringStart = regexp.MustCompile(`^[bc]?r(#{0,255})"`)
	rustCharacter      = regexp.MustCompile(`^'(\\.[^'\n]{0,8}|[^'\\])'`)
)

// measureString returns the length of the string, character or regular expression literal at the start of rest, or 0.
func (s *scanner) measureString(rest string) int {
	if s.language == Rust {
		return measureRustString(rest)
	}
	switch quote := rest[0]; {
	case quote == '`' && s.language == Go:
		return measureRaw(rest, 1, "`")
	case quote == '`' && s.language == JavaScript:
		return measureTemplate(rest)
	case quote == '/' && s.language == JavaScript && s.allowsRegexp(rest):
		return measureRegexp(rest)
	case quote == '`' && s.language == Kotlin:
		return measureEscaped(rest, "`", false)
	case quote != '"' && quote != '\'':
		return 0
	case s.language == JavaScript && quote == '\'' && s.offset > 0 && isWordByte(s.source[s.offset-1]):
		return 0 // an apostrophe in JSX text
	case s.language != JavaScript && len(rest) >= 3 && rest[1] == quote && rest[2] == quote:
		return measureEscaped(rest, rest[:3], true)
	}
	return measureEscaped(rest, rest[:1], false)
}

func measureRustString(rest string) int {
	switch rest[0] {
	case '"':
		return measureEscaped(rest, `"`, true)
	case '\'':
		return len(rustCharacter.FindString(rest))
	case 'b', 'c', 'r':
		if match := rustRawStringStart.FindStringSubmatch(rest); match != nil {
			return measureRaw(rest, len(match[0]), `"`+match[1])
		}
	}
	return 0
}

func measureRaw(rest string, start int, terminator string) int {
	index := strings.Index(rest[start:], terminator)
	if index < 0 {
		return len(rest)
	}
	return start + index + len(terminator)
}

func measureEscaped(rest, quote string, isMultiline bool) int {
	for i := len(quote); i < len(rest); i++ {
		switch {
		case rest[i] == '\\':
			i++
		case rest[i] == '\n' && !isMultiline:
			return i
		case strings.HasPrefix(rest[i:], quote):
			return i + len(quote)
		}
	}
	return len(rest)
}

func measureTemplate(rest string) int {
	depth := 0
	for i := 1; i < len(rest); i++ {
		switch {
		case rest[i] == '\\':
			i++
		case rest[i] == '{' && (depth > 0 || rest[i-1] == '$' && rest[i-2] != '\\'):
			depth++
		case rest[i] == '}' && depth > 0:
			depth--
		case rest[i] == '`' && depth == 0:
			return i + 1
		}
	}
	return len(rest)
}

// allowsRegexp distinguishes the start of a regular expression from a division and from the slash of a JSX tag.
func (s *scanner) allowsRegexp(rest string) bool {
	last := len(s.tokens) - 1
	if last < 0 || s.tokens.IsAt(last, "return", "(", ",") {
		return true
	}
	return s.tokens[last].Kind == Operator && !s.tokens.IsAt(last, ")", "]", "}", "<", "++", "--") && !strings.HasPrefix(rest, "/>")
}

func measureRegexp(rest string) int {
	isInClass := false
	for i := 1; i < len(rest); i++ {
		switch rest[i] {
		case '\\':
			i++
		case '[', ']':
			isInClass = rest[i] == '['
		case '\n':
			return i
		case '/':
			if !isInClass {
				return i + 1
			}
		}
	}
	return len(rest)
}

func isWordByte(b byte) bool {
	return b == '_' || b == '$' || b >= 0x80 || b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z'
}

func measureWord(rest string) int {
	length := 0
	for length < len(rest) && isWordByte(rest[length]) {
		length++
	}
	return length
}

func measureOperator(rest string) int {
	if strings.HasPrefix(rest, "===") || strings.HasPrefix(rest, "!==") {
		return 3
	}
	for _, operator := range twoByteOperators {
		if strings.HasPrefix(rest, operator) {
			return 2
		}
	}
	return 1
}
