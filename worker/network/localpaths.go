package network

import (
	"path/filepath"
	"strings"
)

// ListLocalPaths returns the directories that the user's variables name as sources of packages. The sandbox must
// let jobs read them.
func (s *Service) ListLocalPaths() []string {
	var paths []string
	for _, value := range s.settings.Variables {
		for location := range strings.FieldsFuncSeq(value, func(c rune) bool { return strings.ContainsRune(" \n,|", c) }) {
			if path := strings.TrimPrefix(location, "file://"); filepath.IsAbs(path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}
