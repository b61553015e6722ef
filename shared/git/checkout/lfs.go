package checkout

import (
	"context"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/muster/muster/shared/git"
)

func (c *Checkout) collectLFSFiles(ctx context.Context, dependencies *Dependencies, prefix, commit string, files []git.Delta) error {
	// Packing makes a partial clone fetch all missing blobs in one request, instead of one request for each.
	if c.isPartial(ctx) {
		if err := c.PackBase(ctx, io.Discard, commit, ""); err != nil {
			return err
		}
	}
	ids := make([]string, len(files))
	for i, f := range files {
		ids[i] = f.New.ID
	}
	pointers, err := c.findLFSPointers(ctx, ids)
	lfsDirectory := c.FindLFSDirectory(ctx)
	for _, f := range files {
		if p, ok := pointers[f.New.ID]; ok {
			dependency := LFSDependency{Path: path.Join(prefix, f.Path), LFSPointer: p}
			if lfsDirectory.Has(p) {
				dependency.Source = lfsDirectory
			}
			dependencies.LFSFiles = append(dependencies.LFSFiles, dependency)
		}
	}
	return err
}

// findLFSPointers returns the objects among ids that are LFS pointers, by object ID.
func (c *Checkout) findLFSPointers(ctx context.Context, ids []string) (map[string]git.LFSPointer, error) {
	pointers := map[string]git.LFSPointer{}
	if len(ids) == 0 {
		return pointers, nil
	}
	sizes, err := c.runner.RunWithInput(ctx, strings.Join(ids, "\n")+"\n", "cat-file", "--buffer", "--batch-check=%(objecttype) %(objectsize) %(objectname)")
	if err != nil {
		return nil, err
	}
	var candidateIDs strings.Builder
	for line := range strings.Lines(sizes) {
		if fields := strings.Fields(line); len(fields) == 3 && fields[0] == "blob" {
			if size, _ := strconv.ParseInt(fields[1], 10, 64); git.IsPointerSize(size) {
				candidateIDs.WriteString(fields[2] + "\n")
			}
		}
	}
	rest, err := c.runner.RunWithInput(ctx, candidateIDs.String(), "cat-file", "--buffer", "--batch=%(objectname) %(objectsize)")
	for err == nil && rest != "" {
		head, after, _ := strings.Cut(rest, "\n")
		id, sizeText, _ := strings.Cut(head, " ")
		size, sizeErr := strconv.Atoi(sizeText)
		if sizeErr != nil || size >= len(after) {
			return nil, fmt.Errorf("git object %s cannot be read", id)
		}
		if p, ok := git.ParsePointer([]byte(after[:size])); ok {
			pointers[id] = p
		}
		rest = after[size+1:]
	}
	return pointers, err
}

// ListLFSPointersInRange returns the LFS pointers that the commits in from..to add, by object ID.
func (c *Checkout) ListLFSPointersInRange(ctx context.Context, from, to string) (map[string]git.LFSPointer, error) {
	ids, err := c.runner.ReadOutput(ctx, "rev-list", "--objects", "--no-object-names", to, "^"+from, "--")
	if err != nil {
		return nil, err
	}
	return c.findLFSPointers(ctx, strings.Fields(ids))
}

// FindLFSDirectory returns the directory in which git-lfs stores this repository's objects.
func (c *Checkout) FindLFSDirectory(ctx context.Context) git.LFSDirectory {
	storage, _ := c.runner.ReadOutput(ctx, "config", "--default=lfs", "--get", "lfs.storage") // with a default, it cannot fail
	if !filepath.IsAbs(storage) {
		storage = filepath.Join(c.commonDir, storage)
	}
	return git.LFSDirectory(storage)
}
