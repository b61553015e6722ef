package status

import (
	"strings"
	"unicode"

	"github.com/muster/muster/coordinator/mission"
)

// FormatPlanComment returns the summary and assumptions of planner as YAML comment lines, or "" if it gave none.
func FormatPlanComment(planner *mission.Task) string {
	if planner.Summary == "" || planner.IsWithdrawn() {
		return ""
	}
	var comment strings.Builder
	comment.WriteString("# " + planner.ID() + ":\n")
	for line := range strings.Lines(planner.Summary) {
		// YAML has other line breaks than \n, which would end the comment, and permits no control characters.
		printable := strings.Map(func(r rune) rune {
			if unicode.IsPrint(r) {
				return r
			}
			return ' '
		}, line)
		comment.WriteString(strings.TrimRight("#   "+printable, " ") + "\n")
	}
	return comment.String()
}
