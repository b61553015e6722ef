package commitbuilder

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/pathset"
	"github.com/muster/muster/shared/spec"
)

func newRefusal(format string, args ...any) error {
	return job.Failf(job.CauseTaskFailed, "the change was refused: "+format, args...)
}

// checkEdits rejects paths that are invalid in any tree.
func checkEdits(edits []git.Edit) error {
	for _, e := range edits {
		if err := pathset.CheckPath(e.Path); err != nil {
			return newRefusal("%v", err)
		}
	}
	return nil
}

// checkPaths checks the paths of deltas, which produced tree, against the mission's policy.
func (b *Builder) checkPaths(tree string, deltas []git.Delta) error {
	settings := &b.config.Settings
	for _, d := range deltas {
		switch {
		case d.Old.Mode == git.ModeSubmodule:
			return newRefusal("%s is a submodule, which must stay as it is", d.Path)
		case settings.Allow != nil && !pathset.Match(settings.Allow, d.Path):
			return newRefusal("%s is outside the files that this mission may change (allow: %s)", d.Path, strings.Join(settings.Allow, ", "))
		case b.isProtected(d.Path) && !slices.Contains(settings.RequireApproval, spec.ApproveProtected):
			return newRefusal("%s is protected; add `protected` to require_approval, or take it out of `protect`", d.Path)
		case d.New.Mode == git.ModeSymlink:
			if err := b.checkSymlink(tree, d); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkWithGit rejects a tree that git would not check out, which would fail every later job.
// Git has such rules only for symlinks, and for names that are special on some file system.
func (b *Builder) checkWithGit(ctx context.Context, tree string, deltas []git.Delta) error {
	if !slices.ContainsFunc(deltas, func(d git.Delta) bool { return d.New.Mode == git.ModeSymlink || strings.ContainsAny(d.Path, `\:~`) }) {
		return nil
	}
	err := b.store.CheckPaths(ctx, tree)
	if _, invalid := errors.AsType[*git.InvalidChangeError](err); invalid {
		return newRefusal("git would not check it out: %v", err)
	}
	return err
}

// isProtected is case-insensitive, as some file systems are.
func (b *Builder) isProtected(file string) bool {
	return slices.ContainsFunc(b.config.Settings.Protect, func(pattern string) bool {
		return pathset.Match([]string{strings.ToLower(pattern)}, strings.ToLower(file))
	})
}

// maxSymlinkHops is the limit of Linux.
const maxSymlinkHops = 40

// checkSymlink resolves a symlink within tree, and rejects it if it leaves the repository or enters .git.
func (b *Builder) checkSymlink(tree string, d git.Delta) error {
	var resolved []string
	remaining := strings.Split(d.Path, "/")
	for hops := 0; len(remaining) > 0; {
		name := remaining[0]
		remaining = remaining[1:]
		switch {
		case name == "" || name == ".":
			continue
		case name == ".." && len(resolved) > 0:
			resolved = resolved[:len(resolved)-1]
			continue
		case pathset.CheckPath(name) != nil:
			return newRefusal("the link %s points outside the repository or into .git", d.Path)
		}
		entry, _, err := b.store.LookupPath(tree, path.Join(path.Join(resolved...), name))
		if err != nil {
			return err
		}
		if entry.Mode != git.ModeSymlink {
			resolved = append(resolved, name)
			continue
		}
		target, err := b.store.ReadBlob(entry.ID)
		if err != nil {
			return err
		}
		parts := strings.Split(string(target), "/")
		hops++
		if hops > maxSymlinkHops || path.IsAbs(string(target)) {
			return newRefusal("the link %s points outside the repository or forms a loop", d.Path)
		}
		// With ".." after a name, a later change could replace that name with a symlink, and so redirect this one.
		if hops == 1 && hasInnerParentSegment(parts) {
			return newRefusal("the link %s has \"..\" in the middle of its target %s", d.Path, target)
		}
		remaining = append(parts, remaining...)
	}
	return nil
}

func hasInnerParentSegment(parts []string) bool {
	first := slices.IndexFunc(parts, func(part string) bool { return part != ".." && part != "." && part != "" })
	return first >= 0 && slices.Contains(parts[first:], "..")
}

// listApprovalReasons returns the reasons why a user must approve a change. They are stored and compared, so their text is fixed.
func (b *Builder) listApprovalReasons(ctx context.Context, task *spec.Task, oldTree, newTree string, deltas []git.Delta) ([]string, error) {
	isRequired := func(a spec.Approval) bool { return slices.Contains(b.config.Settings.RequireApproval, a) }
	var approvalReasons, protectedPaths []string
	hasDeletions := false
	for _, d := range deltas {
		hasDeletions = hasDeletions || d.New.Mode == 0
		if b.isProtected(d.Path) {
			protectedPaths = append(protectedPaths, d.Path)
		}
	}
	if hasDeletions && isRequired(spec.ApproveDeletions) {
		deleted, err := b.store.ListDeletedFiles(ctx, oldTree, newTree)
		if err != nil {
			return nil, err
		}
		if len(deleted) > 0 {
			approvalReasons = append(approvalReasons, "deletes "+job.SummarizeNames(deleted))
		}
	}
	if len(protectedPaths) > 0 {
		approvalReasons = append(approvalReasons, "changes protected "+job.SummarizeNames(protectedPaths))
	}
	if task.Priority == spec.Critical && isRequired(spec.ApproveCritical) {
		approvalReasons = append(approvalReasons, fmt.Sprintf("is %s", spec.Critical))
	}
	return approvalReasons, nil
}
