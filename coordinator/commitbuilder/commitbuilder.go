// Package commitbuilder builds a mission's commits in a bare repository, without a checkout.
//
// Every commit is a function of the event log: its time, author and message come from there. So a coordinator that
// takes a mission over builds the same commits again. That makes the messages and the merge rules part of the stored
// format: to change one, have mission.Config say which a mission uses.
//
// After a takeover, commits are rebuilt on demand, so the merges that were discarded are normally never rebuilt.
//
// Merges do not detect renames, unlike those of `muster merge`, which git performs: they run for every queued change
// after every eviction, in memory, and must give the same result on every machine.
package commitbuilder

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/muster/muster/coordinator/mission"
	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/git/store"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// Builder builds the commits of one mission in one repository. It is safe for concurrent use.
type Builder struct {
	store  *store.Store
	config mission.Config
	// mergeCache holds merged files, since the changes behind an evicted one are merged again.
	mergeCache *lru.Cache[fileMerge, string]
	// tryAnchorMerge makes mergeFile try mergeAtAnchors before git. It is set only for a rebuilder's heuristic resolver.
	tryAnchorMerge bool
	// rebuilder is nil until EnableRebuilds.
	rebuilder *rebuilder
}

// New returns a builder for config.Target. store must contain the base commit.
func New(gitStore *store.Store, config mission.Config) *Builder {
	mergeCache, _ := lru.New[fileMerge, string](4096) // only a size below 1 fails
	return &Builder{store: gitStore, config: config, mergeCache: mergeCache}
}

// ImportChange builds a change from the archive of edits that a job made on editedCommit, and checks it against the
// policy. The change is the difference from start, which equals editedCommit except after a regeneration. The result
// is nil if the edits change nothing. A policy violation is a *job.Failure.
func (b *Builder) ImportChange(ctx context.Context, task *spec.Task, start, editedCommit string, archive []byte, timestamp time.Time) (*mission.Change, error) {
	tree, err := b.ApplyEdits(ctx, editedCommit, archive)
	if err != nil {
		return nil, err
	}
	if err := b.EnsureCommit(ctx, start); err != nil {
		return nil, err
	}
	startCommit, err := b.store.ReadCommit(start)
	if err != nil {
		return nil, err
	}
	deltas, err := b.store.DiffTrees(startCommit.Tree, tree)
	if err != nil || len(deltas) == 0 {
		return nil, err
	}
	if err := cmp.Or(b.checkPaths(tree, deltas), b.checkWithGit(ctx, tree, deltas), b.checkConflictMarkers(deltas)); err != nil {
		return nil, err
	}
	change := &mission.Change{Start: start, Time: timestamp.UTC().Truncate(time.Second)}
	for _, delta := range deltas {
		change.Files = append(change.Files, delta.Path)
	}
	slices.Sort(change.Files)
	change.ApprovalReasons, err = b.listApprovalReasons(ctx, task, startCommit.Tree, tree, deltas)
	if err != nil {
		return nil, err
	}
	contentReasons, err := b.checkContent(ctx, task, startCommit.Tree, deltas)
	if err != nil {
		return nil, err
	}
	change.ApprovalReasons = append(change.ApprovalReasons, contentReasons...)
	change.Commit, err = b.writeTaskCommit(store.Commit{Tree: tree, Parent: start}, change.Time, newTaskLabel(task))
	return change, err
}

// ApplyEdits applies an archive of edits to the tree of commit, and returns the id of the resulting tree.
func (b *Builder) ApplyEdits(ctx context.Context, commit string, archive []byte) (string, error) {
	edits, err := git.DecodeEdits(archive)
	if err != nil {
		return "", job.Failf(job.CauseTaskFailed, "%v", err)
	}
	if err := checkEdits(edits); err != nil {
		return "", err
	}
	if err := b.EnsureCommit(ctx, commit); err != nil {
		return "", err
	}
	return b.store.ApplyEdits(commit, edits)
}

