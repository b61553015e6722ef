// Package lessons stores notes about each repository, and selects those that are relevant to a task.
package lessons

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/redact"
	"github.com/muster/muster/shared/truncate"
)

// The maximum lengths of a lesson's fields, in characters.
const (
	MaxTextLength   = 600
	maxSourceLength = 120
)

// Origin is the kind of a lesson's author.
type Origin string

// The values of Origin.
const (
	OriginPerson Origin = "person"
	OriginAgent  Origin = "agent"
	// OriginFix marks a lesson that was generated from a failure that a later attempt fixed.
	OriginFix Origin = "fix"
)

// Lesson is one note about a repository. Its JSON form is the stored format.
type Lesson struct {
	// ID is a hash of the text, so it is the same on every machine.
	ID string `json:"id"`
	// Text is one line, with no secrets.
	Text   string `json:"text"`
	Origin Origin `json:"origin"`
	// Source names the user, or the task and its mission.
	Source string `json:"source"`
	// Seen counts how often the lesson was recorded, and LastSeen is the latest time.
	Seen     int       `json:"seen"`
	LastSeen time.Time `json:"last_seen"`
}

// New returns a lesson with sanitized text. It fails if text has no words or exceeds MaxTextLength.
func New(text string, origin Origin, source string) (Lesson, error) {
	if len(text) > 100*MaxTextLength { // too long even after sanitizing
		return Lesson{}, newTooLongError(text)
	}
	text = sanitizeText(text)
	switch {
	case !strings.ContainsFunc(text, isWordRune):
		return Lesson{}, job.Refusef("a lesson must contain a letter or a digit: write what later work should know")
	case utf8.RuneCountInString(text) > MaxTextLength:
		return Lesson{}, newTooLongError(text)
	case origin != OriginPerson && origin != OriginAgent && origin != OriginFix:
		return Lesson{}, job.Refusef("a lesson's origin is person, agent or fix, and not %.40q", origin)
	}
	source = truncate.Runes(sourceEscaper.Replace(sanitizeText(source)), maxSourceLength)
	return Lesson{ID: computeID(text), Text: text, Origin: origin, Source: source, Seen: 1, LastSeen: time.Now().UTC().Truncate(time.Second)}, nil
}

// sourceEscaper keeps a source from closing the parentheses that prompts and playbooks put around it.
var sourceEscaper = strings.NewReplacer("(", "[", ")", "]")

func newTooLongError(text string) error {
	return job.Refusef("a lesson has at most %d characters, and this one has %d: shorten it, or split it", MaxTextLength, utf8.RuneCountInString(text))
}

var getRedactor = sync.OnceValue(func() *redact.Redactor { return redact.New(redact.ExtractEnvSecrets(os.Environ())...) })

// sanitizeText joins text into one line, and removes secrets and invisible characters.
func sanitizeText(text string) string {
	visible := strings.Map(func(r rune) rune {
		// Some writing systems require these two.
		const nonJoiner = '\u200c'
		const joiner = '\u200d'
		if unicode.IsGraphic(r) || unicode.IsSpace(r) || r == nonJoiner || r == joiner {
			return r
		}
		return -1
	}, text)
	return strings.Join(strings.Fields(getRedactor().String(visible)), " ")
}

func isWordRune(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsNumber(r) || r > unicode.MaxLatin1 && unicode.IsMark(r)
}

// computeID returns the same id for duplicates: texts that differ only in case, spacing, quotes and trailing
// punctuation, and fixes of the same failure. A looser comparison would merge "do" with "do not".
func computeID(text string) string {
	if failure, _, isFix := strings.Cut(text, fixSeparator); isFix {
		text = strings.Join(strings.FieldsFunc(failure, unicode.IsDigit), "") // times and line numbers vary
	}
	words := strings.Fields(strings.ToLower(text))
	for i, word := range words {
		const quotes = "\"'`“”‘’"
		words[i] = strings.TrimRight(strings.TrimLeft(word, quotes), quotes+".,;:!?")
	}
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(strings.Join(words, " "))))
}
