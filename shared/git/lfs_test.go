package git_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/git/gittest"
)

func TestParsePointer(t *testing.T) {
	expected := git.LFSPointer{OID: strings.Repeat("ab", 32), Size: 7}
	encoded := string(expected.Encode())
	for text, isValid := range map[string]bool{
		encoded: true,
		strings.ReplaceAll(encoded, "\n", "\r\n"):                   true,
		encoded + "appended\n":                                      false,
		strings.Replace(encoded, "ab", "..", 1):                     false,
		strings.Replace(encoded, "oid", "ext-0-x sha256:0\noid", 1): false,
	} {
		actual, ok := git.ParsePointer([]byte(text))
		if ok != isValid || ok && actual != expected {
			t.Errorf("ParsePointer(%q) = %v, %t", text, actual, ok)
		}
	}
}

func TestLFSDirectoryStoresOnlyMatchingContent(t *testing.T) {
	directory := git.LFSDirectory(t.TempDir())
	pointer, err := git.ComputePointer(strings.NewReader("content"))
	gittest.RequireNoError(t, err)
	for _, content := range []string{"CONTENT", "conten", "content!"} {
		err := directory.Add(pointer, strings.NewReader(content))
		if !errors.Is(err, git.ErrContentMismatch) || directory.Has(pointer) {
			t.Errorf("Add(%q) returned %v, expected a mismatch and no object", content, err)
		}
	}
	gittest.RequireNoError(t, directory.Add(pointer, strings.NewReader("content")))
	gittest.RequireNoError(t, directory.VerifyAll())
	gittest.AssertEqual(t, gittest.RunShell(t, string(directory), "ls -A tmp"), "")

	gittest.RunShell(t, string(directory), "printf CONTENT > $(find objects -type f)")
	gittest.AssertErrorContains(t, directory.VerifyAll(), pointer.OID)
}
