package store

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/muster/muster/shared/git"
)

// Hunk is a section of a merge result: merged lines, followed by the three sides of a conflict, if there is one.
type Hunk struct {
	Merged             []string
	Ours, Base, Theirs []string
}

// HasConflict reports whether the hunk ends with a conflict.
func (h Hunk) HasConflict() bool { return len(h.Ours)+len(h.Base)+len(h.Theirs) > 0 }

// ErrBinary means that a file cannot be merged line by line.
var ErrBinary = errors.New("the file is binary")

// markerSize is the length of conflict markers. It exceeds any run of marker characters in a real file.
const markerSize = 333

// MergeText does a three-way merge of ours and theirs. Lines keep their terminators.
func (s *Store) MergeText(ctx context.Context, ours, base, theirs []byte) ([]Hunk, error) {
	dir, err := os.MkdirTemp(s.dir, "merge-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	args := []string{"merge-file", "--stdout", "--diff3", "--marker-size=" + strconv.Itoa(markerSize)}
	for i, content := range [][]byte{ours, base, theirs} {
		if bytes.IndexByte(content, 0) >= 0 {
			return nil, ErrBinary
		}
		name := filepath.Join(dir, strconv.Itoa(i))
		if err := os.WriteFile(name, content, 0o600); err != nil {
			return nil, err
		}
		args = append(args, name)
	}
	merged, err := s.runner.RunWithInput(ctx, "", args...)
	if err == nil {
		return []Hunk{{Merged: []string{merged}}}, nil
	}
	// The exit code is the number of conflicts.
	if code := git.GetExitCode(err); code < 1 || code > 127 {
		return nil, err
	}
	return parseHunks(merged), nil
}

func parseHunks(merged string) []Hunk {
	var hunks []Hunk
	var h Hunk
	section := &h.Merged
	for line := range strings.Lines(merged) {
		marker := byte(0)
		if len(line) > markerSize && strings.Count(line[:markerSize], line[:1]) == markerSize {
			marker = line[0]
		}
		switch marker {
		case '<':
			section = &h.Ours
		case '|':
			section = &h.Base
		case '=':
			section = &h.Theirs
		case '>':
			hunks = append(hunks, h)
			h = Hunk{}
			section = &h.Merged
		default:
			*section = append(*section, line)
		}
	}
	return append(hunks, h)
}
