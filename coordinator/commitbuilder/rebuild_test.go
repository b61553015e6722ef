package commitbuilder

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/git/store"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// inlineBlobs is a BlobStore whose blobs hold their content uncompressed.
type inlineBlobs struct{}

func (inlineBlobs) GetBlob(_ context.Context, blob job.Blob) ([]byte, error) { return blob.Inline, nil }

// randomHistory builds changes and merges at random, and indexes their recipes.
type randomHistory struct {
	*testRepo
	random  *rand.Rand
	index   *RecipeIndex
	commits []string
	changes []*mission.Task
}

// generateEdit returns an edit that may delete a file, change its mode, or put a file in place of a directory or vice versa.
func (h *randomHistory) generateEdit(start string) git.Edit {
	paths := []string{"a.txt", "b.txt", "CHANGELOG.md", "dir", "dir/c.txt", "dir/d.txt", "dir/c.txt/e.txt"}
	path := paths[h.random.IntN(len(paths))]
	lines := slices.Collect(strings.Lines(h.readFile(start, path)))
	switch h.random.IntN(10) {
	case 0:
		return git.Edit{Path: path}
	case 1:
		return git.Edit{Path: path, Mode: git.ModeExecutable, Content: []byte(strings.Join(lines, ""))}
	}
	lines = slices.Insert(lines, h.random.IntN(len(lines)+1), fmt.Sprintln("edit", h.random.Int()))
	return newFileEdit(path, strings.Join(lines, ""))
}

func (h *randomHistory) addChange() {
	start := h.commits[max(0, len(h.commits)-1-h.random.IntN(4))]
	edits := []git.Edit{h.generateEdit(start), h.generateEdit(start)}
	task, err := h.tryImport(start, edits...)
	if err != nil || task.Change == nil {
		return
	}
	archive, err := git.EncodeEdits(edits)
	checkError(h.t, err)
	h.index.addRecipe(task.Change.Commit, &changeRecipe{task.Change, newTaskLabel(&task.Spec), start, job.Blob{Inline: archive}})
	h.changes = append(h.changes, task)
}

func (h *randomHistory) addMerge() {
	task := h.changes[max(0, len(h.changes)-1-h.random.IntN(4))]
	onto := h.commits[max(0, len(h.commits)-1-h.random.IntN(3))]
	result := h.mustMerge(task, onto)
	if result.Commit != "" {
		h.index.addRecipe(result.Commit, &mergeRecipe{task.Change, newTaskLabel(&task.Spec), onto, len(result.Conflicts) > 0})
		h.commits = append(h.commits, result.Commit)
	}
}

// newRebuildingBuilder returns a builder on a copy of the repository at templateDirectory.
func newRebuildingBuilder(t *testing.T, templateDirectory string, config mission.Config, index *RecipeIndex) *Builder {
	directory := t.TempDir()
	checkError(t, os.CopyFS(directory, os.DirFS(templateDirectory)))
	gitStore, err := store.Open(directory, config.Base)
	checkError(t, err)
	t.Cleanup(gitStore.Close)
	builder := New(gitStore, config)
	builder.EnableRebuilds(index)
	return builder
}

// copyGitDirectory returns a copy of the repository's current objects.
func (r *testRepo) copyGitDirectory() string {
	directory := r.t.TempDir()
	checkError(r.t, os.CopyFS(directory, os.DirFS(filepath.Join(r.dir, ".git"))))
	return directory
}

