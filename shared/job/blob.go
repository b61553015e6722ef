package job

import "bytes"

// Blob is compressed data. Small data is inline, and larger data is the name of an object in the object store.
type Blob struct {
	Inline []byte `json:"inline,omitempty"`
	Object string `json:"object,omitempty"`
}

// IsZero reports whether the blob is empty.
func (b Blob) IsZero() bool { return len(b.Inline) == 0 && b.Object == "" }

// Equal reports whether both blobs have the same inline bytes or name the same object.
func (b Blob) Equal(other Blob) bool {
	return b.Object == other.Object && bytes.Equal(b.Inline, other.Inline)
}
