package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"golang.org/x/text/encoding"

	"github.com/muster/muster/shared/redact"
	"github.com/muster/muster/shared/toolloop"
)

const maxEditedFileBytes = 16 << 20

type writeInput struct {
	Path    string `json:"path" jsonschema:"The file, from the repository's root"`
	Content string `json:"content" jsonschema:"The whole content of the file"`
}

func (ws *workspace) newWriteTool() toolloop.Tool {
	const description = "Create a file, with any missing directories, or replace all of a file's content. To change a part, use edit_file. " +
		"An existing file keeps its line endings, encoding and mode. A new file that starts with #! is executable."
	return toolloop.NewTool("write_file", description, func(_ context.Context, in writeInput) (string, error) {
		name, err := ws.resolveWritablePath(in.Path)
		if err != nil {
			return "", err
		}
		old, err := ws.readEditableText(name)
		if err != nil { // there is no text whose format could be kept
			old = editableText{encoding: encoding.Nop}
		}
		return fmt.Sprintf("Wrote %s%s.", ws.prefix, name), ws.replaceText(name, old, copyLineEndings(old.text, in.Content))
	})
}

type editInput struct {
	Path       string `json:"path" jsonschema:"The file, from the repository's root"`
	OldText    string `json:"old_text" jsonschema:"The text to replace, copied from the file without line numbers, with just enough lines to be unique"`
	NewText    string `json:"new_text" jsonschema:"The text to put in its place"`
	ReplaceAll bool   `json:"replace_all,omitempty" jsonschema:"Replace every match, instead of requiring exactly one"`
}

// newEditTool returns edit_file. If mayRead is true, an edit that matches nothing shows the most similar lines.
func (ws *workspace) newEditTool(mayRead bool) toolloop.Tool {
	const description = "Replace text in a file. If old_text is not there exactly, whole lines that differ only in whitespace match too."
	return toolloop.NewTool("edit_file", description, func(ctx context.Context, in editInput) (string, error) {
		name, err := ws.resolveWritablePath(in.Path)
		if err != nil {
			return "", err
		}
		old, err := ws.readEditableText(name)
		if err != nil {
			return "", ws.ExplainMissingFile(ctx, name, err)
		}
		edited, lines, err := applyEdit(old.text, in)
		if errors.Is(err, errOldTextNotFound) && mayRead {
			err = fmt.Errorf("%w. %s", err, ws.describeNearestMatch(ctx, name, old.text, in.OldText))
		}
		if err != nil {
			return "", fmt.Errorf("%s%s is unchanged: %w", ws.prefix, name, err)
		}
		return fmt.Sprintf("Edited %s%s at %s.", ws.prefix, name, lines), ws.replaceText(name, old, edited)
	})
}

// resolveWritablePath is ResolvePath for a tool that writes.
func (ws *workspace) resolveWritablePath(name string) (string, error) {
	if ws.isReadOnly {
		return "", fmt.Errorf("%s%s is in another repository, which this task can only read", ws.prefix, name)
	}
	return ws.ResolvePath(name)
}

// editableText is a file's content as UTF-8, and the encoding in which it is stored.
type editableText struct {
	text     string
	encoding encoding.Encoding
}

func (ws *workspace) readEditableText(name string) (editableText, error) {
	// ReadText rejects a binary file, and anything that is not a regular file.
	if _, err := ws.ReadText(name, 0); err != nil {
		return editableText{}, err
	}
	file, err := ws.Open(name)
	if err != nil {
		return editableText{}, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxEditedFileBytes+1))
	if len(content) > maxEditedFileBytes {
		return editableText{}, fmt.Errorf("%s is over %d MiB; change it with a command", name, maxEditedFileBytes>>20)
	}
	text, detected := toolloop.DecodeText(string(content))
	return editableText{text, detected}, err
}

// replaceText writes text over old, in the encoding of old.
func (ws *workspace) replaceText(name string, old editableText, text string) error {
	addsPlaceholder := strings.Count(text, redact.Placeholder) > strings.Count(old.text, redact.Placeholder)
	if addsPlaceholder && countSecrets(ws.Redact, text) < countSecrets(ws.Redact, old.text) {
		return fmt.Errorf("%s%s is unchanged: %s would replace the text that it hides; use edit_file on the other lines", ws.prefix, name, redact.Placeholder)
	}
	if old.encoding != encoding.Nop {
		text = strings.TrimPrefix(text, "\ufeff") // the encoder adds the byte order mark
	}
	content, err := old.encoding.NewEncoder().String(text)
	if err != nil {
		return fmt.Errorf("%s%s is unchanged: it is not UTF-8, and the new text has a character outside %v; use an escape sequence, or convert the file with a command", ws.prefix, name, old.encoding)
	}
	mode := fs.FileMode(0o644)
	if strings.HasPrefix(content, "#!") && !strings.HasPrefix(content, "#![") { // #![ starts an attribute in Rust
		mode = 0o755
	}
	return ws.writeFile(name, content, mode)
}

// countSecrets returns how many parts of text redactText replaces.
func countSecrets(redactText func(string) string, text string) int {
	return strings.Count(redactText(text), redact.Placeholder) - strings.Count(text, redact.Placeholder)
}
