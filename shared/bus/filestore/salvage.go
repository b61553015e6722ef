package filestore

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
)

// Salvage quarantines and rewrites every corrupt file. No server may have the store open.
func (s Store) Salvage(options Options) error {
	corruptions, err := s.Verify(options)
	if err != nil {
		return err
	}
	for _, corruption := range corruptions {
		if err := s.salvageFile(corruption); err != nil {
			return fmt.Errorf("%s; it could not be salvaged: %w", corruption, err)
		}
	}
	return nil
}

// SalvageBlock is Salvage for the block at path, while a running server holds that block's lock.
// It ignores a block of a stream that is not in s.Streams.
func (s Store) SalvageBlock(path string) error {
	stream := filepath.Base(filepath.Dir(filepath.Dir(path)))
	index, isBlock := parseBlockName(filepath.Base(path))
	if !isBlock || s.findStream(stream) == nil {
		return nil
	}
	corruption, err := s.verifyBlock(stream, index)
	if corruption == nil {
		return err
	}
	return s.salvageFile(*corruption)
}

func (s Store) salvageFile(c Corruption) error {
	originals := map[string][]byte{}
	for _, file := range []string{c.File, metadataFile, checksumFile, indexFile} {
		content, err := os.ReadFile(s.streamPath(c.Stream, file))
		if ignoreNotExist(err) != nil {
			return err
		}
		if err == nil {
			originals[filepath.Base(file)] = content
		}
	}
	switch stream := s.findStream(c.Stream); {
	case stream.Cache:
		slog.Debug("the unreadable part of a cache is discarded", "detail", c.String())
	case stream.Transient:
		slog.Warn("transient data was damaged, and its unreadable part is discarded", "detail", c.String())
	default:
		if _, err := Quarantine(s.StateDirectory, Report{Detail: c.String(), Acknowledged: c.TornWrite}, originals); err != nil {
			return err
		}
	}
	if c.File == metadataFile {
		return s.rewriteMetadata(c.Stream)
	}
	// Without its index, the server rebuilds the stream's state from the blocks.
	if err := os.Remove(s.streamPath(c.Stream, indexFile)); ignoreNotExist(err) != nil {
		return err
	}
	return overwriteFile(s.streamPath(c.Stream, c.File), removeRanges(originals[filepath.Base(c.File)], c.Invalid))
}

// findStream returns nil for an unknown name.
func (s Store) findStream(name string) *Stream {
	index := slices.IndexFunc(s.Streams, func(stream Stream) bool { return stream.Name == name })
	if index < 0 {
		return nil
	}
	return &s.Streams[index]
}

func (s Store) rewriteMetadata(name string) error {
	config := s.findStream(name).Config
	return errors.Join(
		overwriteFile(s.streamPath(name, metadataFile), config),
		overwriteFile(s.streamPath(name, checksumFile), []byte(sumMetadata(name, config))),
	)
}

// overwriteFile keeps the inode, which a running server may have open, and returns once content is on disk.
func overwriteFile(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err == nil {
		err = file.Truncate(int64(len(content)))
	}
	return errors.Join(err, file.Sync(), file.Close())
}
