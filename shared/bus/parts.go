package bus

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/klauspost/compress/s2"
)

// Parts lists the submodules and LFS objects that a base commit needs in addition to its own pack. The list and its objects
// are stored in packsBucket, and shared by the repository's bases. A base that needs none has no list.
type Parts struct {
	// Submodules maps directories to commits, each of which has a pack.
	Submodules map[string]string `json:"submodules,omitempty"`
	// LFSObjects maps the ids of LFS objects to their sizes. MissingLFSObjects has those that the submitter did not have.
	LFSObjects        map[string]int64 `json:"large,omitempty"`
	MissingLFSObjects map[string]int64 `json:"lacking,omitempty"`
}

const (
	partsSuffix = ".parts"
	lfsPrefix   = "lfs-"
	// partsDepth makes gc remove a list before the objects that it names.
	partsDepth = 1 << 20
)

// PutParts stores a base's list. Call it after the listed objects are stored.
func (b *Bus) PutParts(ctx context.Context, repo, base string, p Parts) error {
	data, err := json.Marshal(p)
	if err != nil {
		return err
	}
	return b.putCompressed(ctx, packsBucket, repo+"/"+base+partsSuffix, s2.Encode(nil, data))
}

// GetParts reads a base's list, which is empty if there is none.
func (b *Bus) GetParts(ctx context.Context, repo, base string) (Parts, error) {
	p := Parts{map[string]string{}, map[string]int64{}, map[string]int64{}}
	data, err := b.getDecompressed(ctx, packsBucket, repo+"/"+base+partsSuffix)
	if errors.Is(err, ErrNotFound) {
		return p, nil
	}
	if err != nil {
		return p, err
	}
	return p, json.Unmarshal(data, &p)
}

// linkParts sets Pack.Parts: a base requires its list, and a list requires the objects that it names.
func (b *Bus) linkParts(ctx context.Context, objects []Object) error {
	byName := map[string]*Pack{}
	for _, o := range objects {
		if o.Pack != nil {
			byName[o.Name] = o.Pack
		}
	}
	for _, list := range byName {
		base, isList := strings.CutSuffix(list.Commit, partsSuffix)
		if !isList {
			continue
		}
		parts, err := b.GetParts(ctx, list.Repo, base)
		if err != nil {
			return err
		}
		list.Depth = partsDepth
		list.Parts = slices.Collect(maps.Values(parts.Submodules))
		for id := range parts.LFSObjects {
			list.Parts = append(list.Parts, lfsPrefix+id)
		}
		if pack := byName[list.Repo+"/"+base]; pack != nil {
			pack.Parts = []string{list.Commit}
		}
	}
	return nil
}
