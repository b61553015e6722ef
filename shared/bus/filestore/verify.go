// Package filestore verifies and salvages the files of the embedded JetStream server.
//
// The server repairs a block by truncating it at the first invalid record, which also destroys every
// intact record after it, and it ignores a stream whose metadata is invalid. So the files are verified
// before it opens them. A corrupt file is copied to the quarantine directory with a report, and is
// then rewritten with only its valid records.
package filestore

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	streamsDirectory = "jetstream/$G/streams"
	metadataFile     = "meta.inf"
	checksumFile     = "meta.sum"
	indexFile        = "msgs/index.db"
)

// Stream describes a file-backed stream.
type Stream struct {
	Name string
	// Config is its configuration as JSON, which replaces corrupt metadata.
	Config []byte
	// Large limits verification to the blocks that Options.ModifiedSince selects.
	Large bool
	// Transient means that the stream has no data that must last, so that it is salvaged without a copy.
	Transient bool
	// Cache marks a stream whose data can be derived again. It is salvaged without a copy or a warning.
	Cache bool
}

// Store is the JetStream storage in a state directory.
type Store struct {
	StateDirectory string
	Streams        []Stream
}

// Options say how much to verify, and how the server last stopped.
type Options struct {
	// ModifiedSince skips the older blocks of large streams. The zero time skips none.
	ModifiedSince time.Time
	// Crashed means that an incomplete last record is an interrupted write, which was never acknowledged.
	Crashed bool
}

// Corruption describes one corrupt file.
type Corruption struct {
	Stream string `json:"stream"`
	// File is relative to the stream's directory.
	File string `json:"file"`
	// Size is that of a block, and Invalid its unreadable parts. Both are empty for metadata.
	Size    int     `json:"size,omitempty"`
	Invalid []Range `json:"invalid,omitempty"`
	// TornWrite means that only an interrupted last write is invalid.
	TornWrite bool `json:"torn_write,omitempty"`
}

func (c Corruption) String() string {
	if c.File == metadataFile {
		return fmt.Sprintf("the metadata of the stream %s was damaged, and no record was lost with it", c.Stream)
	}
	invalidBytes := 0
	for _, r := range c.Invalid {
		invalidBytes += r.End - r.Start
	}
	return fmt.Sprintf("the file %s of the stream %s was damaged: %d of its %d bytes are unreadable, the first at offset %d",
		c.File, c.Stream, invalidBytes, c.Size, c.Invalid[0].Start)
}

func (s Store) streamPath(stream, file string) string {
	return filepath.Join(s.StateDirectory, streamsDirectory, stream, file)
}

// Verify returns the corrupt files, and changes nothing.
func (s Store) Verify(options Options) ([]Corruption, error) {
	var found []Corruption
	for _, stream := range s.Streams {
		corruptions, err := s.verifyStream(stream, options)
		if err != nil {
			return nil, fmt.Errorf("verify the stream %s: %w", stream.Name, err)
		}
		found = append(found, corruptions...)
	}
	return found, nil
}

func (s Store) verifyStream(stream Stream, options Options) ([]Corruption, error) {
	blocks, err := s.listBlocks(stream.Name)
	if err != nil {
		return nil, err
	}
	var found []Corruption
	hasRecords := false
	for i, block := range blocks {
		hasRecords = hasRecords || block.size > 0
		if stream.Large && block.modified.Before(options.ModifiedSince) {
			continue
		}
		corruption, err := s.verifyBlock(stream.Name, block.index)
		if err != nil {
			return nil, err
		}
		if corruption == nil {
			continue
		}
		onlyTail := len(corruption.Invalid) == 1 && corruption.Invalid[0].End == corruption.Size
		corruption.TornWrite = options.Crashed && onlyTail && i == len(blocks)-1
		found = append(found, *corruption)
	}
	// A stream without records and metadata is one whose creation was interrupted.
	if hasRecords && !s.hasValidMetadata(stream.Name) {
		found = append(found, Corruption{Stream: stream.Name, File: metadataFile})
	}
	return found, nil
}

type blockInfo struct {
	index    int
	size     int64
	modified time.Time
}

func parseBlockName(name string) (index int, isBlock bool) {
	digits, hasSuffix := strings.CutSuffix(name, ".blk")
	index, err := strconv.Atoi(digits)
	return index, hasSuffix && err == nil
}

// listBlocks returns a stream's blocks in ascending order.
func (s Store) listBlocks(stream string) ([]blockInfo, error) {
	entries, err := os.ReadDir(s.streamPath(stream, "msgs"))
	if err != nil {
		return nil, ignoreNotExist(err)
	}
	var blocks []blockInfo
	for _, entry := range entries {
		index, isBlock := parseBlockName(entry.Name())
		if !isBlock {
			continue
		}
		info, err := entry.Info()
		if ignoreNotExist(err) != nil {
			return nil, err
		}
		if err == nil {
			blocks = append(blocks, blockInfo{index, info.Size(), info.ModTime()})
		}
	}
	slices.SortFunc(blocks, func(a, b blockInfo) int { return a.index - b.index })
	return blocks, nil
}

// verifyBlock returns nil for a block that is valid, or that a running server has removed.
func (s Store) verifyBlock(stream string, index int) (*Corruption, error) {
	file := fmt.Sprintf("msgs/%d.blk", index)
	checksum := newChecksum(fmt.Sprintf("%s-%d", stream, index))
	if isValidBlockFile(s.streamPath(stream, file), checksum) {
		return nil, nil
	}
	block, err := os.ReadFile(s.streamPath(stream, file))
	if err != nil {
		return nil, ignoreNotExist(err)
	}
	invalid := findInvalidRanges(block, checksum)
	if len(invalid) == 0 {
		return nil, nil
	}
	return &Corruption{Stream: stream, File: file, Size: len(block), Invalid: invalid}, nil
}

func (s Store) hasValidMetadata(stream string) bool {
	metadata, metadataErr := os.ReadFile(s.streamPath(stream, metadataFile))
	stored, checksumErr := os.ReadFile(s.streamPath(stream, checksumFile))
	return metadataErr == nil && checksumErr == nil && string(stored) == sumMetadata(stream, metadata)
}

func sumMetadata(stream string, metadata []byte) string {
	checksum := newChecksum(stream)
	checksum.Write(metadata)
	return hex.EncodeToString(checksum.Sum(nil))
}

func ignoreNotExist(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
