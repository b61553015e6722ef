package filestore

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"io"
	"os"

	"github.com/minio/highwayhash"
)

// A block is a sequence of records, little-endian:
//
//	length(4) sequence(8) timestamp(8) subjectLength(2) subject [headerLength(4) headers] payload checksum(8)
//
// The checksum covers everything but the three lengths.
const (
	prefixSize   = 22
	checksumSize = 8
	// hasHeadersBit is set in the length of a record with headers.
	hasHeadersBit = 1 << 31
	// sequenceFlags mark an erased record and a tombstone.
	sequenceFlags = 3 << 62
	// maxSequence rejects almost every offset that starts no record, before a checksum is computed.
	maxSequence = 1 << 48
)

// newChecksum returns the hash that the server derives from a stream's or a block's name.
func newChecksum(name string) hash.Hash {
	key := sha256.Sum256([]byte(name))
	checksum, _ := highwayhash.New64(key[:]) // it fails only for a key that is not 32 bytes
	return checksum
}

// measureRecord returns the length of the valid record at the start of data, or 0 if there is none.
func measureRecord(data []byte, checksum hash.Hash) int {
	if len(data) < prefixSize+checksumSize {
		return 0
	}
	lengthField := binary.LittleEndian.Uint32(data)
	length := int(lengthField &^ hasHeadersBit)
	sequence := binary.LittleEndian.Uint64(data[4:]) &^ sequenceFlags
	subjectEnd := prefixSize + int(binary.LittleEndian.Uint16(data[20:]))
	if length > len(data) || subjectEnd+checksumSize > length || sequence > maxSequence {
		return 0
	}
	body := data[subjectEnd : length-checksumSize]
	if lengthField&hasHeadersBit != 0 {
		if !hasValidHeaders(body) {
			return 0
		}
		body = body[4:]
	}
	checksum.Reset()
	checksum.Write(data[4:20])
	checksum.Write(data[prefixSize:subjectEnd])
	checksum.Write(body)
	if !bytes.Equal(checksum.Sum(nil), data[length-checksumSize:length]) {
		return 0
	}
	return length
}

func hasValidHeaders(body []byte) bool {
	if len(body) < 4 {
		return false
	}
	headerLength := int(binary.LittleEndian.Uint32(body))
	return headerLength <= len(body)-4 && bytes.HasSuffix(body[4:4+headerLength], []byte("\r\n\r\n"))
}

// isValidBlockFile reports whether the file at path consists only of valid records. It reads through a small buffer,
// because every start of the server verifies the whole log, and allocating each block would take most of that time.
// It also returns false after a read error, and for a record that is larger than maxBufferSize.
func isValidBlockFile(path string, checksum hash.Hash) bool {
	const initialBufferSize = 64 << 10
	const maxBufferSize = 16 << 20
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	scanner := bufio.NewScanner(file)
	scanner.Buffer(make([]byte, initialBufferSize), maxBufferSize)
	scanner.Split(splitRecord)
	for scanner.Scan() {
		if measureRecord(scanner.Bytes(), checksum) != len(scanner.Bytes()) {
			return false
		}
	}
	return scanner.Err() == nil
}

// splitRecord is a bufio.SplitFunc that delimits records by their length field, without validating them.
func splitRecord(data []byte, atEOF bool) (advance int, record []byte, err error) {
	length := prefixSize
	if len(data) >= prefixSize {
		length = max(length, int(binary.LittleEndian.Uint32(data)&^hasHeadersBit))
	}
	switch {
	case length <= len(data):
		return length, data[:length], nil
	case atEOF && len(data) > 0:
		return 0, nil, io.ErrUnexpectedEOF
	}
	return 0, nil, nil
}

// Range is a half-open range of byte offsets in a file.
type Range struct {
	Start int `json:"start"`
	End   int `json:"end"`
}

// findInvalidRanges returns the parts of a block that belong to no valid record. After an invalid
// record it resynchronizes on the next offset whose checksum holds.
func findInvalidRanges(block []byte, checksum hash.Hash) []Range {
	var invalid []Range
	for offset := 0; offset < len(block); {
		length := measureRecord(block[offset:], checksum)
		if length > 0 {
			offset += length
			continue
		}
		if len(invalid) == 0 || invalid[len(invalid)-1].End != offset {
			invalid = append(invalid, Range{Start: offset})
		}
		offset++
		invalid[len(invalid)-1].End = offset
	}
	return invalid
}

// removeRanges returns a copy of block without the given ranges, which are in ascending order.
func removeRanges(block []byte, ranges []Range) []byte {
	var intact []byte
	offset := 0
	for _, r := range ranges {
		intact = append(intact, block[offset:r.Start]...)
		offset = r.End
	}
	return append(intact, block[offset:]...)
}
