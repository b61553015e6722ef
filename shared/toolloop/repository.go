package toolloop

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/muster/muster/shared/pathset"
)

// maxDocumentBytes limits a file that is included in a prompt.
const maxDocumentBytes = 32 << 10

// Repository is the file tree that a model's read tools operate on.
type Repository struct {
	Files fs.FS
	// Dir is the directory of Files on disk, if any. Absolute paths inside it are accepted.
	Dir string
	// Redact, if set, is applied to a long line before truncation, since a partial secret would not be detected.
	Redact func(string) string
}

// NewTools returns the tools read_file, list_files and search.
func (r Repository) NewTools() []Tool {
	return []Tool{
		NewTool("read_file", "Read a text file. Each line comes after its number and a tab, which are not part of the file.", r.readFile),
		NewTool("list_files", "List files and directories, at any depth, the shallowest first if there are too many. Skips what git ignores.", r.listFiles),
		NewTool("search", "Find the lines that match a regular expression, as path:line:text, with the lines around them. Skips binary files and what git ignores.", r.searchFiles),
	}
}

// ResolvePath converts a path from a model into a name in Files. It rejects a path that leaves the repository or enters
// .git.
func (r Repository) ResolvePath(name string) (string, error) {
	name = path.Clean(name)
	if rest, ok := strings.CutPrefix(name+"/", path.Clean(r.Dir)+"/"); ok && r.Dir != "" {
		name = path.Clean(rest)
	}
	if name == "." {
		return name, nil
	}
	return name, pathset.CheckPath(name)
}

// ReadGuidance returns the content of the root's AGENTS.md, or else of its CLAUDE.md, or "".
func (r Repository) ReadGuidance() string {
	_, text := r.FindGuidance(".")
	return text
}

// FindGuidance returns the path and content of the AGENTS.md in directory, or else of its CLAUDE.md, or empty strings.
func (r Repository) FindGuidance(directory string) (name, text string) {
	for _, base := range []string{"AGENTS.md", "CLAUDE.md"} {
		name = path.Join(directory, base)
		if text, err := r.ReadDocument(name); err == nil && text != "" {
			return name, text
		}
	}
	return "", ""
}

// ReadDocument reads a text file for a prompt, truncated to maxDocumentBytes.
func (r Repository) ReadDocument(name string) (string, error) {
	text, err := r.ReadText(name, maxDocumentBytes+1)
	if len(text) > maxDocumentBytes {
		text = fmt.Sprintf("%s\n[The rest is in %s.]", text[:maxDocumentBytes], name)
	}
	return strings.TrimSpace(strings.ToValidUTF8(text, "?")), err
}

// ReadText reads up to limit bytes of a text file.
func (r Repository) ReadText(name string, limit int64) (string, error) {
	file, err := r.openText(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit))
	return string(data), err
}

type textFile struct {
	*bufio.Reader
	io.Closer
}

// openText checks the file type before it opens name, because opening a FIFO would block.
func (r Repository) openText(name string) (*textFile, error) {
	info, err := fs.Stat(r.Files, name)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, fmt.Errorf("%s is a directory; list_files shows its files", name)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	file, err := r.Files.Open(name)
	if err != nil {
		return nil, err
	}
	const sampleSize = 8000 // the number of bytes that git inspects to detect a binary file
	reader := bufio.NewReaderSize(file, sampleSize)
	head, _ := reader.Peek(sampleSize)
	if marked := findMarkedEncoding(string(head)); marked != nil {
		reader = bufio.NewReaderSize(marked.NewDecoder().Reader(reader), sampleSize)
		head, _ = reader.Peek(sampleSize)
	}
	if bytes.IndexByte(head, 0) >= 0 {
		_ = file.Close()
		return nil, fmt.Errorf("%s is a binary file of %d bytes", name, info.Size())
	}
	return &textFile{reader, file}, nil
}
