package toolloop

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"github.com/muster/muster/shared/truncate"
)

// MaxResultBytes limits the tool output that is sent to the model.
const MaxResultBytes = 32 << 10

// maxTranscriptEntryBytes limits one entry of a transcript.
const maxTranscriptEntryBytes = 8 << 10

// WriteTranscriptEntry writes label and text to w. text is indented and stripped of control characters, so it can
// neither forge another entry nor send terminal escape sequences.
func WriteTranscriptEntry(w io.Writer, label, text string) {
	text = strings.TrimRight(stripControlCharacters(truncate.Middle(text, maxTranscriptEntryBytes)), "\n")
	fmt.Fprintf(w, "[%s]\n  %s\n", strings.ReplaceAll(stripControlCharacters(label), "\n", " "), strings.ReplaceAll(text, "\n", "\n  "))
}

func stripControlCharacters(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.In(r, unicode.Zl, unicode.Zp): // line and paragraph separators
			return '\n'
		case unicode.IsControl(r) && r != '\n' && r != '\t':
			return -1
		}
		return r
	}, ansi.Strip(text))
}