func TestResolvedDeltasEqualThoseOfBuiltCommits(t *testing.T) {
	text := strings.Repeat("1\n2\n3\n4\n5\n6\n7\n8\n9\n", 3)
	r := newTestRepo(t, spec.Settings{}, map[string]string{"a.txt": text, "b.txt": text, "dir/c.txt": text})
	baseOnly := r.copyGitDirectory()
	for seed := range uint64(12) {
		h := &randomHistory{testRepo: r, random: rand.New(rand.NewPCG(seed, 0)), index: NewRecipeIndex(nil, inlineBlobs{}, "m"), commits: []string{r.base}}
		for range 25 {
			h.addChange()
			if len(h.changes) > 0 {
				h.addMerge()
			}
		}
		rebuilding := newRebuildingBuilder(t, baseOnly, r.config, h.index)
		for _, task := range slices.Backward(h.changes) {
			expected, expectedErr := r.diffChange(t.Context(), task.Change)
			actual, err := rebuilding.diffChange(t.Context(), task.Change)
			checkError(t, cmp.Or(expectedErr, err))
			if !reflect.DeepEqual(actual, expected) {
				t.Fatalf("seed %d: deltas = %+v, expected %+v", seed, actual, expected)
			}
		}
		for _, commit := range slices.Backward(h.commits) {
			checkError(t, rebuilding.EnsureCommit(t.Context(), commit)) // it verifies the hash
		}
	}
}

func TestRebuildContinuesBelowTheBaseOfAnotherMission(t *testing.T) {
	r := newTestRepo(t, spec.Settings{}, map[string]string{"file": ""})
	index := NewRecipeIndex(nil, inlineBlobs{}, "m")
	commits := []string{r.base}
	for _, content := range []string{"first", "second"} {
		start := commits[len(commits)-1]
		task := r.mustImport(start, newFileEdit("file", content))
		archive, err := git.EncodeEdits([]git.Edit{newFileEdit("file", content)})
		checkError(t, err)
		index.addRecipe(task.Change.Commit, &changeRecipe{task.Change, newTaskLabel(&task.Spec), start, job.Blob{Inline: archive}})
		commits = append(commits, task.Change.Commit)
	}
	parent := commits[1]
	head := commits[2]
	checkError(t, r.store.MarkBase(head))
	checkError(t, os.Remove(filepath.Join(r.dir, ".git", "objects", parent[:2], parent[2:])))

	rebuilding := newRebuildingBuilder(t, r.copyGitDirectory(), r.config, index)
	checkError(t, rebuilding.EnsureCommit(t.Context(), head))
	if !rebuilding.store.HasObject(parent) {
		t.Error("the parent of head was not rebuilt")
	}
}

func TestRebuildFallsBackToGitIfTheAnchorMergeDiffers(t *testing.T) {
	r := newTestRepo(t, spec.Settings{}, map[string]string{"file": "1\n2\n3\n4\n5\n"})
	baseOnly := r.copyGitDirectory()
	index := NewRecipeIndex(nil, inlineBlobs{}, "m")
	var tasks []*mission.Task
	for _, content := range []string{"one\n2\n3\n4\n5\n", "1\n2\n3\n4\nfive\n"} {
		task := r.mustImport(r.base, newFileEdit("file", content))
		archive, err := git.EncodeEdits([]git.Edit{newFileEdit("file", content)})
		checkError(t, err)
		index.addRecipe(task.Change.Commit, &changeRecipe{task.Change, newTaskLabel(&task.Spec), r.base, job.Blob{Inline: archive}})
		tasks = append(tasks, task)
	}
	onto := tasks[0].Change.Commit
	merged := r.mustMerge(tasks[1], onto).Commit
	index.addRecipe(merged, &mergeRecipe{tasks[1].Change, newTaskLabel(&tasks[1].Spec), onto, false})

	// A wrong cached entry stands for an earlier anchor merge that differed from git's.
	rebuilding := newRebuildingBuilder(t, baseOnly, r.config, index)
	blobIDs := make([]string, 3)
	for i, commit := range []string{onto, r.base, tasks[1].Change.Commit} {
		var err error
		blobIDs[i], err = rebuilding.store.WriteBlob([]byte(r.readFile(commit, "file")))
		checkError(t, err)
	}
	rebuilding.rebuilder.heuristic.builder.mergeCache.Add(fileMerge{blobIDs[0], blobIDs[1], blobIDs[2], ruleStrict}, blobIDs[2])
	checkError(t, rebuilding.EnsureCommit(t.Context(), merged))
	if !rebuilding.store.HasObject(merged) {
		t.Error("the merge was not rebuilt")
	}
}
