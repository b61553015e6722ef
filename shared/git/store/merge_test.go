package store

import (
	"testing"

	"github.com/muster/muster/shared/git/gittest"
)

func TestMergeText(t *testing.T) {
	objects, _ := newStore(t, "sha1")
	base := []byte("a\n=======\nc\n")
	ours := []byte("ours\n=======\nc\n")

	hunks, err := objects.MergeText(t.Context(), ours, base, []byte("a\n=======\ntheirs\n"))
	gittest.RequireNoError(t, err)
	gittest.AssertEqual(t, hunks, []Hunk{{Merged: []string{"ours\n=======\ntheirs\n"}}})

	hunks, err = objects.MergeText(t.Context(), ours, base, []byte("theirs\n=======\nc\n"))
	gittest.RequireNoError(t, err)
	gittest.AssertEqual(t, hunks, []Hunk{
		{Ours: []string{"ours\n"}, Base: []string{"a\n"}, Theirs: []string{"theirs\n"}},
		{Merged: []string{"=======\n", "c\n"}},
	})

	_, err = objects.MergeText(t.Context(), ours, base, []byte("\x00"))
	gittest.AssertEqual(t, err, ErrBinary)
}
