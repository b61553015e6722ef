package checkout

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/muster/muster/shared/git"
)

// HistorySource is a History that has been read from a checkout, and whose objects can be packed from there.
type HistorySource struct {
	git.History
	objectsDir string
	// tips are the base's parents and the targets of the refs. The base itself is packed separately.
	tips []string
}

const branchPrefix = "refs/heads/"

// mainlineBranches are the names that tools conventionally compare a branch with.
var mainlineBranches = []string{"main", "master", "trunk", "develop"}

// ReadHistory takes a snapshot of the refs that workspaces on base expose. The result has no layers yet.
func (c *Checkout) ReadHistory(ctx context.Context, base string) (*HistorySource, error) {
	output, err := c.runner.ReadOutput(ctx, "rev-parse", "--path-format=absolute", "--git-path", "objects", "--git-path", "shallow", base+"^@")
	if err != nil {
		return nil, err
	}
	lines := strings.Split(output, "\n")
	shallow, err := os.ReadFile(lines[1])
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	refs, err := c.listRefs(ctx)
	if err != nil {
		return nil, err
	}
	source := &HistorySource{
		History:    git.History{Base: base, Shallow: strings.Fields(string(shallow)), Partial: c.isPartial(ctx)},
		objectsDir: lines[0],
		tips:       lines[2:],
	}
	source.addRefs(selectRefs(refs, base))
	return source, nil
}

// addRefs requires refs to be sorted by name.
func (s *HistorySource) addRefs(refs []listedRef) {
	s.PackedRefs = []byte("# pack-refs with: sorted \n")
	for _, ref := range refs {
		if ref.name == git.OriginHeadRef && ref.symbolicTarget != "" {
			s.OriginHead = ref.symbolicTarget
			continue
		}
		s.PackedRefs = fmt.Appendf(s.PackedRefs, "%s %s\n", ref.objectID, ref.name)
		if ref.objectID != s.Base {
			s.tips = append(s.tips, ref.objectID)
		}
	}
	slices.Sort(s.tips)
	s.tips = slices.Compact(s.tips)
}

// listedRef is a line of git for-each-ref.
type listedRef struct{ name, objectID, symbolicTarget, upstream string }

// listRefs returns the branches, remote-tracking branches and tags, sorted by name.
func (c *Checkout) listRefs(ctx context.Context) ([]listedRef, error) {
	output, err := c.runner.RunWithInput(ctx, "", "for-each-ref", "--sort=refname",
		"--format=%(refname)%00%(objectname)%00%(symref)%00%(upstream)", "refs/heads", "refs/remotes", "refs/tags")
	if err != nil {
		return nil, err
	}
	var refs []listedRef
	for line := range strings.Lines(output) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\x00")
		refs = append(refs, listedRef{fields[0], fields[1], fields[2], fields[3]})
	}
	return refs, nil
}

// selectRefs keeps the tags, origin/HEAD, the refs that point at base, and the base and mainline branches,
// each with its upstream and its counterpart on origin. Other branches may hold private work, and are omitted.
func selectRefs(refs []listedRef, base string) []listedRef {
	selected := map[string]bool{git.OriginHeadRef: true}
	selectBranch := func(name string) {
		selected[branchPrefix+name] = true
		selected[git.OriginPrefix+name] = true
	}
	for _, name := range mainlineBranches {
		selectBranch(name)
	}
	for _, ref := range refs {
		branch, isBranch := strings.CutPrefix(ref.name, branchPrefix)
		switch {
		case ref.name == git.OriginHeadRef && ref.symbolicTarget != "":
			selected[ref.symbolicTarget] = true
			selectBranch(strings.TrimPrefix(ref.symbolicTarget, git.OriginPrefix))
		case ref.objectID == base && isBranch:
			selectBranch(branch)
		case ref.objectID == base, strings.HasPrefix(ref.name, "refs/tags/"):
			selected[ref.name] = true
		}
	}
	for _, ref := range refs {
		if selected[ref.name] && ref.upstream != "" {
			selected[ref.upstream] = true
		}
	}
	return slices.DeleteFunc(refs, func(ref listedRef) bool { return !selected[ref.name] })
}
