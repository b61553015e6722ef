package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/headtail"
)

// maxLogOutputBytes bounds the memory that the output of one query takes.
const maxLogOutputBytes = 1 << 20

var abbreviatedIDPattern = regexp.MustCompile(`^[0-9a-fA-F]{4,64}$`)

// CommitLog reads the commits that lead to a commit of a store.
type CommitLog struct {
	store   *Store
	history *git.History
	tip     string
}

// LogQuery selects commits. Path and Text are optional.
type LogQuery struct {
	// Path is a file or directory that the commits change, and Text occurs in their messages, in any letter case.
	Path, Text string
	Limit      int
}

// OpenCommitLog returns the log of tip, which is base or descends from it. history must have its layers in the store.
// If it is nil, the log ends at base.
func (s *Store) OpenCommitLog(history *git.History, base, tip string) CommitLog {
	if history == nil {
		history = &git.History{Shallow: []string{base}}
	}
	return CommitLog{store: s, history: history, tip: tip}
}

// ListCommits returns a line with the ID, the date and the subject of each selected commit, the newest first.
func (l CommitLog) ListCommits(ctx context.Context, query LogQuery) (string, error) {
	args := []string{"log", "--no-merges", "--format=%h %as %<(120,trunc)%s", "--max-count=" + strconv.Itoa(query.Limit)}
	if query.Text != "" {
		args = append(args, "--fixed-strings", "--regexp-ignore-case", "--grep="+query.Text)
	}
	output, err := l.runGit(ctx, append(args, l.tip), query.Path)
	var lines []string
	for line := range strings.Lines(output) {
		lines = append(lines, strings.TrimSpace(line)) // git pads a subject to the width at which it truncates
	}
	return strings.Join(lines, "\n"), err
}

// ShowCommit returns the message and the patch of the commit with this full or abbreviated ID. If path is not empty,
// the patch is limited to it.
func (l CommitLog) ShowCommit(ctx context.Context, id, path string) (string, error) {
	if !abbreviatedIDPattern.MatchString(id) {
		return "", fmt.Errorf("commit is %.80q, expected a hexadecimal commit id", id)
	}
	return l.runGit(ctx, []string{"show", "--format=commit %H%nDate: %as%n%n%B", "--stat", "--patch", "--first-parent", id + "^{commit}"}, path)
}

func (l CommitLog) runGit(ctx context.Context, args []string, path string) (string, error) {
	shallowDir, err := os.MkdirTemp("", "muster-shallow-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(shallowDir)
	var layerDirs []string
	for _, layer := range l.history.Layers { // relative paths, since the store's path may contain the list separator
		layerDirs = append(layerDirs, filepath.Join("objects", "history", layer.ID))
	}
	runner := git.NewIsolatedRunner(l.store.dir, "GIT_DIR="+l.store.dir, "GIT_SHALLOW_FILE="+filepath.Join(shallowDir, "shallow"),
		"GIT_ALTERNATE_OBJECT_DIRECTORIES="+strings.Join(layerDirs, string(filepath.ListSeparator)))
	runner.Options = []string{"-c", "core.quotepath=false"}
	args = append(args, "--")
	if path != "" {
		args = append(args, path)
	}
	output := headtail.New(maxLogOutputBytes)
	err = errors.Join(git.WriteShallow(shallowDir, l.history.Shallow), runner.RunStreaming(ctx, nil, output, args...))
	return string(output.Bytes()), err
}
