package store

import (
	"bytes"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/git/gittest"
)

// measureAllocation returns the bytes that the process allocates while action runs.
func measureAllocation(action func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	action()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestLargeChangeIsCopiedOnce(t *testing.T) {
	const fileSize = 10 << 20
	const slack = 6 << 20
	content := make([]byte, fileSize)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	edits := []git.Edit{
		{Path: strings.Repeat("long/", 60) + "é", Mode: git.ModeRegular, Content: content},
		{Path: "deleted"},
		{Path: "second", Mode: git.ModeExecutable, Content: content[1:]},
	}
	objects, base := newStore(t, "sha1")
	var archive []byte
	var decoded []git.Edit
	var err error
	encodeBytes := measureAllocation(func() { archive, err = git.EncodeEdits(edits) })
	gittest.RequireNoError(t, err)
	importBytes := measureAllocation(func() {
		decoded, err = git.DecodeEdits(archive)
		gittest.RequireNoError(t, err)
		_, err = objects.ApplyEdits(base, decoded)
	})
	gittest.RequireNoError(t, err)
	if encodeBytes > 2*fileSize+slack || importBytes > slack {
		t.Errorf("a change of %d bytes allocated %d bytes to encode and %d to import", 2*fileSize, encodeBytes, importBytes)
	}
	for i, e := range edits {
		if decoded[i].Path != e.Path || decoded[i].Mode != e.Mode || !bytes.Equal(decoded[i].Content, e.Content) {
			t.Errorf("edit %d differs after decoding", i)
		}
	}
	stored, err := objects.ReadBlob(objects.ComputeObjectID("blob", content))
	if err != nil || !bytes.Equal(stored, content) {
		t.Errorf("the stored blob differs from the content (error: %v)", err)
	}
	if _, err := git.DecodeEdits(archive[:fileSize/2]); err == nil {
		t.Error("a truncated archive was accepted")
	}
}
