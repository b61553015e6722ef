package mirror

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/git/checkout"
)

// MissionBase is a mission's base commit in one repository.
type MissionBase struct{ Mission, Commit string }

// Upload stores a base commit of the user's repository, with its history, submodules and LFS objects. It omits
// what is stored for the first usable one of the earlier bases, which are ordered newest first.
func Upload(ctx context.Context, b *bus.Bus, userCheckout *checkout.Checkout, base MissionBase, earlier []MissionBase) error {
	var earlierCommits []string
	for _, other := range earlier {
		earlierCommits = append(earlierCommits, other.Commit)
	}
	earlierCommits = slices.Compact(earlierCommits)
	u := uploader{b, userCheckout.ID, earlierCommits[:min(len(earlierCommits), 5)]}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		if err := u.uploadBase(ctx, userCheckout, base.Commit); err != nil {
			return fmt.Errorf("upload the base commit: %w", err)
		}
		return nil
	})
	group.Go(func() error {
		if err := u.uploadHistory(ctx, userCheckout, base, earlier); err != nil {
			return fmt.Errorf("upload the history of the base commit: %w", err)
		}
		return nil
	})
	return group.Wait()
}

func (u uploader) uploadBase(ctx context.Context, userCheckout *checkout.Checkout, base string) error {
	parts, err := userCheckout.FindDependencies(ctx, base)
	if err == nil && len(parts.Submodules)+len(parts.LFSFiles) > 0 {
		err = u.uploadParts(ctx, base, parts)
	}
	if err != nil {
		return err
	}
	return u.uploadPack(ctx, userCheckout, base, u.earlierCommits)
}

type uploader struct {
	bus            *bus.Bus
	repo           string
	earlierCommits []string
}

func (u uploader) uploadPack(ctx context.Context, from *checkout.Checkout, commit string, earlier []string) error {
	if _, err := u.bus.FindPack(ctx, u.repo, commit); !errors.Is(err, bus.ErrNotFound) {
		return err
	}
	pack := bus.Pack{Repo: u.repo, Commit: commit}
	for _, other := range earlier {
		known, err := u.bus.FindPack(ctx, u.repo, other)
		if local, _ := from.ResolveCommit(ctx, other); err == nil && local != "" {
			if known.Depth < maxPackChainLength {
				pack.After = other
				pack.Depth = known.Depth + 1
			}
			break
		}
	}
	return spoolToTempFile(func(w io.Writer) error { return from.PackBase(ctx, w, commit, pack.After) },
		func(content *io.SectionReader) error { return u.bus.PutPack(ctx, pack, content) })
}

// uploadParts only adds to the base's manifest, since a running mission may use parts that this checkout lacks.
func (u uploader) uploadParts(ctx context.Context, base string, parts *checkout.Dependencies) error {
	manifest, err := u.bus.GetParts(ctx, u.repo, base)
	if err != nil {
		return err
	}
	countEntries := func() [3]int {
		return [3]int{len(manifest.Submodules), len(manifest.LFSObjects), len(manifest.MissingLFSObjects)}
	}
	before := countEntries()
	if err := u.uploadSubmodules(ctx, parts.Submodules, manifest); err != nil {
		return err
	}
	if err := u.uploadLFSFiles(ctx, parts.LFSFiles, manifest); err != nil || countEntries() == before {
		return err
	}
	return u.bus.PutParts(ctx, u.repo, base, manifest)
}

func (u uploader) uploadSubmodules(ctx context.Context, submodules []checkout.SubmoduleDependency, manifest bus.Parts) error {
	earlier := map[string][]string{}
	for _, base := range u.earlierCommits {
		parts, err := u.bus.GetParts(ctx, u.repo, base)
		if err != nil {
			return err
		}
		for submodulePath, commit := range parts.Submodules {
			earlier[submodulePath] = append(earlier[submodulePath], commit)
		}
	}
	for _, s := range submodules {
		if s.Source == nil {
			continue
		}
		if err := u.uploadPack(ctx, s.Source, s.Commit, earlier[s.Path]); err != nil {
			return fmt.Errorf("the submodule %s: %w", s.Path, err)
		}
		manifest.Submodules[s.Path] = s.Commit
	}
	return nil
}

func (u uploader) uploadLFSFiles(ctx context.Context, files []checkout.LFSDependency, manifest bus.Parts) error {
	sources := map[git.LFSPointer]checkout.LFSDependency{}
	for _, f := range files {
		if f.Source == "" {
			manifest.MissingLFSObjects[f.OID] = f.Size
		} else {
			sources[f.LFSPointer] = f
			manifest.LFSObjects[f.OID] = f.Size
		}
	}
	maps.DeleteFunc(manifest.MissingLFSObjects, func(id string, _ int64) bool { return manifest.LFSObjects[id] != 0 })
	return forEachPointer(ctx, slices.Collect(maps.Keys(sources)), func(ctx context.Context, pointer git.LFSPointer) error {
		if err := uploadLFSObject(ctx, u.bus.RepoLFSStore(u.repo), sources[pointer].Source, pointer); err != nil {
			return fmt.Errorf("%s: %w; see what git lfs fsck says", sources[pointer].Path, err)
		}
		return nil
	})
}
