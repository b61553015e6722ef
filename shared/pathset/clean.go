// Package pathset validates, matches and compares the patterns that select a repository's files. It does no I/O.
//
// A pattern is a file, a directory or a doublestar glob, relative to the repository's root. A pattern that ends in a
// literal name matches that path and all paths below it, and "." matches the whole repository. Brackets and braces also
// match themselves, so app/[id]/page.tsx matches the file of that name. There is no escape character.
package pathset

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// maxPatternBytes bounds the size of a pattern after brace expansion, and therefore the cost of comparing two.
const maxPatternBytes = 4096

var absolutePathPattern = regexp.MustCompile(`^(/|(~|[A-Za-z]:)(/|$))`)

// Clean returns the canonical form of a pattern, or an error if it cannot select files of a repository.
func Clean(pattern string) (string, error) {
	if strings.TrimSpace(pattern) == "" {
		return "", errors.New(`the path is empty; "." is the whole repository`)
	}
	if len(pattern) > maxPatternBytes {
		return "", fmt.Errorf("path %.40q... is longer than %d bytes", pattern, maxPatternBytes)
	}
	slashed := strings.ReplaceAll(pattern, `\`, "/")
	clean := path.Clean(slashed)
	if absolutePathPattern.MatchString(slashed) || absolutePathPattern.MatchString(clean) {
		return "", fmt.Errorf("path %q is outside the repository: write it relative to the repository's root", pattern)
	}
	if clean == "." {
		return clean, nil
	}
	if strings.HasSuffix(slashed, "/") {
		clean = markAsDirectory(clean)
	}
	if err := checkGlob(clean); err != nil {
		return "", fmt.Errorf("path %q %w", pattern, err)
	}
	return clean, nil
}

// markAsDirectory preserves the meaning of a trailing slash where removing the slash would change it.
func markAsDirectory(pattern string) string {
	switch last := path.Base(pattern); {
	case last != "**" && hasWildcard(last):
		return pattern + "/**"
	case looksLikeFile(last):
		return pattern + "/"
	}
	return pattern
}

func checkGlob(pattern string) error {
	if !doublestar.ValidatePattern(pattern) {
		return errors.New("is not a valid glob: a bracket or brace is unmatched")
	}
	alternatives, ok := expandBraces(pattern)
	if !ok {
		return fmt.Errorf("is longer than %d bytes after brace expansion", maxPatternBytes)
	}
	for _, alternative := range alternatives {
		if err := checkElements(strings.TrimSuffix(alternative, "/")); err != nil {
			return err
		}
	}
	return nil
}

// CheckPath returns an error if a literal path may not be part of a change. It does not normalize the path.
func CheckPath(path string) error {
	if err := checkElements(path); err != nil {
		return fmt.Errorf("path %q %w", path, err)
	}
	return nil
}

func checkElements(path string) error {
	elements := strings.Split(path, "/")
	switch {
	case strings.HasPrefix(path, "/"), slices.Contains(elements, ".."):
		return errors.New("is outside the repository")
	case slices.Contains(elements, ""), slices.Contains(elements, "."):
		return errors.New(`has an empty or "." element`)
	case strings.ContainsRune(path, 0):
		return errors.New("contains a NUL byte")
	case slices.ContainsFunc(elements, isGitDir):
		return errors.New("enters .git")
	}
	return nil
}

// isGitDir reports whether some file system resolves element to .git. NTFS splits at a backslash, starts a stream name
// at a colon, drops trailing dots and spaces, and has the short name git~1.
func isGitDir(element string) bool {
	for name := range strings.SplitSeq(strings.Map(dropIgnorable, element), `\`) {
		name, _, _ = strings.Cut(name, ":")
		name = strings.TrimRight(name, ". ")
		if strings.EqualFold(name, ".git") || strings.EqualFold(name, "git~1") {
			return true
		}
	}
	return false
}

// dropIgnorable drops the code points that HFS+ ignores in a name.
func dropIgnorable(r rune) rune {
	if 0x200c <= r && r <= 0x200f || 0x202a <= r && r <= 0x202e || 0x206a <= r && r <= 0x206f || r == 0xfeff {
		return -1
	}
	return r
}
