package git_test

import (
	"archive/tar"
	"bytes"
	"strings"
	"testing"

	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/git/gittest"
)

func TestEditsSurviveEncoding(t *testing.T) {
	pointer := git.LFSPointer{OID: strings.Repeat("ab", 32), Size: 7}
	expected := []git.Edit{
		{Path: "deleted"},
		{Path: "empty", Mode: git.ModeRegular, Content: []byte{}},
		{Path: "dir/\xff\nscript", Mode: git.ModeExecutable, Content: []byte("exit")},
		{Path: "symlink", Mode: git.ModeSymlink, Content: []byte("../target")},
		{Path: "lfs", Mode: git.ModeRegular, Content: pointer.Encode(), Pointer: pointer},
		{Path: "text-of-a-pointer", Mode: git.ModeRegular, Content: pointer.Encode()},
	}
	archive, err := git.EncodeEdits(expected)
	gittest.RequireNoError(t, err)
	actual, err := git.DecodeEdits(archive)
	gittest.RequireNoError(t, err)
	gittest.AssertEqual(t, actual, expected)
}

func TestDecodeEditsRejectsInvalidEntries(t *testing.T) {
	for expected, header := range map[string]tar.Header{
		"neither a file nor": {Name: "fifo", Typeflag: tar.TypeFifo},
		"100 MiB":            {Name: "large", Typeflag: tar.TypeReg, Size: git.MaxChangeBytes + 1},
		"unexpected EOF":     {Name: "truncated", Typeflag: tar.TypeReg, Size: 1},
	} {
		var archive bytes.Buffer
		gittest.RequireNoError(t, tar.NewWriter(&archive).WriteHeader(&header))
		_, err := git.DecodeEdits(archive.Bytes())
		gittest.AssertErrorContains(t, err, expected)
	}
}
