package store

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/muster/muster/shared/git"
)

// FindTexts returns the set of those texts that occur in a file of tree. They are passed to git on stdin, because they
// may be secrets.
func (s *Store) FindTexts(ctx context.Context, tree string, texts []string) (map[string]bool, error) {
	found := map[string]bool{}
	if len(texts) == 0 {
		return found, nil
	}
	// Git matches single lines, so it only selects the files to compare with.
	var firstLines strings.Builder
	for _, text := range texts {
		line, _, _ := strings.Cut(text, "\n")
		firstLines.WriteString(line + "\n")
	}
	output, err := s.runner.RunWithInput(ctx, firstLines.String(), "grep", "--fixed-strings", "--files-with-matches", "-z", "-f", "-", tree, "--")
	if git.GetExitCode(err) == 1 {
		return found, nil
	}
	if err != nil {
		return nil, err
	}
	remaining := slices.Clone(texts)
	for name := range strings.SplitSeq(strings.TrimSuffix(output, "\x00"), "\x00") {
		entry, _, err := s.LookupPath(tree, strings.TrimPrefix(name, tree+":"))
		if err != nil {
			return nil, err
		}
		content, err := s.ReadBlob(entry.ID)
		if err != nil {
			return nil, err
		}
		for _, text := range remaining {
			found[text] = bytes.Contains(content, []byte(text))
		}
		remaining = slices.DeleteFunc(remaining, func(text string) bool { return found[text] })
	}
	return found, nil
}
