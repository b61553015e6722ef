// Package headtail has a bounded buffer for the output of a command.
package headtail

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Buffer keeps the first and the last bytes that are written to it. It is safe for concurrent use.
type Buffer struct {
	mu                   sync.Mutex
	headLimit, tailLimit int
	head                 []byte
	// tail is a ring buffer once it is full, and oldest is then the index of its first byte.
	tail    []byte
	oldest  int
	written int64
}

// New returns a Buffer that keeps limit bytes. Three quarters are for the tail, where commands print their errors.
func New(limit int) *Buffer {
	limit = max(limit, 0)
	return &Buffer{headLimit: limit / 4, tailLimit: limit - limit/4}
}

// Write implements io.Writer, and never fails.
func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.written += int64(len(p))
	remaining := appendUpTo(&b.head, b.headLimit, p)
	remaining = appendUpTo(&b.tail, b.tailLimit, remaining)
	remaining = getSuffix(remaining, b.tailLimit)
	for len(remaining) > 0 {
		n := copy(b.tail[b.oldest:], remaining)
		b.oldest = (b.oldest + n) % b.tailLimit
		remaining = remaining[n:]
	}
	return len(p), nil
}

// Bytes returns a copy of the retained bytes, with a marker line in place of the dropped ones.
func (b *Buffer) Bytes() []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	head := b.head
	tail := slices.Concat(b.tail[b.oldest:], b.tail[:b.oldest])
	if b.countDroppedBytes() == 0 {
		return slices.Concat(head, tail)
	}
	// Redaction does not match part of a secret, so the dropped range extends to the nearest delimiters.
	searchLimit := b.headLimit / 16
	end := slices.Clone(getSuffix(head, searchLimit))
	slices.Reverse(end)
	head = head[:len(head)-indexAfterDelimiter(end)]
	tail = tail[indexAfterDelimiter(tail[:searchLimit]):]
	return slices.Concat(head, []byte("\n"+formatOmissionMarker(b.written-int64(len(head)+len(tail)))), tail)
}

// indexAfterDelimiter returns the index after the first newline of p, or else after its first word, or else len(p).
func indexAfterDelimiter(p []byte) int {
	return cmp.Or(bytes.IndexByte(p, '\n')+1, bytes.IndexAny(p, " \t\r\"',")+1, len(p))
}

// Tail returns at most the last n bytes as valid UTF-8, preceded by a marker line if it omits any.
func (b *Buffer) Tail(n int) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	var head []byte
	if b.countDroppedBytes() == 0 {
		head = b.head
	}
	end := getSuffix(slices.Concat(head, b.tail[b.oldest:], b.tail[:b.oldest]), max(n, 0))
	marker := ""
	if int64(len(end)) < b.written {
		end = end[indexAfterDelimiter(end[:len(end)/8]):] // as in Bytes
		marker = formatOmissionMarker(b.written - int64(len(end)))
	}
	return marker + strings.ToValidUTF8(string(end), "?")
}

func (b *Buffer) countDroppedBytes() int64 { return b.written - int64(len(b.head)+len(b.tail)) }

func formatOmissionMarker(n int64) string { return fmt.Sprintf("[... %d bytes left out ...]\n", n) }

// appendUpTo appends as much of p to buffer as limit allows, and returns the remainder.
func appendUpTo(buffer *[]byte, limit int, p []byte) []byte {
	n := min(len(p), limit-len(*buffer))
	*buffer = append(*buffer, p[:n]...)
	return p[n:]
}

func getSuffix(p []byte, n int) []byte { return p[max(0, len(p)-n):] }
