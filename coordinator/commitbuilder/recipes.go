package commitbuilder

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/muster/muster/coordinator/eventlog"
	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/job"
)

// recipe holds the inputs from which a commit was built. The commits that it names precede it in the log.
type recipe interface{ isRecipe() }

// changeRecipe describes a change's own commit: edits applied to editedCommit, with the parent change.Start.
type changeRecipe struct {
	change *mission.Change
	task   taskLabel
	// editedCommit differs from change.Start only after a regeneration.
	editedCommit string
	edits        job.Blob
}

// mergeRecipe describes a change that was merged onto a commit.
type mergeRecipe struct {
	change *mission.Change
	task   taskLabel
	onto   string
	// hasConflicts is true for the partial merge from which a regeneration starts.
	hasConflicts bool
}

// revertRecipe describes a chain of revert commits, one for each of tasks.
type revertRecipe struct {
	tasks     []landedTask
	onto      string
	timestamp time.Time
}

// packRecipe describes commits that were recovered from the user's repository.
type packRecipe struct {
	pack job.Blob
	onto string
}

func (*changeRecipe) isRecipe() {}
func (*mergeRecipe) isRecipe()  {}
func (*revertRecipe) isRecipe() {}
func (*packRecipe) isRecipe()   {}

// BlobStore is the part of *bus.Bus that holds the edits and packs that events name.
type BlobStore interface {
	GetBlob(ctx context.Context, blob job.Blob) ([]byte, error)
}

// RecipeIndex knows how each commit in a mission's log was built. It reads the log only when a commit is missing,
// so a takeover on a machine that has the commits never does. It is safe for concurrent use.
type RecipeIndex struct {
	log       eventlog.Log
	blobs     BlobStore
	missionID string

	mu sync.Mutex
	// reader is nil until the log is first read, and after an error.
	reader *eventlog.Reader
	nodes  map[string]*recipeNode
}

// recipeNode is an indexed commit. Nodes link to their parents, since findLastEdit walks hundreds for each path.
type recipeNode struct {
	recipe recipe
	landed bool
	// change is nil unless recipe is a *changeRecipe or a *mergeRecipe, and so are the fields after it.
	change       *mission.Change
	parentCommit string
	// parent is nil if parentCommit has no recipe.
	parent *recipeNode
}

// NewRecipeIndex does no I/O.
func NewRecipeIndex(log eventlog.Log, blobs BlobStore, missionID string) *RecipeIndex {
	return &RecipeIndex{log: log, blobs: blobs, missionID: missionID, nodes: map[string]*recipeNode{}}
}

// loadRecipe returns the recipe of commit, or nil if the log has none. It reads the records that it has not seen
// if commit is unknown.
func (x *RecipeIndex) loadRecipe(ctx context.Context, commit string) (recipe, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if node := x.nodes[commit]; node != nil {
		return node.recipe, nil
	}
	if x.reader == nil {
		x.reader = eventlog.NewReader(x.log, x.missionID)
		x.reader.BeforeEvent = x.indexEvent
	}
	if err := x.reader.CatchUp(ctx); err != nil {
		x.reader = nil
		return nil, err
	}
	if node := x.nodes[commit]; node != nil {
		return node.recipe, nil
	}
	return nil, nil
}

// findLastEdit walks from commit to the nearest ancestor whose change edits file, and returns it with its recipe.
// The walk stops early, with a nil recipe, at a commit that has landed or has no change.
func (x *RecipeIndex) findLastEdit(commit, file string) (string, recipe) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for node := x.nodes[commit]; node != nil && !node.landed && node.change != nil; node = node.parent {
		if _, isEdited := slices.BinarySearch(node.change.Files, file); isEdited {
			return commit, node.recipe
		}
		commit = node.parentCommit
	}
	return commit, nil
}

// indexEvent runs under x.mu, before e is applied to the reader's mission.
func (x *RecipeIndex) indexEvent(e *mission.Event) error {
	m := x.reader.Mission
	task := m.Task(e.TaskID)
	switch p := e.Payload.(type) {
	case *mission.JobEnded:
		if p.Change != nil {
			x.addRecipe(p.Change.Commit, &changeRecipe{p.Change, newTaskLabel(&task.Spec), p.StartCommit, p.Edits})
		}
	case *mission.ChangeMerged:
		x.addRecipe(p.Commit, &mergeRecipe{task.Change, newTaskLabel(&task.Spec), p.ParentCommit, false})
	case *mission.TaskStateChanged:
		if partial := p.PartialMerge; partial.Commit != "" {
			x.addRecipe(partial.Commit, &mergeRecipe{task.Change, newTaskLabel(&task.Spec), partial.ParentCommit, true})
		}
		if node := x.nodes[p.LandedCommit]; node != nil {
			node.landed = true
		}
	case *mission.RollbackMerged:
		request := m.NewMergeRequest(nil, p.RepoName, p.ParentCommit)
		x.addRecipe(p.Commit, &revertRecipe{listLandedTasks(request.Reverts), p.ParentCommit, request.Time})
	case *mission.BranchRecovered:
		x.addRecipe(p.Head, &packRecipe{p.Pack, p.PreviousHead})
	}
	return nil
}

// addRecipe keeps the first recipe of a commit, so that recipes never form a cycle.
func (x *RecipeIndex) addRecipe(commit string, r recipe) {
	if x.nodes[commit] != nil {
		return
	}
	node := &recipeNode{recipe: r}
	switch r := r.(type) {
	case *changeRecipe:
		node.change = r.change
		node.parentCommit = r.change.Start
	case *mergeRecipe:
		node.change = r.change
		node.parentCommit = r.onto
	}
	node.parent = x.nodes[node.parentCommit]
	x.nodes[commit] = node
}
