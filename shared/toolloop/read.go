package toolloop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/redact"
	"github.com/muster/muster/shared/truncate"
)

const (
	defaultLineLimit = 2000
	maxLineBytes     = 2000
	// pageSize leaves space in a result for one more line and a final notice, so that no page is truncated.
	pageSize = MaxResultBytes - maxLineBytes - 200
)

type readInput struct {
	Path   string `json:"path" jsonschema:"The file, from the repository's root"`
	Offset int    `json:"offset,omitempty" jsonschema:"The first line to read, counting from 1"`
	Limit  int    `json:"limit,omitempty" jsonschema:"How many lines to read; by default, as many as fit"`
}

func (r Repository) readFile(ctx context.Context, in readInput) (string, error) {
	if in.Offset < 0 || in.Limit < 0 {
		return "", errors.New("offset and limit cannot be negative")
	}
	name, err := r.ResolvePath(in.Path)
	if err != nil {
		return "", err
	}
	page, err := r.ReadLines(ctx, name, max(in.Offset, 1), cmp.Or(in.Limit, defaultLineLimit))
	return page, r.ExplainMissingFile(ctx, name, err)
}

// ExplainMissingFile returns err. If err says that name does not exist, it adds the files that have the same base name.
func (r Repository) ExplainMissingFile(ctx context.Context, name string, err error) error {
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if paths := r.findFilesNamed(ctx, path.Base(name)); len(paths) > 0 {
		return fmt.Errorf("%w; files of that name are: %s", err, job.SummarizeNames(paths))
	}
	return err
}

// ReadLines returns up to limit numbered lines of the file name, from the line number first.
func (r Repository) ReadLines(ctx context.Context, name string, first, limit int) (string, error) {
	file, err := r.openText(name)
	if err != nil {
		return "", err
	}
	defer file.Close()

	var page strings.Builder
	var keys redact.PrivateKeyFilter
	for lineNumber := 1; ; lineNumber++ {
		line, err := file.readTruncatedLine(ctx)
		line = keys.RedactLine(line)
		switch {
		case errors.Is(err, io.EOF):
			return cmp.Or(page.String(), fmt.Sprintf("[%s has %d lines.]", name, lineNumber-1)), nil
		case err != nil:
			return "", err
		case lineNumber-first >= limit || page.Len() > pageSize:
			return fmt.Sprintf("%s[There is more. Read on with offset %d.]", &page, lineNumber), nil
		case lineNumber >= first:
			fmt.Fprintf(&page, "%d\t%s\n", lineNumber, r.truncateLine(line, maxLineBytes))
		}
	}
}

// readTruncatedLine reads the next line. Of a line that exceeds the buffer, it returns only the prefix.
func (f *textFile) readTruncatedLine(ctx context.Context) (string, error) {
	start, more, err := f.ReadLine()
	line := string(start)
	for more && ctx.Err() == nil {
		_, more, _ = f.ReadLine()
	}
	return line, cmp.Or(ctx.Err(), err)
}

func (r Repository) truncateLine(line string, limit int) string {
	line, _ = DecodeText(line)
	if len(line) > limit && r.Redact != nil {
		line = r.Redact(line)
	}
	if len(line) <= limit {
		return line
	}
	return truncate.KeepPrefix(line, limit, "?") + " [... the line goes on]"
}
