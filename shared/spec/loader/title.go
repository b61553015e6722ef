package loader

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"github.com/muster/muster/shared/redact"
	"github.com/muster/muster/shared/spec"
	"github.com/muster/muster/shared/truncate"
)

// maxTitleRunes is the maximum length of a derived title: the conventional limit for a commit subject.
const maxTitleRunes = 72

func deriveTitle(t *spec.Task) string {
	text := t.Run
	if len(t.Instructions) > 0 {
		text = t.Instructions[0]
	} else if len(t.Operations) > 0 {
		op := t.Operations[0]
		text = cmp.Or(op.Instruction, fmt.Sprintf("%s %s", op.Type, op.File))
		if op.Instruction == "" && op.To != "" {
			text += " to " + op.To
		}
	}
	text = redact.New().String(text) // before truncation, which could leave part of a secret
	first, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return truncate.RunesWithDots(toSingleLine(cmp.Or(toSingleLine(first), t.ID)), maxTitleRunes)
}

// formatBatchTitle substitutes files in the title. It appends them to a derived title, so that the commit subjects
// differ.
func formatBatchTitle(t spec.Task, files []string) string {
	title := t.Title
	label := files[0]
	if len(files) > 1 {
		label += fmt.Sprintf(" and %d more", len(files)-1)
	}
	if !strings.Contains(title, placeholder) && title == deriveTitle(&t) {
		title += " (" + placeholder + ")"
	}
	return toSingleLine(strings.ReplaceAll(title, placeholder, label))
}

// toSingleLine removes ANSI escape sequences, and replaces runs of white space and control characters by one space.
func toSingleLine(text string) string {
	return truncate.ToSingleLine(ansi.Strip(text), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
}
