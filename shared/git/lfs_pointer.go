package git

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"regexp"
	"strconv"
)

// LFSPointer is the blob that git stores instead of the content of a file that Git LFS tracks.
type LFSPointer struct {
	// OID is the SHA-256 of the content.
	OID  string `json:"oid"`
	Size int64  `json:"size"`
}

const (
	// PointerHeader is the first line of every pointer.
	PointerHeader = "version https://git-lfs.github.com/spec/v1"
	// MaxPointerBytes is the maximum size of an encoded pointer.
	MaxPointerBytes = 1023
	minPointerBytes = 120
)

// pointerPattern does not match a pointer with extensions, because only the extensions' programs could restore its
// content.
var pointerPattern = regexp.MustCompile(`^` + regexp.QuoteMeta(PointerHeader) + `\r?\noid sha256:([0-9a-f]{64})\r?\nsize (\d{1,18})\s*$`)

// IsPointerSize reports whether a blob of size bytes can be a pointer.
func IsPointerSize(size int64) bool { return size >= minPointerBytes && size <= MaxPointerBytes }

// ParsePointer returns the pointer that content encodes, and whether it encodes one.
func ParsePointer(content []byte) (LFSPointer, bool) {
	match := pointerPattern.FindSubmatch(content)
	if match == nil {
		return LFSPointer{}, false
	}
	size, _ := strconv.ParseInt(string(match[2]), 10, 64)
	return LFSPointer{string(match[1]), size}, true
}

// Encode returns the content of the pointer's blob.
func (p LFSPointer) Encode() []byte {
	return fmt.Appendf(nil, "%s\noid sha256:%s\nsize %d\n", PointerHeader, p.OID, p.Size)
}

// ComputePointer reads content to EOF, and returns its hash and size.
func ComputePointer(content io.Reader) (LFSPointer, error) {
	h := sha256.New()
	size, err := io.Copy(h, content)
	return LFSPointer{hex.EncodeToString(h.Sum(nil)), size}, err
}
