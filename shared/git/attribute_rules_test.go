package git_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/git/gittest"
)

func TestAttributesAgreeWithGit(t *testing.T) {
	files := []struct{ directory, content string }{
		{"", "# *.go merge=union\n[attr]log merge=union -diff\n*.jsonl\tmerge=union\r\n/top.txt merge=union\ndocs/*.md merge=union\n" +
			"deep/** merge=union\n**/any/x merge=union\ndirectory merge=union\nslash/ merge=union\n*.log log\nraw.log -log\n" +
			"image.jsonl binary\n\"with space\" merge=union\n{a,b}.c merge=union\nlast merge=union merge=ours\n[xy].h merge\n"},
		{"sub", "own.jsonl !merge\nno.jsonl -merge\n/here merge=union\n[attr]nested merge=union\n*.n nested\n"},
	}
	root := t.TempDir()
	var attributes git.Attributes
	for _, file := range files {
		attributes.AddFile(file.directory, file.content)
		gittest.RunShell(t, root, "mkdir -p ./"+file.directory)
		if err := os.WriteFile(filepath.Join(root, file.directory, ".gitattributes"), []byte(file.content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	paths := append(strings.Fields("a.go a.jsonl sub/x/a.jsonl top.txt sub/top.txt docs/a.md docs/x/a.md sub/docs/a.md deep deep/a deep/x/a "+
		"any/x sub/any/x directory/a slash slash/a a.log raw.log image.jsonl a.c {a,b}.c last x.h z.h sub/own.jsonl own.jsonl sub/no.jsonl "+
		"sub/here sub/x/here here subway/here sub/a.n"), "with space")
	gittest.RunShell(t, root, "git init -q")
	for _, path := range paths {
		_, expected, _ := strings.Cut(gittest.RunShell(t, root, "git check-attr merge -- '"+path+"' 2>/dev/null"), ": merge: ")
		if actual := attributes.GetValue(path, "merge"); actual != expected {
			t.Errorf("merge is %q for %s, expected %q", actual, path, expected)
		}
	}
}
