package checkout

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/shared/git"
)

// PackLayer packs the objects that are missing from s.Layers, passes the new layer to upload, and appends it to
// s.Layers. It does nothing if no object is missing.
func (s *HistorySource) PackLayer(ctx context.Context, upload func(git.HistoryLayer, io.ReadSeeker) error) error {
	packedTips := map[string]bool{}
	var revisions, idParts []string
	for _, layer := range s.Layers {
		idParts = append(idParts, layer.ID)
		for _, tip := range layer.Tips {
			packedTips[tip] = true
			revisions = append(revisions, "^"+tip)
		}
	}
	newTips := slices.DeleteFunc(slices.Clone(s.tips), func(tip string) bool { return packedTips[tip] })
	if len(newTips) == 0 {
		return nil
	}
	dir, err := os.MkdirTemp("", "muster-history-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	checksum, err := s.packRevisions(ctx, dir, slices.Concat(newTips, revisions))
	if err != nil || checksum == "" {
		return err
	}
	layer := git.HistoryLayer{ID: git.ComputeDigest(strings.Join(append(idParts, checksum), " ")), Tips: newTips}
	content, err := appendIndexToPack(&layer, filepath.Join(dir, "pack-"+checksum))
	if err != nil {
		return err
	}
	defer content.Close()
	// The open file remains readable after the unlink, so a process that is killed during the upload leaves no file.
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if err := upload(layer, content); err != nil {
		return err
	}
	s.Layers = append(s.Layers, layer)
	return nil
}

// packRevisions writes pack-CHECKSUM.pack and .idx to dir, and returns the checksum, or "" if there are no objects.
//
// Git runs in a temporary repository that has the checkout's objects as an alternate. It therefore writes nothing to
// the checkout, and a partial clone fetches nothing.
func (s *HistorySource) packRevisions(ctx context.Context, dir string, revisions []string) (string, error) {
	if err := git.InitBareRepository(dir, git.DetectObjectFormat(s.Base)); err != nil {
		return "", err
	}
	scratch := git.NewIsolatedRunner(dir, "GIT_DIR="+dir)
	if err := errors.Join(git.WriteAlternates(dir, []string{s.objectsDir}), git.WriteShallow(dir, s.Shallow)); err != nil {
		return "", err
	}
	objectsReader, objectsWriter := io.Pipe()
	var group errgroup.Group
	group.Go(func() error {
		defer objectsWriter.Close()
		// The tips of an earlier layer may be missing: they can come from another clone.
		return scratch.RunStreaming(ctx, strings.NewReader(git.JoinLines(revisions)), objectsWriter,
			"rev-list", "--objects", "--missing=allow-any", "--ignore-missing", "--stdin")
	})
	// With --window=0, git copies the existing deltas and searches for no new ones.
	var checksum strings.Builder
	packErr := scratch.RunStreaming(ctx, objectsReader, &checksum, "-c", "core.fsync=none",
		"pack-objects", "--quiet", "--non-empty", "--delta-base-offset", "--window=0", "--compression=1", filepath.Join(dir, "pack"))
	_ = objectsReader.Close()
	listErr := group.Wait()
	if packErr == nil && git.GetExitCode(listErr) > 0 {
		return "", fmt.Errorf("%w; see what git fsck reports", listErr)
	}
	return strings.TrimSpace(checksum.String()), errors.Join(packErr, listErr)
}

// appendIndexToPack appends stem.idx to stem.pack, records both sizes in layer, and returns the open file.
func appendIndexToPack(layer *git.HistoryLayer, stem string) (*os.File, error) {
	index, err := os.Open(stem + ".idx")
	if err != nil {
		return nil, err
	}
	defer index.Close()
	if err := os.Chmod(stem+".pack", 0o600); err != nil {
		return nil, err
	}
	pack, err := os.OpenFile(stem+".pack", os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	layer.PackSize, err = pack.Seek(0, io.SeekEnd)
	if err == nil {
		layer.IndexSize, err = io.Copy(pack, index)
	}
	if err != nil {
		return nil, errors.Join(err, pack.Close())
	}
	return pack, nil
}
