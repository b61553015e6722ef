package pathset

import (
	"slices"
	"strings"
)

const anyDepth = "**"

// patternVariant is one brace alternative of a pattern, split at its slashes.
type patternVariant struct {
	elements []string // ends in anyDepth if the pattern ends in a name
	file     string   // that name, if looksLikeFile is true for it
}

func parsePattern(pattern string) []patternVariant {
	alternatives := []string{pattern}
	if strings.Contains(pattern, "{") {
		expanded, _ := expandBraces(pattern)
		alternatives = append(alternatives, expanded...)
	}
	variants := make([]patternVariant, len(alternatives))
	for i, alternative := range alternatives {
		variants[i] = parseVariant(alternative)
	}
	return variants
}

func parseVariant(pattern string) patternVariant {
	if pattern == "." {
		return patternVariant{elements: []string{anyDepth}}
	}
	pattern, isDirectory := strings.CutSuffix(pattern, "/")
	f := patternVariant{elements: strings.Split(pattern, "/")}
	last := f.elements[len(f.elements)-1]
	if hasWildcard(last) {
		return f
	}
	f.elements = append(f.elements, anyDepth)
	if !isDirectory && looksLikeFile(last) {
		f.file = last
	}
	return f
}

// getComparableElements returns the elements to compare with other. A file has no descendants, unless other names a
// directory of the same name.
func (f patternVariant) getComparableElements(other patternVariant) []string {
	directories := other.elements
	if other.file != "" {
		directories = directories[:len(directories)-2]
	}
	if f.file == "" || slices.Contains(directories, f.file) {
		return f.elements
	}
	return f.elements[:len(f.elements)-1]
}

// fileSuffixes are the extensions and names that are assumed to denote files. Any other name may be a directory, which
// can only cause false overlaps.
var fileSuffixes = strings.Fields(`.bash .c .cc .cfg .cjs .clj .cpp .cs .css .csv .dart .erl .ex .exs .go .gradle .h .hpp
	.hs .html .ini .java .jpg .js .json .jsx .kt .kts .lock .lua .md .mdx .mjs .mod .php .pl .png .proto .py .pyi .rb .rs
	.rst .scala .scss .sh .sql .sum .svelte .svg .swift .tf .tmpl .toml .ts .tsx .txt .txtar .vue .xml .yaml .yml .zig
	.gitignore Dockerfile Gemfile LICENSE Makefile`)

func looksLikeFile(name string) bool {
	return slices.Contains(fileSuffixes, name[max(strings.LastIndexByte(name, '.'), 0):])
}

// Match reports whether any of the patterns covers the path.
func Match(patterns []string, path string) bool {
	for _, pattern := range patterns {
		if pattern == "." {
			return true
		}
		// This check excludes most patterns without parsing them.
		if !strings.Contains(path, getLiteralPrefix(strings.TrimPrefix(pattern, anyDepth+"/"))) {
			continue
		}
		names := strings.Split(path, "/")
		for _, f := range parsePattern(pattern) {
			// No path element is a slash, so none acts as a wildcard.
			if sequencesIntersect(f.elements, names, anyDepth, "/", matchName) {
				return true
			}
		}
	}
	return false
}

// getLiteralPrefix returns the text before a pattern's first glob syntax, without a trailing slash.
func getLiteralPrefix(pattern string) string {
	if i := strings.IndexAny(pattern, globSyntax); i >= 0 {
		pattern = pattern[:i]
	}
	return strings.TrimSuffix(pattern, "/")
}

// Overlap reports whether some path could match both patterns.
//
// It assumes that a name with a well-known extension is a file; otherwise main.go would overlap **/*.md. A directory
// with such a name needs a trailing slash, as in three.js/, which Clean preserves.
func Overlap(a, b string) bool { return variantsOverlap(parsePattern(a), parsePattern(b)) }

func variantsOverlap(as, bs []patternVariant) bool {
	for _, a := range as {
		for _, b := range bs {
			if sequencesIntersect(a.getComparableElements(b), b.getComparableElements(a), anyDepth, anyDepth, elementsIntersect) {
				return true
			}
		}
	}
	return false
}
