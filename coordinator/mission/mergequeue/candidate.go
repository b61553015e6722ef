package mergequeue

import (
	"cmp"
	"path"
	"slices"

	"github.com/muster/muster/shared/pathset"
)

const (
	// maxStackLength is the longest queue on all of which attempts start. Each landing and eviction has that stack
	// merged again, and a change is at fault only once the changes that its attempt saw have passed.
	maxStackLength = 24
	// maxUndeclaredStackLength replaces maxStackLength for a task that declares no files, and so may edit any.
	maxUndeclaredStackLength = 256
)

// node is a commit that adds one change to its parent. The nodes form a tree, whose root is the base.
type node struct {
	parent   string
	changeID ChangeID
	tree     string
	children []edge
}

type edge struct {
	changeID ChangeID
	commit   string
}

// Candidate is the base plus a set of changes, merged in queue order.
type Candidate struct {
	Changes Set
	Commit  string
	// LastTaskID is empty if there are no changes.
	LastTaskID string
}

// Merge asks for the commit that adds a change to ParentCommit.
type Merge struct {
	TaskID       string
	ParentCommit string
}

// FindCandidate returns the candidate of changes, which must be queued. If it has not been built, the result is
// instead the next merge that it needs.
func (q *Queue) FindCandidate(changes Set) (Candidate, *Merge) {
	commit := q.base
	for _, id := range changes {
		children := q.nodes[commit].children
		index := slices.IndexFunc(children, func(child edge) bool { return child.changeID == id })
		if index < 0 {
			return Candidate{}, &Merge{TaskID: q.findEntry(id).TaskID, ParentCommit: commit}
		}
		commit = children[index].commit
	}
	candidate := Candidate{Changes: changes, Commit: commit}
	if len(changes) > 0 {
		candidate.LastTaskID = q.findEntry(changes[len(changes)-1]).TaskID
	}
	return candidate, nil
}

// ListChanges returns the queued changes in commit. The result is empty unless commit is a candidate.
func (q *Queue) ListChanges(commit string) Set {
	var changes Set
	for ; commit != q.base && q.nodes[commit] != nil; commit = q.nodes[commit].parent {
		changes = append(changes, q.nodes[commit].changeID)
	}
	slices.Sort(changes)
	return changes
}

// ListCommits returns the commits of all candidates, each after its parent.
func (q *Queue) ListCommits() []string {
	commits := []string{q.base}
	for i := 0; i < len(commits); i++ {
		for _, child := range q.nodes[commits[i]].children {
			commits = append(commits, child.commit)
		}
	}
	return commits[1:]
}

// RecordMerge records the commit that was built for merge. If its tree is unknown, no other commit shares its verdicts.
func (q *Queue) RecordMerge(merge Merge, commit, tree string) {
	e := q.findEntry(q.idsByTask[merge.TaskID])
	if !e.isMerged {
		e.isMerged = true
		q.unmergedCount--
	}
	if q.nodes[commit] == nil {
		q.nodes[commit] = &node{parent: merge.ParentCommit, changeID: e.id, tree: cmp.Or(tree, commit)}
		parent := q.nodes[merge.ParentCommit]
		parent.children = append(parent.children, edge{e.id, commit})
	}
}

// removeSubtree removes a node and its descendants, but not the edge from its parent.
func (q *Queue) removeSubtree(commit string) {
	for _, child := range q.nodes[commit].children {
		q.removeSubtree(child.commit)
	}
	delete(q.nodes, commit)
}

// removeCandidates removes the candidates that contain a change.
func (q *Queue) removeCandidates(id ChangeID) {
	for commit, n := range q.nodes {
		if n.changeID == id && commit != q.base {
			parent := q.nodes[n.parent]
			parent.children = slices.DeleteFunc(parent.children, func(child edge) bool { return child.commit == commit })
			q.removeSubtree(commit)
		}
	}
}

// FindUnmerged returns the first change that must be checked for conflicts, and the changes to merge it onto.
func (q *Queue) FindUnmerged() (change Change, parents Set, found bool) {
	if q.unmergedCount == 0 {
		return Change{}, nil, false
	}
	e := q.entries[slices.IndexFunc(q.entries, func(e *entry) bool { return !e.isMerged })]
	stack := q.selectStack(maxStackLength).filter(func(id ChangeID) bool { return id < e.id })
	return e.Change, q.addRequirements(stack.union(e.requirements)...), true
}

// selectStack returns the changes that no failure points to, or nothing if the queue is longer than maxLength.
func (q *Queue) selectStack(maxLength int) Set {
	if len(q.entries) > maxLength {
		return nil
	}
	suspects := q.listSuspects()
	return q.selectClosed(func(e *entry) bool { return !suspects.contains(e.id) })
}

// SelectRequired returns the changes that an attempt needs: those of dependencyIDs, and those that modify a file that
// matches filePatterns.
func (q *Queue) SelectRequired(dependencyIDs, filePatterns []string) Set {
	var required Set
	for _, taskID := range dependencyIDs {
		required = append(required, q.idsByTask[taskID])
	}
	for _, pattern := range filePatterns {
		required = append(required, q.idsByFile[pattern]...)
		if pathset.IsLiteral(pattern) && q.fileCountsByDirectory[path.Clean(pattern)] == 0 {
			continue
		}
		for file, changes := range q.idsByFile {
			if pathset.Match([]string{pattern}, file) {
				required = append(required, changes...)
			}
		}
	}
	return q.addRequirements(required...)
}

// SelectStart returns the changes that an attempt starts from: required and, unless the queue is long, every change
// that no failure points to.
func (q *Queue) SelectStart(required Set, declaresFiles bool) Set {
	if declaresFiles {
		return required.union(q.selectStack(maxStackLength))
	}
	return required.union(q.selectStack(maxUndeclaredStackLength))
}
