package git

import (
	"bytes"
	"strings"
)

// IsAttributesFile reports whether path names a .gitattributes file.
func IsAttributesFile(path string) bool {
	return path == ".gitattributes" || strings.HasSuffix(path, "/.gitattributes")
}

// HasLFSFilter reports whether the content of a .gitattributes file assigns the LFS filter to a pattern.
func HasLFSFilter(attributes []byte) bool { return bytes.Contains(attributes, []byte("filter=lfs")) }
