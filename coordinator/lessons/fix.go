package lessons

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/muster/muster/shared/evidence"
	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
	"github.com/muster/muster/shared/truncate"
)

// fixSeparator separates a failure from its fix. Only the text before it is compared to detect duplicates.
const fixSeparator = " — Fixed in "

// NewFromFix returns a lesson with a failure's reason, the error lines of its output, and the difference between
// the edits of the failed and the landed attempt. Either list of edits is nil if it is unknown.
func NewFromFix(task *spec.Task, failure *job.Failure, failed, landed []git.Edit, source string) (Lesson, error) {
	text := "An attempt failed: " + truncate.Runes(sanitizeText(failure.Reason), 130)
	if causes := evidence.ListCauses(getRedactor().String(ansi.Strip(failure.Detail)), maxCauseLines); len(causes) > 0 {
		text += ": " + truncate.Runes(sanitizeText(strings.Join(causes, " | ")), 200)
	}
	name := cmp.Or(task.Title, strings.Join(task.Instructions, " "), task.ID)
	text += fixSeparator + `the task "` + truncate.Runes(sanitizeText(name), 60) + `" by ` + describeDifference(failed, landed) + "."
	return New(truncate.Runes(sanitizeText(text), MaxTextLength), OriginFix, source)
}

// maxCauseLines is the number of lines of a failure's output that a lesson quotes.
const maxCauseLines = 3

func describeDifference(failed, landed []git.Edit) string {
	if landed == nil {
		return "a later attempt"
	}
	before := map[string][]byte{}
	for _, e := range failed {
		before[e.Path] = e.Content
	}
	var added, rewritten, untouchedPaths []string
	for _, e := range landed {
		switch old, both := before[e.Path]; {
		case !both:
			added = append(added, e.Path)
		case !bytes.Equal(old, e.Content):
			rewritten = append(rewritten, e.Path+describeFirstNewLine(old, e.Content))
		}
		delete(before, e.Path)
	}
	for _, e := range failed {
		if _, untouched := before[e.Path]; untouched {
			untouchedPaths = append(untouchedPaths, e.Path)
		}
	}
	var steps []string
	addStep := func(verb string, files []string) {
		if len(files) > 0 {
			steps = append(steps, verb+" "+job.SummarizeNames(files))
		}
	}
	addedVerb := "changing"
	if len(failed) > len(untouchedPaths) {
		addedVerb = "also changing"
	}
	addStep(addedVerb, added)
	addStep("leaving alone", untouchedPaths)
	addStep("rewriting", rewritten)
	return cmp.Or(strings.Join(steps, ", and "), "making the same change again, so the failure may be flaky")
}

func describeFirstNewLine(old, content []byte) string {
	if bytes.IndexByte(content, 0) >= 0 {
		return ""
	}
	oldLines := map[string]bool{}
	for line := range strings.Lines(getRedactor().String(string(old))) {
		oldLines[strings.TrimSpace(line)] = true
	}
	for line := range strings.Lines(getRedactor().String(string(content))) {
		if !oldLines[strings.TrimSpace(line)] && strings.ContainsFunc(line, isWordRune) {
			return " to have `" + truncate.Runes(sanitizeText(line), 70) + "`"
		}
	}
	return ""
}
