package toolloop

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/muster/muster/shared/redact"
)

func newTestRepository(files map[string]string) Repository {
	tree := fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return Repository{Files: tree, Dir: "/slot/repo"}
}

func runTool(t *testing.T, r Repository, name, input string) string {
	t.Helper()
	text, err := (&Loop{Tools: r.NewTools()}).findTool(name).Run(t.Context(), json.RawMessage(input))
	if err != nil {
		return "error: " + err.Error()
	}
	return text
}

func TestNoPartOfASecretIsShown(t *testing.T) {
	const secret = "made-up-0123456789-secret"
	body := strings.Repeat("QUJD", 16) + "\n"
	r := newTestRepository(map[string]string{
		"long": strings.Repeat(".", maxMatchLineBytes-9) + secret + "\n" + strings.Repeat(".", maxLineBytes-9) + secret + "\n",
		"key":  "-----BEGIN " + "PRIVATE KEY-----\n" + body + body + "AA==\n-----END PRIVATE KEY-----\nafter\n",
	})
	r.Redact = redact.New(secret).String
	for _, c := range []struct{ tool, input, expected string }{
		{"search", `{"pattern":"secret"}`, ".[redacted"},
		{"read_file", `{"path":"long","offset":2}`, ".[redacted"},
		{"read_file", `{"path":"key","offset":3,"limit":2}`, "3\t[redacted]\n4\t[redacted]\n"},
		{"read_file", `{"path":"key","offset":6}`, "6\tafter\n"},
		{"search", `{"pattern":".","path":"key"}`, "key:2:[redacted]"},
	} {
		if actual := runTool(t, r, c.tool, c.input); !strings.Contains(actual, c.expected) || strings.Contains(actual, "made-up") || strings.Contains(actual, "QUJD") {
			t.Errorf("%s %s: got %q, expected %q in it", c.tool, c.input, actual, c.expected)
		}
	}
}

func TestTools(t *testing.T) {
	r := newTestRepository(map[string]string{
		".gitignore": "# built\n/out/\n*.log\n!keep.log\n", ".git/config": "needle", "node_modules/x/a.js": "needle",
		"out/a.go": "needle", "run.log": "needle", "keep.log": "", "logo.png": "needle\x00",
		"main.go": "one\r\nneedle two\r\nthree", "src/.gitignore": "gen", "src/gen/b.go": "needle", "src/out/c.go": "x\nNeedle\n", "src/old.log": "",
	})
	for _, c := range []struct{ tool, input, expected string }{
		{"read_file", `{"path":"./main.go"}`, "1\tone\n2\tneedle two\n3\tthree\n"},
		{"read_file", `{"path":"/slot/repo/main.go","offset":2,"limit":1}`, "2\tneedle two\n[There is more. Read on with offset 3.]"},
		{"read_file", `{"path":"main.go","offset":9}`, "[main.go has 3 lines.]"},
		{"read_file", `{"path":"main.go","limit":-1}`, "error: offset and limit cannot be negative"},
		{"read_file", `{"path":"logo.png"}`, "error: logo.png is a binary file of 7 bytes"},
		{"read_file", `{"path":"src"}`, "error: src is a directory; list_files shows its files"},
		{"read_file", `{"path":"c.go"}`, "error: open c.go: file does not exist; files of that name are: src/out/c.go"},
		{"read_file", `{"file_path":"c.go","lines":3}`, "error: bad input for read_file: unknown arguments: file_path, lines; missing arguments: path. " +
			"Its arguments are: path (string), offset (integer, optional), limit (integer, optional)"},
		{"read_file", `{"path":"src/../../x"}`, `error: path "../x" is outside the repository`},
		{"read_file", `{"path":"/slot/repo2/x"}`, `error: path "/slot/repo2/x" is outside the repository`},
		{"read_file", `{"path":".GIT/config"}`, `error: path ".GIT/config" enters .git`},
		{"list_files", `{}`, ".git/ (ignored)\n.gitignore\nkeep.log\nlogo.png\nmain.go\nnode_modules/ (ignored)\nout/ (ignored)\n" +
			"src/\nsrc/.gitignore\nsrc/gen/ (ignored)\nsrc/out/\nsrc/out/c.go"},
		{"list_files", `{"pattern":"*.go"}`, "main.go\nsrc/out/c.go"},
		{"list_files", `{"path":"src/","pattern":"out/*"}`, "src/out/c.go"},
		{"list_files", `{"path":"src","pattern":"*.log"}`, "[No files.]"},
		{"list_files", `{"pattern":"[a"}`, `error: "[a" is not a valid glob`},
		{"search", `{"pattern":"(?i)needle"}`, "-- main.go\n1-one\nmain.go:2:needle two\n3-three\n-- src/out/c.go\n1-x\nsrc/out/c.go:2:Needle\n"},
		{"search", `{"pattern":"(?i)needle","glob":"src/**"}`, "-- src/out/c.go\n1-x\nsrc/out/c.go:2:Needle\n"},
		{"search", `{"pattern":"two$","path":"main.go"}`, "-- main.go\n1-one\nmain.go:2:needle two\n3-three\n"},
		{"search", `{"pattern":"needle","path":"node_modules/x"}`, "node_modules/x/a.js:1:needle\n"},
		{"search", `{"pattern":"absent"}`, "[No matches.]\n"},
		{"search", `{"pattern":"("}`, "error: error parsing regexp: missing closing ): `(`"},
	} {
		if actual := runTool(t, r, c.tool, c.input); actual != c.expected {
			t.Errorf("%s %s:\n got %q\nexpected %q", c.tool, c.input, actual, c.expected)
		}
	}
}

