package checkout

import (
	"context"
	"strconv"
	"strings"

	"github.com/muster/muster/shared/git"
)

// Dependencies lists the submodules and LFS files of a commit, including those of nested submodules.
type Dependencies struct {
	Submodules []SubmoduleDependency
	LFSFiles   []LFSDependency
}

// SubmoduleDependency is a submodule at a commit.
type SubmoduleDependency struct {
	Path, Commit string
	// Source is a local clone that contains Commit, or nil if there is none.
	Source *Checkout
}

// LFSDependency is a file that Git LFS tracks.
type LFSDependency struct {
	Path string
	git.LFSPointer
	// Source is the local directory that contains the object, or empty if there is none.
	Source git.LFSDirectory
}

// FindDependencies returns the submodules and LFS files of commit. It does not fetch them.
func (c *Checkout) FindDependencies(ctx context.Context, commit string) (*Dependencies, error) {
	if cached, ok := c.dependencyCache.Load(commit); ok {
		return cached.(*Dependencies), nil
	}
	dependencies := &Dependencies{}
	if err := c.collectDependencies(ctx, dependencies, "", commit); err != nil {
		return nil, c.annotatePartialCloneError(ctx, err)
	}
	c.dependencyCache.Store(commit, dependencies)
	return dependencies, nil
}

func (c *Checkout) collectDependencies(ctx context.Context, dependencies *Dependencies, prefix, commit string) error {
	lines, err := c.runner.ReadList(ctx, "ls-tree", "-r", "-z", "--full-tree", commit)
	if err != nil {
		return err
	}
	var files, submodules []git.Delta
	var attributes []string
	for _, line := range lines {
		head, name, _ := strings.Cut(line, "\t")
		mode, _ := strconv.ParseUint(head[:6], 8, 32)
		switch d := (git.Delta{Path: name, New: git.Entry{Mode: git.Mode(mode), ID: head[strings.LastIndexByte(head, ' ')+1:]}}); {
		case d.New.Mode == git.ModeSubmodule:
			submodules = append(submodules, d)
		case git.IsAttributesFile(name):
			attributes = append(attributes, d.New.ID)
		case d.New.Mode.IsFile():
			files = append(files, d)
		}
	}
	if len(attributes) > 0 {
		text, err := c.runner.RunWithInput(ctx, strings.Join(attributes, "\n")+"\n", "cat-file", "--batch")
		if err == nil && git.HasLFSFilter([]byte(text)) {
			err = c.collectLFSFiles(ctx, dependencies, prefix, commit, files)
		}
		if err != nil {
			return err
		}
	}
	return c.collectSubmodules(ctx, dependencies, prefix, commit, submodules)
}
