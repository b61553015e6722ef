package toolloop

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A map has at most about maxMapBytes. Each directory gets an equal share of what is left, within the line limits.
const (
	maxMapBytes     = 10 << 10
	minMapLineBytes = 120
	maxMapLineBytes = 1500
	// maxMapDirectories bounds the directories that are read, which includes those that get no line.
	maxMapDirectories = 1000
)

// unmappedDirectories are named in a map, but their content says little about the project.
var unmappedDirectories = []string{"vendor", "third_party", "testdata", "__snapshots__"}

// RenderMap returns one line for each directory, with its entries. It selects directories breadth-first until the map
// is full, and reads no others, so its cost does not grow with the repository. It omits what git ignores.
func (r Repository) RenderMap() string {
	rules := newIgnoreRules(r, ".")
	var lines []string
	remainingBytes := maxMapBytes
	queue := []string{"."}
	for readCount := 0; len(queue) > 0 && remainingBytes > 0 && readCount < maxMapDirectories; readCount++ {
		dir := queue[0]
		queue = queue[1:]
		directories, files := r.listChildren(rules, dir)
		if len(directories) == 1 && len(files) == 0 { // a chain such as src/main/java/org counts as one level
			queue = slices.Insert(queue, 0, path.Join(dir, directories[0]))
			continue
		}
		lineLimit := min(max(remainingBytes/(len(queue)+1), minMapLineBytes), maxMapLineBytes)
		line := formatMapLine(dir, directories, files, lineLimit)
		lines = append(lines, line)
		remainingBytes -= len(line)
		for _, name := range directories {
			if !slices.Contains(unmappedDirectories, name) {
				queue = append(queue, path.Join(dir, name))
			}
		}
	}
	slices.Sort(lines)
	if len(queue) > 0 {
		lines = append(lines, "[Directories without a line are not mapped.]")
	}
	return strings.Join(lines, "\n")
}

// listChildren returns the names of the entries of dir that are not ignored, or none if dir cannot be read.
func (r Repository) listChildren(rules ignoreRules, dir string) (directories, files []string) {
	children, _ := fs.ReadDir(r.Files, dir)
	rules.loadDirectory(dir)
	for _, child := range children {
		switch {
		case rules.isIgnored(entry{DirEntry: child, path: path.Join(dir, child.Name())}):
		case child.IsDir():
			directories = append(directories, child.Name())
		default:
			files = append(files, child.Name())
		}
	}
	return directories, files
}

// formatMapLine lists directories and then files in about limit bytes, and counts those that do not fit.
func formatMapLine(dir string, directories, files []string, limit int) string {
	var line strings.Builder
	line.WriteString(quoteIfAmbiguous(dir) + "/:")
	appendNames := func(names []string, suffix, noun string, limit int) {
		for i, name := range names {
			if line.Len()+len(name) > limit {
				fmt.Fprintf(&line, " (+%d %s)", len(names)-i, noun)
				return
			}
			line.WriteString(" " + quoteIfAmbiguous(name) + suffix)
		}
	}
	appendNames(directories, "/", "directories", limit*3/4)
	appendNames(files, "", "files", limit)
	return line.String()
}

func quoteIfAmbiguous(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) || r == unicode.ReplacementChar }) {
		return strconv.Quote(name)
	}
	return name
}
