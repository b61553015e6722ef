package worktree

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/muster/muster/shared/git"
)

// index is the sorted entries of a version 2 index file. See gitformat-index(5).
type index []indexEntry

type indexEntry struct {
	path string
	// record is the encoded entry with its padding, and id is a slice of it.
	record, id []byte
}

const (
	indexSignature = "DIRC\x00\x00\x00\x02"
	// An entry starts with ten 32-bit stat fields, followed by the object ID and the flags.
	statSize   = 40
	flagsSize  = 2
	modeOffset = 24
	sizeOffset = 36
)

var errIndexFormat = errors.New("the index file is truncated or its version is not 2")

// parseIndex drops the extensions, which are only caches.
func parseIndex(data []byte, idSize int) (index, error) {
	rest, ok := bytes.CutPrefix(data, []byte(indexSignature))
	if !ok || len(rest) < 4 {
		return nil, errIndexFormat
	}
	count := binary.BigEndian.Uint32(rest)
	pathOffset := statSize + idSize + flagsSize
	entries := make(index, 0, min(int(count), len(rest)/pathOffset))
	for rest = rest[4:]; count > 0; count-- {
		length := bytes.IndexByte(rest[min(pathOffset, len(rest)):], 0)
		size := padEntrySize(pathOffset + length)
		if length < 0 || size > len(rest) {
			return nil, errIndexFormat
		}
		entries = append(entries, indexEntry{string(rest[pathOffset : pathOffset+length]), rest[:size], rest[statSize:][:idSize]})
		rest = rest[size:]
	}
	return entries, nil
}

// padEntrySize rounds size up to a multiple of 8, with at least one byte of padding.
func padEntrySize(size int) int { return (size + 8) &^ 7 }

func (x index) findEntry(path string) *indexEntry {
	if i, found := slices.BinarySearchFunc(x, path, func(e indexEntry, path string) int { return strings.Compare(e.path, path) }); found {
		return &x[i]
	}
	return nil
}

func (e *indexEntry) mode() git.Mode { return git.Mode(binary.BigEndian.Uint32(e.record[modeOffset:])) }
func (e *indexEntry) entry() git.Entry {
	return git.Entry{Mode: e.mode(), ID: hex.EncodeToString(e.id)}
}

// fileSize returns the recorded size, truncated to 32 bits, or zero if it is unknown.
func (e *indexEntry) fileSize() int64 { return int64(binary.BigEndian.Uint32(e.record[sizeOffset:])) }

// matchesStat reports whether stat equals the recorded stat data.
func (e *indexEntry) matchesStat(stat *unix.Stat_t) bool {
	return encodeStat(stat, e.mode()) == [statSize]byte(e.record)
}

func encodeStat(stat *unix.Stat_t, mode git.Mode) (record [statSize]byte) {
	for i, n := range [...]int64{
		stat.Ctim.Sec, stat.Ctim.Nsec, stat.Mtim.Sec, stat.Mtim.Nsec,
		int64(stat.Dev), int64(stat.Ino), int64(mode), int64(stat.Uid), int64(stat.Gid), stat.Size,
	} {
		binary.BigEndian.PutUint32(record[4*i:], uint32(n))
	}
	return record
}

// updateEntry sets the mode, object ID and stat data of the existing entry at path.
func (x index) updateEntry(path string, entry git.Entry, stat *unix.Stat_t) error {
	e := x.findEntry(path)
	if e == nil {
		return fmt.Errorf("%s is not in the index", path)
	}
	encoded := encodeStat(stat, entry.Mode)
	copy(e.record, encoded[:])
	_, err := hex.Decode(e.id, []byte(entry.ID))
	return err
}

func (x index) encode(format git.ObjectFormat) []byte {
	data := make([]byte, 0, 128*len(x))
	data = append(data, indexSignature...)
	data = binary.BigEndian.AppendUint32(data, uint32(len(x)))
	for _, e := range x {
		data = append(data, e.record...)
	}
	h := format.NewHash()
	h.Write(data)
	return h.Sum(data)
}

// indexLayout lists an index's directories, with parents before children, its submodules and its .gitattributes files.
type indexLayout struct {
	directories            []string
	submodules, attributes []git.Delta
}

func (x index) computeLayout() indexLayout {
	var l indexLayout
	last := ""
	for _, e := range x {
		for i, c := range []byte(e.path) {
			if c == '/' && !strings.HasPrefix(last, e.path[:i+1]) {
				l.directories = append(l.directories, e.path[:i])
			}
		}
		last = e.path
		if e.mode() == git.ModeSubmodule {
			l.submodules = append(l.submodules, git.Delta{Path: e.path, New: e.entry()})
		} else if git.IsAttributesFile(e.path) {
			l.attributes = append(l.attributes, git.Delta{Path: e.path, New: e.entry()})
		}
	}
	return l
}
