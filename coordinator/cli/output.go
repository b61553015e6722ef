package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
)

// configureLogging sends log records of minLevel or above to stderr. --verbose lowers the level to debug.
func (a *app) configureLogging(minLevel slog.Level) {
	if a.verbose {
		minLevel = slog.LevelDebug
	}
	options := &slog.HandlerOptions{Level: minLevel}
	var handler slog.Handler = slog.NewTextHandler(a.stderr, options)
	if a.json {
		handler = slog.NewJSONHandler(a.stderr, options)
	}
	slog.SetDefault(slog.New(handler))
}

// printNotice prints a line of progress or advice to stderr.
func (a *app) printNotice(text string) { fmt.Fprintln(a.stderr, escapeControlCharacters(text)) }

func (a *app) printNoticef(format string, args ...any) { a.printNotice(fmt.Sprintf(format, args...)) }

// printResult prints a command's result to stdout: value if --json is set, otherwise the output of writeText.
func printResult[T any](a *app, value T, writeText func(*textWriter)) error {
	if a.json {
		return printJSON(a.stdout, value)
	}
	return printText(a.stdout, writeText)
}

func printJSON[T any](out io.Writer, value T) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func printText(out io.Writer, writeText func(*textWriter)) error {
	w := newTextWriter(out)
	writeText(w)
	return w.flush()
}

// printRaw prints content to stdout unchanged, except that control characters are escaped for a terminal.
func (a *app) printRaw(content []byte) error {
	if isTerminal(a.stdout) {
		content = []byte(escapeControlCharacters(string(content)))
	}
	_, err := a.stdout.Write(content)
	return err
}