// Merge builds the commit that the state machine requests.
func (b *Builder) Merge(ctx context.Context, request *mission.MergeRequest) (mission.MergeResult, error) {
	if err := b.EnsureCommit(ctx, request.Onto); err != nil {
		return mission.MergeResult{}, err
	}
	if request.Task == nil {
		return b.revertTasks(ctx, request.Onto, listLandedTasks(request.Reverts), request.Time)
	}
	return b.mergeChange(ctx, request)
}

func (b *Builder) mergeChange(ctx context.Context, request *mission.MergeRequest) (mission.MergeResult, error) {
	change := request.Task.Change
	if change.Start == request.Onto {
		if err := b.EnsureCommit(ctx, change.Commit); err != nil {
			return mission.MergeResult{}, err
		}
		commit, err := b.store.ReadCommit(change.Commit)
		return mission.MergeResult{Commit: change.Commit, Tree: commit.Tree}, err
	}
	deltas, err := b.diffChange(ctx, change)
	if err != nil {
		return mission.MergeResult{}, err
	}
	merged, err := b.applyDeltas(ctx, request.Onto, deltas)
	result := mission.MergeResult{Tree: merged.tree, Conflicts: merged.conflicts}
	if err != nil || len(merged.deltas) == 0 && len(merged.conflicts) == 0 {
		return result, err
	}
	if err := b.checkPaths(merged.tree, merged.deltas); err != nil {
		result.PolicyViolation = job.AsFailure(err)
		if result.PolicyViolation.Cause != job.CauseTaskFailed {
			return result, err
		}
	}
	result.Commit, err = b.writeTaskCommit(store.Commit{Tree: merged.tree, Parent: request.Onto}, request.Time, newTaskLabel(&request.Task.Spec))
	return result, err
}

// revertTasks builds one revert commit for each of tasks, in order, on top of onto. tasks have landed before onto.
func (b *Builder) revertTasks(ctx context.Context, onto string, tasks []landedTask, timestamp time.Time) (mission.MergeResult, error) {
	tip := onto
	for _, task := range tasks {
		landed, err := b.store.ReadCommit(task.commit)
		if err != nil {
			return mission.MergeResult{}, err
		}
		deltas, err := b.store.DiffCommits(task.commit, landed.Parent)
		if err != nil {
			return mission.MergeResult{}, err
		}
		merged, err := b.applyDeltas(ctx, tip, deltas)
		if err != nil || len(merged.conflicts) > 0 {
			return mission.MergeResult{Conflicts: merged.conflicts}, err
		}
		message := fmt.Sprintf("Revert \"%s\"\n\nThis reverts commit %s.\n\nMuster-Revert: %s\nMuster-Mission: %s\n",
			task.title, task.commit, task.id, b.config.ID)
		tip, err = b.writeCommit(store.Commit{Tree: merged.tree, Parent: tip}, timestamp, message)
		if err != nil {
			return mission.MergeResult{}, err
		}
	}
	return mission.MergeResult{Commit: tip}, nil
}

// taskLabel is what a commit message says about a task.
type taskLabel struct{ id, title string }

func newTaskLabel(task *spec.Task) taskLabel { return taskLabel{task.ID, task.Title} }

type landedTask struct {
	taskLabel
	commit string
}

func listLandedTasks(tasks []*mission.Task) []landedTask {
	landed := make([]landedTask, len(tasks))
	for i, task := range tasks {
		landed[i] = landedTask{newTaskLabel(&task.Spec), task.Commit}
	}
	return landed
}

func (b *Builder) writeTaskCommit(commit store.Commit, timestamp time.Time, task taskLabel) (string, error) {
	message := fmt.Sprintf("%s\n\nMuster-Task: %s\nMuster-Mission: %s\n", task.title, task.id, b.config.ID)
	return b.writeCommit(commit, timestamp, message)
}

func (b *Builder) writeCommit(commit store.Commit, timestamp time.Time, message string) (string, error) {
	author := store.Signature{Name: b.config.Author.Name, Email: b.config.Author.Email, Time: timestamp}
	return b.store.WriteCommit(commit, author, message)
}
