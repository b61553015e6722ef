package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// replayOptions describe a range of a repository's history, to be landed again as one task for each commit.
type replayOptions struct {
	repository, commitRange string
	gate, setup             string
	// brokenCount commits get a syntax error on their first attempt.
	brokenCount int
	// taskDuration is the median time for which a task sleeps before it applies its commit.
	taskDuration time.Duration
}

// commitPatch is the difference between a commit and its first parent.
type commitPatch struct {
	file string
	// breakableFile is a source file that the commit writes, or empty if there is none.
	breakableFile string
}

// sourceExtensions are those of the languages in which brokenMarker, followed by a word, is a syntax error.
var sourceExtensions = strings.Fields(".go .py .js .mjs .cjs .jsx .ts .tsx .rs .java .kt .c .cc .cpp .cs .swift")

func (o replayOptions) validate() error {
	switch {
	case o.repository == "" && o != replayOptions{}:
		return errors.New("-range, -gate, -setup, -broken and -sleep need -replay")
	case o.repository == "":
		return nil
	case !strings.Contains(o.commitRange, "..") || o.gate == "":
		return errors.New("-replay needs -range, such as main~20..main, and -gate, the project's test command")
	case o.brokenCount < 0 || o.taskDuration < 0:
		return fmt.Errorf("-broken %d and -sleep %v must not be negative", o.brokenCount, o.taskDuration)
	}
	return nil
}

// loadReplayWorkload writes the patches of the range's first-parent commits into patchDirectory. A task depends on
// the latest earlier commits that changed its files, without which its patch would not apply.
func loadReplayWorkload(ctx context.Context, o replayOptions, seed uint64, patchDirectory string) (workload, error) {
	base, commits, err := listCommits(ctx, o)
	if err != nil {
		return workload{}, err
	}
	w := workload{gate: o.gate, setup: o.setup, hasRealTests: true, patchDirectory: patchDirectory}
	w.project = project{name: "replay", createRepository: func(ctx context.Context, dir string) error {
		if _, err := runGit(ctx, "", "clone", "-q", "--no-checkout", "--", o.repository, dir); err != nil {
			return err
		}
		return runGitCommands(ctx, dir, "checkout -q -B "+baseBranch+" "+base)
	}}
	w.expectedTree, err = runGit(ctx, o.repository, "rev-parse", commits[len(commits)-1]+"^{tree}")
	if err := errors.Join(err, os.MkdirAll(patchDirectory, 0o755)); err != nil {
		return w, err
	}
	g := generator{seed: seed, unit: o.taskDuration}
	random := g.newRandom(0)
	lastTaskByFile := map[string]int{}
	for _, commit := range commits {
		patch, files, err := writePatch(ctx, o.repository, commit, patchDirectory)
		if err != nil {
			return w, err
		}
		dependencies := map[int]bool{}
		for _, file := range files {
			if index, found := lastTaskByFile[file]; found {
				dependencies[index] = true
			}
			lastTaskByFile[file] = len(w.tasks)
		}
		if len(files) > 0 {
			w.tasks = append(w.tasks, task{
				id: formatTaskID(len(w.tasks)), sleep: g.sampleDuration(random), patch: patch, dependsOn: slices.Sorted(maps.Keys(dependencies)),
			})
		}
	}
	if len(w.tasks) == 0 {
		return w, fmt.Errorf("-range %s: no commit changes a file", o.commitRange)
	}
	breakableIndexes := slices.DeleteFunc(random.Perm(len(w.tasks)), func(i int) bool { return w.tasks[i].patch.breakableFile == "" })
	if len(breakableIndexes) < o.brokenCount {
		return w, fmt.Errorf("-broken %d: only %d commits of the range write a source file", o.brokenCount, len(breakableIndexes))
	}
	for _, i := range breakableIndexes[:o.brokenCount] {
		w.tasks[i].breaksGate = true
	}
	return w.withDefaultFlags(), nil
}

// listCommits returns the range's first-parent commits, oldest first, and the parent of the first.
func listCommits(ctx context.Context, o replayOptions) (base string, commits []string, err error) {
	out, err := runGit(ctx, o.repository, "rev-list", "--first-parent", "--reverse", "--end-of-options", o.commitRange, "--")
	if err != nil {
		return "", nil, fmt.Errorf("list -range %s in %s: %w", o.commitRange, o.repository, err)
	}
	commits = strings.Fields(out)
	if len(commits) == 0 {
		return "", nil, fmt.Errorf("-range %s has no commits", o.commitRange)
	}
	base, err = runGit(ctx, o.repository, "rev-parse", "--verify", commits[0]+"^")
	return base, commits, err
}

// writePatch writes the patch of commit into directory, and returns the files that it changes.
func writePatch(ctx context.Context, repository, commit, directory string) (patch commitPatch, files []string, err error) {
	patch.file = filepath.Join(directory, commit+".patch")
	if _, err := runGit(ctx, repository, "diff-tree", "-p", "--binary", "--no-renames", "--output="+patch.file, commit+"^", commit); err != nil {
		return patch, nil, err
	}
	out, err := runGit(ctx, repository, "diff-tree", "-r", "-z", "--no-renames", commit+"^", commit)
	// Each file has two fields: ":OLD_MODE NEW_MODE OLD_ID NEW_ID STATUS", and its path.
	for fields := strings.Split(out, "\x00"); len(fields) >= 2; fields = fields[2:] {
		modes := strings.Fields(fields[0][1:])[:2]
		file := fields[1]
		if slices.Contains(modes, "160000") {
			return patch, nil, fmt.Errorf("commit %.10s changes the submodule %s, which a task cannot do: select another -range", commit, file)
		}
		files = append(files, file)
		if patch.breakableFile == "" && strings.HasPrefix(modes[1], "100") && slices.Contains(sourceExtensions, path.Ext(file)) {
			patch.breakableFile = file
		}
	}
	return patch, files, err
}

func quoteForShell(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// verifyReplay verifies that the result branch has the tree of the range's last commit.
func verifyReplay(ctx context.Context, repo string, w workload) error {
	if err := verifyNoBrokenCommit(ctx, repo, "^"+brokenMarker+" T[0-9]+$"); err != nil {
		return fmt.Errorf("%w\nif the gate does not load that file, select other commits with -seed", err)
	}
	tree, err := runGit(ctx, repo, "rev-parse", resultBranch+"^{tree}")
	if err == nil && tree != w.expectedTree {
		err = fmt.Errorf("the branch has the tree %s, and the range ends with %s", tree, w.expectedTree)
	}
	return err
}
