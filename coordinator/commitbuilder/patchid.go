package commitbuilder

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/muster/muster/coordinator/mission"
)

// ComputePatchID returns the value for change.PatchID. Unlike `git patch-id`, it distinguishes white space.
func (b *Builder) ComputePatchID(ctx context.Context, change *mission.Change) (string, error) {
	patch, err := b.store.DiffText(ctx, change.Start, change.Commit)
	if err != nil {
		return "", err
	}
	return hashPatch(patch), nil
}

// hashPatch hashes patch without what a rebase changes: the line numbers, and the blob ids of text files.
func hashPatch(patch string) string {
	hash := sha256.New()
	var indexLine string
	for line := range strings.Lines(patch) {
		switch {
		case strings.HasPrefix(line, "index "):
			indexLine = line
		case strings.HasPrefix(line, "Binary files "):
			fmt.Fprint(hash, indexLine, line)
		case strings.HasPrefix(line, "@@ "):
			_, functionName, _ := strings.Cut(line[len("@@ "):], "@@")
			fmt.Fprint(hash, "@@", functionName)
		default:
			fmt.Fprint(hash, line)
		}
	}
	return fmt.Sprintf("%.16x", hash.Sum(nil))
}
