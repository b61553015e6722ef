package commitbuilder

import (
	"path"
	"strings"

	"github.com/muster/muster/shared/git"
)

// hasUnionAttribute reports whether the .gitattributes files of the base commit give file the attribute merge=union.
// The base is used so that no change can alter how changes are merged.
func (b *Builder) hasUnionAttribute(file string) (bool, error) {
	base, err := b.store.ReadCommit(b.config.Base)
	if err != nil {
		return false, err
	}
	var attributes git.Attributes
	directory := ""
	for name := range strings.SplitSeq(file, "/") {
		entry, _, err := b.store.LookupPath(base.Tree, path.Join(directory, ".gitattributes"))
		if err != nil {
			return false, err
		}
		if entry.Mode.IsFile() {
			content, err := b.store.ReadBlob(entry.ID)
			if err != nil {
				return false, err
			}
			attributes.AddFile(directory, string(content))
		}
		directory = path.Join(directory, name)
	}
	return attributes.GetValue(file, "merge") == "union", nil
}
