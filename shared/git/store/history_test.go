package store

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/git/checkout"
	"github.com/muster/muster/shared/git/gittest"
)

func TestCheckDetectsCorruptHistory(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		origin, _ := newStore(t, format)
		dir := filepath.Dir(origin.dir)
		base := gittest.RunShell(t, dir, "git -c user.name=T -c user.email=t@example.com commit -qm next --allow-empty && git rev-parse HEAD")
		repo, err := checkout.Find(t.Context(), dir)
		gittest.RequireNoError(t, err)
		source, err := repo.ReadHistory(t.Context(), base)
		gittest.RequireNoError(t, err)
		objects, err := Open(t.TempDir(), base)
		gittest.RequireNoError(t, err)
		gittest.RequireNoError(t, source.PackLayer(t.Context(), func(layer git.HistoryLayer, content io.ReadSeeker) error {
			return objects.AddLayer(layer, io.NewSectionReader(content.(io.ReaderAt), 0, layer.PackSize+layer.IndexSize))
		}))
		gittest.RequireNoError(t, Check(t.Context(), objects.dir))

		layer := source.Layers[0]
		gittest.RequireNoError(t, os.WriteFile(filepath.Join(objects.GetLayerDir(layer.ID), layerPackName), make([]byte, layer.PackSize), 0o600))
		if Check(t.Context(), objects.dir) == nil {
			t.Errorf("%s: a zeroed history pack passed the check", format)
		}
	}
}