func TestSearchContext(t *testing.T) {
	r := newTestRepository(map[string]string{"a": "1\nf(\n3\nf(\n5\n6\n7\nf(\n9\n10\n", "b": strings.Repeat("x\n-\n", fewMatches+1)})
	for _, c := range []struct{ input, expected string }{
		{`{"pattern":"f(","context":1}`, "-- a\n1-1\na:2:f(\n3-3\na:4:f(\n5-5\n-- a\n7-7\na:8:f(\n9-9\n"},
		{`{"pattern":"f","context":999}`, "-- a\n1-1\na:2:f(\n3-3\na:4:f(\n5-5\n6-6\n7-7\na:8:f(\n9-9\n10-10\n"},
		{`{"pattern":"x"}`, "b:1:x\nb:3:x\nb:5:x\nb:7:x\nb:9:x\nb:11:x\n"},
	} {
		if actual := runTool(t, r, "search", c.input); actual != c.expected {
			t.Errorf("%s:\n got %q\nexpected %q", c.input, actual, c.expected)
		}
	}
}

func TestEncodedFilesAreReadAsText(t *testing.T) {
	for _, content := range []string{"\xef\xbb\xbfé\n", "\xff\xfe\xe9\x00\n\x00", "\xfe\xff\x00\xe9\x00\n", "\xe9\n"} {
		r := newTestRepository(map[string]string{"a": content})
		if actual := runTool(t, r, "read_file", `{"path":"a"}`); actual != "1\té\n" {
			t.Errorf("%q was read as %q", content, actual)
		}
	}
}

func TestLargeResultsAreTruncatedWithANotice(t *testing.T) {
	files := map[string]string{
		"wide.js": strings.Repeat("w", 5<<20) + "\nnext", "long.txt": strings.Repeat(strings.Repeat("l", 1999)+"\n", 100), "zebra/z": "",
	}
	for i := range 2 * maxListedEntries {
		files[fmt.Sprintf("a/%d", i)] = "many"
	}
	r := newTestRepository(files)
	for _, c := range []struct{ tool, input, expected string }{
		{"read_file", `{"path":"wide.js"}`, "the line goes on]\n2\tnext\n"},
		{"read_file", `{"path":"long.txt"}`, "Read on with offset"},
		{"list_files", `{}`, "zebra/\n[There are more."},
		{"search", `{"pattern":"many"}`, "[There are more."},
		{"search", `{"pattern":"w"}`, "Only the first 4 MiB"},
	} {
		if actual := runTool(t, r, c.tool, c.input); len(actual) > MaxResultBytes || !strings.Contains(actual, c.expected) {
			t.Errorf("%s %s returned %d bytes without %q", c.tool, c.input, len(actual), c.expected)
		}
	}
}

func TestFIFODoesNotBlock(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"AGENTS.md", ".gitignore"} {
		if err := syscall.Mkfifo(filepath.Join(dir, name), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	r := Repository{Files: os.DirFS(dir)}
	actual := r.ReadGuidance() + runTool(t, r, "read_file", `{"path":"AGENTS.md"}`) + runTool(t, r, "search", `{"pattern":"."}`)
	if expected := "error: AGENTS.md is not a regular file[No matches.]\n"; actual != expected {
		t.Errorf("got %q", actual)
	}
}

func TestGuidance(t *testing.T) {
	if actual := newTestRepository(map[string]string{"AGENTS.md": "agents\n", "CLAUDE.md": "claude"}).ReadGuidance(); actual != "agents" {
		t.Errorf("got %q", actual)
	}
	actual := newTestRepository(map[string]string{"CLAUDE.md": strings.Repeat("c", 1<<20)}).ReadGuidance()
	if len(actual) > maxDocumentBytes+100 || !strings.HasSuffix(actual, "c\n[The rest is in CLAUDE.md.]") {
		t.Errorf("got %d bytes", len(actual))
	}
}
