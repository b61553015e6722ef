package review

import (
	"context"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/muster/muster/shared/job"
)

const (
	// One conversation gets between minPartBytes and maxPartBytes of a diff, depending on the model's context window.
	minPartBytes = 4 << 10
	maxPartBytes = 160 << 10
	// maxDiffBytes bounds the cost of one review. A user must decide about a larger diff.
	maxDiffBytes = 2 << 20
	// maxLockFileBytes is the size above which the diff of a lock file is omitted.
	maxLockFileBytes = 16 << 10

	fileHeaderPrefix = "diff --git "
)

// lockFileNames are files that package managers generate, whose diffs can be far larger than the rest of a change.
var lockFileNames = []string{
	"go.sum", "go.work.sum", "package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock",
	"Cargo.lock", "poetry.lock", "uv.lock", "Pipfile.lock", "Gemfile.lock", "composer.lock",
}

// splitDiff is a diff in parts that each fit one conversation.
type splitDiff struct {
	parts []string
	// files lists all changed files, and omittedFiles those whose content is in no part.
	files, omittedFiles []string
}

// loadDiff returns the reviewed diff. One that exceeds maxDiffBytes is a job.CauseReview failure.
func loadDiff(ctx context.Context, input Input) (splitDiff, error) {
	patch, err := input.Store.DiffText(ctx, input.DiffBase, input.Commit)
	if err != nil {
		return splitDiff{}, err
	}
	// A secret that spans two parts would not be detected in either.
	diff := splitPatch(input.Redact(strings.ToValidUTF8(patch, "?")), input.getPartBytes())
	totalBytes := 0
	for _, part := range diff.parts {
		totalBytes += len(part)
	}
	if totalBytes > maxDiffBytes {
		return splitDiff{}, job.Failf(job.CauseReview, "its diff has %d KiB, and a review covers at most %d KiB", totalBytes>>10, maxDiffBytes>>10)
	}
	return diff, nil
}

// getPartBytes returns how much of a diff one conversation gets.
func (input Input) getPartBytes() int {
	if input.InputLimit == 0 {
		return maxPartBytes
	}
	// At 3 bytes a token, this leaves half of the window for the rest of the conversation.
	return int(min(max(input.InputLimit*3/2, minPartBytes), maxPartBytes))
}

// splitSections returns the diff of each file in the output of git diff.
func splitSections(patch string) []string {
	// Every line of content has a prefix, so only a header can start a line with fileHeaderPrefix.
	sections := strings.Split("\n"+strings.TrimSuffix(patch, "\n"), "\n"+fileHeaderPrefix)[1:]
	for i, section := range sections {
		sections[i] = fileHeaderPrefix + section + "\n"
	}
	return sections
}

// splitPatch splits the output of git diff into parts of at most partBytes, plus a file's header. It splits a file
// only if that does not fit one part. The result has at least one part.
func splitPatch(patch string, partBytes int) splitDiff {
	var diff splitDiff
	var part strings.Builder
	for _, section := range splitSections(patch) {
		header, body, _ := strings.Cut(section, "\n")
		name := parseFileName(header)
		diff.files = append(diff.files, name)
		switch {
		case strings.Contains("\n"+body, "\nBinary files "):
			diff.omittedFiles = append(diff.omittedFiles, name)
		case len(body) > maxLockFileBytes && slices.Contains(lockFileNames, path.Base(name)):
			diff.omittedFiles = append(diff.omittedFiles, name)
			body = "[The diff of this lock file is omitted because of its size.]\n"
		}
		for i, chunk := range splitAtLines(body, partBytes) {
			if part.Len() > 0 && part.Len()+len(chunk) > partBytes {
				diff.parts = append(diff.parts, part.String())
				part.Reset()
			}
			part.WriteString(header + "\n")
			if i > 0 {
				part.WriteString("[Continued from the previous part.]\n")
			}
			part.WriteString(chunk)
		}
	}
	diff.parts = append(diff.parts, part.String())
	return diff
}

// parseFileName returns the new path in a line of the form `diff --git a/OLD b/NEW`. git quotes a path with special
// characters, and the result keeps those escaped.
func parseFileName(header string) string {
	if _, name, isQuoted := strings.Cut(header, ` "b/`); isQuoted {
		return strings.TrimSuffix(name, `"`)
	}
	paths := strings.TrimPrefix(header, fileHeaderPrefix+"a/")
	// A path can contain the separator. Unless the file is renamed, the two paths are equal.
	if name := paths[:max(len(paths)-len(" b/"), 0)/2]; paths == name+" b/"+name {
		return name
	}
	_, name, _ := strings.Cut(paths, " b/")
	return name
}

// splitAtLines splits text into chunks of at most limit bytes. It splits a line only if that is longer than limit.
func splitAtLines(text string, limit int) []string {
	var chunks []string
	for len(text) > limit {
		end := strings.LastIndexByte(text[:limit], '\n') + 1
		if end == 0 {
			end = limit
			for !utf8.RuneStart(text[end]) {
				end--
			}
		}
		chunks = append(chunks, text[:end])
		text = text[end:]
	}
	return append(chunks, text)
}
