package mirror

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/muster/muster/shared/bus"
	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/git/checkout"
	"github.com/muster/muster/shared/job"
)

// A mission's git.History is stored among its repository's packs, as gzipped JSON, before the mission is created.
// Missions share layers, so history is sent once. Pack.After links the History to its last layer, and each layer
// to the one before it, which is how gc and doctor find what a mission needs.

const (
	historyPrefix = "history-"
	layerPrefix   = "layer-"

	// maxHistoryLayers bounds a workspace's alternates. At the limit, all layers but the first are packed again as one.
	maxHistoryLayers = 16
	// maxHistoryCandidates bounds the earlier missions that are searched for layers to reuse.
	maxHistoryCandidates = 10
)

// GetHistoryName returns the name under which the base's git.History is stored among the repository's packs.
func (b MissionBase) GetHistoryName() string { return historyPrefix + b.Mission + "-" + b.Commit }

func getLayerName(layer git.HistoryLayer) string { return layerPrefix + layer.ID }

// IsHistory reports whether a stored pack is a git.History or one of its layers.
func IsHistory(pack *bus.Pack) bool {
	return strings.HasPrefix(pack.Commit, historyPrefix) || strings.HasPrefix(pack.Commit, layerPrefix)
}

// describeHistoryObject returns the descriptor of a stored object that depends on layers.
func (u uploader) describeHistoryObject(name string, layers []git.HistoryLayer) bus.Pack {
	pack := bus.Pack{Repo: u.repo, Commit: name, Depth: len(layers)}
	if len(layers) > 0 {
		pack.After = getLayerName(layers[len(layers)-1])
	}
	return pack
}

func (u uploader) uploadHistory(ctx context.Context, userCheckout *checkout.Checkout, base MissionBase, earlier []MissionBase) error {
	source, err := userCheckout.ReadHistory(ctx, base.Commit)
	if err != nil {
		return err
	}
	source.Layers, err = u.findReusableLayers(ctx, &source.History, earlier)
	if err != nil {
		return err
	}
	err = source.PackLayer(ctx, func(layer git.HistoryLayer, content io.ReadSeeker) error {
		if _, err := u.bus.FindPack(ctx, u.repo, getLayerName(layer)); !errors.Is(err, bus.ErrNotFound) {
			return err
		}
		return u.bus.PutPack(ctx, u.describeHistoryObject(getLayerName(layer), source.Layers), content)
	})
	if err != nil {
		return err
	}
	var encoded bytes.Buffer
	compressor, _ := gzip.NewWriterLevel(&encoded, gzip.BestSpeed) // the level is valid
	if err := errors.Join(json.NewEncoder(compressor).Encode(source.History), compressor.Close()); err != nil {
		return err
	}
	return u.bus.PutPack(ctx, u.describeHistoryObject(base.GetHistoryName(), source.Layers), bytes.NewReader(encoded.Bytes()))
}

// findReusableLayers returns the layers of the first of the earlier missions that history can build on.
func (u uploader) findReusableLayers(ctx context.Context, history *git.History, earlier []MissionBase) ([]git.HistoryLayer, error) {
	for _, base := range earlier[:min(len(earlier), maxHistoryCandidates)] {
		candidate, err := readHistory(ctx, u.bus, u.repo, base)
		if errors.Is(err, bus.ErrUnavailable) || ctx.Err() != nil {
			return nil, errors.Join(err, context.Cause(ctx))
		}
		// A history that is absent or damaged only costs a larger upload.
		if err != nil || !history.CanReuseLayersOf(candidate) {
			continue
		}
		layers := candidate.Layers
		if len(layers) >= maxHistoryLayers {
			layers = layers[:1]
		}
		if len(layers) > 0 && u.hasLayers(ctx, layers) {
			return layers, nil
		}
	}
	return nil, nil
}

func (u uploader) hasLayers(ctx context.Context, layers []git.HistoryLayer) bool {
	for _, layer := range layers {
		if _, err := u.bus.FindPack(ctx, u.repo, getLayerName(layer)); err != nil {
			return false
		}
	}
	return true
}

// readHistory returns bus.ErrNotFound for a mission that was stored without history.
func readHistory(ctx context.Context, packs packStore, repo string, base MissionBase) (*git.History, error) {
	var history git.History
	err := packs.ReadPack(ctx, bus.Pack{Repo: repo, Commit: base.GetHistoryName()}, func(_ context.Context, content io.Reader) error {
		decompressor, err := gzip.NewReader(content)
		if err != nil {
			return err
		}
		encoded, err := io.ReadAll(decompressor)
		if err != nil {
			return err
		}
		return json.Unmarshal(encoded, &history)
	})
	return &history, err
}

// fetchHistory returns once all of a mission's history is in the mirror, so that no job sees only a part of it.
// It checks the layers for every job, since a repair may have emptied the mirror.
func (s *Set) fetchHistory(ctx context.Context, exchange *missionExchange, repo, mission, base string) error {
	if exchange.history.Load() == nil {
		history, err := readHistory(ctx, s.packs, repo, MissionBase{mission, base})
		if errors.Is(err, bus.ErrNotFound) && !errors.Is(err, bus.ErrDamaged) {
			history = &git.History{} // the mission was stored without history
		} else if err != nil {
			return fmt.Errorf("fetch the refs of mission %s: %w", mission, err)
		}
		exchange.history.CompareAndSwap(nil, history)
	}
	for _, layer := range exchange.history.Load().Layers {
		if err := s.fetchLayer(ctx, exchange.mirror, repo, layer); err != nil {
			return fmt.Errorf("fetch the history of the base commit %s: layer %s: %w", base, layer.ID, err)
		}
	}
	return nil
}

func (s *Set) fetchLayer(ctx context.Context, m *mirror, repo string, layer git.HistoryLayer) error {
	if !job.IsValidID(layer.ID) {
		return errors.New("the id is not a valid directory name")
	}
	if m.HasLayer(layer) {
		return nil
	}
	m.historyMu.Lock()
	defer m.historyMu.Unlock()
	if m.HasLayer(layer) {
		return nil
	}
	return s.packs.ReadPack(ctx, bus.Pack{Repo: repo, Commit: getLayerName(layer)}, func(_ context.Context, content io.Reader) error {
		return m.AddLayer(layer, content)
	})
}

// GetHistory implements git.Exchange.
func (exchange *missionExchange) GetHistory(base string) *git.History {
	history := exchange.history.Load()
	if history == nil || history.Base != base {
		return nil
	}
	return history
}
