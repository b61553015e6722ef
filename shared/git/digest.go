package git

import (
	"crypto/sha256"
	"encoding/hex"
)

// ComputeDigest returns 16 hexadecimal digits of the SHA-256 of text.
func ComputeDigest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}
