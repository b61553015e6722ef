package store

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/muster/muster/shared/atomicfile"
	"github.com/muster/muster/shared/git"
)

// Each history layer is an object directory of its own below Store.ObjectsDir. A workspace lists its mission's
// layers as alternates. The store's own git commands do not read them, so deep history does not slow those.

const (
	layerPackName  = "pack/pack-layer.pack"
	layerIndexName = "pack/pack-layer.idx"
)

// GetLayerDir returns the object directory of a history layer.
func (s *Store) GetLayerDir(layerID string) string {
	return filepath.Join(s.ObjectsDir(), "history", layerID)
}

// HasLayer reports whether both files of a layer are in the store, at their full size.
func (s *Store) HasLayer(layer git.HistoryLayer) bool {
	hasSize := func(name string, size int64) bool {
		info, err := os.Stat(filepath.Join(s.GetLayerDir(layer.ID), name))
		return err == nil && info.Size() == size
	}
	return hasSize(layerPackName, layer.PackSize) && hasSize(layerIndexName, layer.IndexSize)
}

// AddLayer stores the pack and index that checkout.HistorySource.PackLayer produced. Several processes may add the same
// layer concurrently.
func (s *Store) AddLayer(layer git.HistoryLayer, content io.Reader) error {
	dir := s.GetLayerDir(layer.ID)
	if err := writeLayerFile(filepath.Join(dir, layerPackName), io.LimitReader(content, layer.PackSize)); err != nil {
		return err
	}
	// Reading to EOF lets content report a failed checksum before the layer counts as present.
	if err := writeLayerFile(filepath.Join(dir, layerIndexName), content); err != nil {
		return err
	}
	if !s.HasLayer(layer) {
		return fmt.Errorf("history layer %s does not have the expected size of %d bytes", layer.ID, layer.PackSize+layer.IndexSize)
	}
	return nil
}

func writeLayerFile(path string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, func(file *os.File) error {
		_, err := io.Copy(file, content)
		return err
	})
}

// verifyLayers checks the trailing checksum of every layer's pack and index. Unlike git fsck, it is fast, and accepts
// the malformed commits in the history of old projects.
func (s *Store) verifyLayers() error {
	var err error
	for _, name := range []string{layerPackName, layerIndexName} {
		paths, _ := fs.Glob(os.DirFS(s.GetLayerDir("")), "*/"+name) // the pattern is valid
		for _, path := range paths {
			err = errors.Join(err, verifyTrailer(s.GetLayerDir(path)))
		}
	}
	return err
}

// verifyTrailer checks that the file at path ends with the SHA-1 or the SHA-256 of the bytes before that.
func verifyTrailer(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	for _, digest := range []hash.Hash{sha1.New(), sha256.New()} {
		contentSize := max(0, info.Size()-int64(digest.Size()))
		if _, err := io.Copy(digest, io.NewSectionReader(file, 0, contentSize)); err != nil {
			return err
		}
		trailer, err := io.ReadAll(io.NewSectionReader(file, contentSize, int64(digest.Size())))
		if err != nil || bytes.Equal(trailer, digest.Sum(nil)) {
			return err
		}
	}
	return fmt.Errorf("the history file %s does not match its checksum", path)
}
