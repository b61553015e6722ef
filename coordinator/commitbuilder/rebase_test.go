package commitbuilder

import (
	"reflect"
	"strings"
	"testing"

	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

// rebaseOnto rebases edits from the base onto a commit with branchEdits, and returns the resulting contents by path.
func (r *testRepo) rebaseOnto(branchEdits []git.Edit, edits ...git.Edit) (map[string]string, job.RebaseReport) {
	r.t.Helper()
	archive, err := git.EncodeEdits(edits)
	checkError(r.t, err)
	rebased, report, err := r.RebaseEdits(r.t.Context(), r.base, r.mustImport(r.base, branchEdits...).Change.Commit, archive)
	checkError(r.t, err)
	rebasedEdits, err := git.DecodeEdits(rebased)
	checkError(r.t, err)
	contents := map[string]string{}
	for _, edit := range rebasedEdits {
		contents[edit.Path] = string(edit.Content)
	}
	return contents, report
}

func TestRebaseMergesAsTheQueueDoes(t *testing.T) {
	r := newTestRepo(t, spec.Settings{}, map[string]string{"a": "1\n2\n3\n4\n", "CHANGELOG.md": "old\n", "deleted": "x\n"})
	contents, report := r.rebaseOnto(
		[]git.Edit{newFileEdit("a", "one\n2\n3\n4\n"), newFileEdit("CHANGELOG.md", "theirs\nold\n")},
		newFileEdit("a", "1\n2\n3\nfour\n"), newFileEdit("CHANGELOG.md", "ours\nold\n"), git.Edit{Path: "deleted"}, newSymlinkEdit("link", "a"),
	)
	expected := map[string]string{"a": "one\n2\n3\nfour\n", "CHANGELOG.md": "theirs\nours\nold\n", "deleted": "", "link": "a"}
	if !reflect.DeepEqual(contents, expected) || !reflect.DeepEqual(report, job.RebaseReport{ChangedFiles: []string{"CHANGELOG.md", "a"}}) {
		t.Errorf("got %q with %+v, expected %q", contents, report, expected)
	}
}

func TestRebaseMarksConflictsInTextFiles(t *testing.T) {
	r := newTestRepo(t, spec.Settings{}, map[string]string{"edited": "Heading\n=======\nold"})
	contents, report := r.rebaseOnto(
		[]git.Edit{newFileEdit("added", "theirs\n"), newFileEdit("edited", "Heading\n=======\ntheirs")},
		newFileEdit("added", "ours\n"), newFileEdit("edited", "Heading\n=======\nours"),
	)
	formatConflict := func(base string) string {
		return "<<<<<<< muster: the branch\ntheirs\n||||||| muster: before both changes\n" + base + "=======\nours\n>>>>>>> muster: your edits\n"
	}
	expected := map[string]string{"added": formatConflict(""), "edited": "Heading\n=======\n" + formatConflict("old\n")}
	expectedConflicts := []job.Conflict{
		{Path: "added", HasMarkers: true, Excerpt: expected["added"]},
		{Path: "edited", HasMarkers: true, MarkerLikeLineCount: 1, Excerpt: expected["edited"]},
	}
	if !reflect.DeepEqual(contents, expected) || !reflect.DeepEqual(report.Conflicts, expectedConflicts) {
		t.Errorf("got %q with %+v, expected %q", contents, report.Conflicts, expected)
	}
	if _, err := r.tryImport(r.base, newFileEdit("moved", contents["added"])); err == nil || !strings.Contains(err.Error(), "moved has unresolved conflict markers") {
		t.Errorf("importing the markers returned %v, expected a refusal", err)
	}
	r.mustImport(r.base, newFileEdit("fixture", "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> topic\n"))
}

func TestRebaseKeepsTheBranchsVersionOfOtherConflicts(t *testing.T) {
	formatPointer := func(digit string) string {
		return "version https://git-lfs.github.com/spec/v1\noid sha256:" + strings.Repeat(digit, 64) + "\nsize 5\n"
	}
	for name, c := range map[string]struct {
		branchEdit, edit git.Edit
		expectedTexts    []string
	}{
		"deleted on the branch": {git.Edit{Path: "a"}, newFileEdit("a", "ours\n"), []string{"deleted file", "+ours"}},
		"deleted by the agent":  {newFileEdit("a", "theirs\n"), git.Edit{Path: "a"}, []string{"+theirs", "deleted file"}},
		"binary":                {newFileEdit("a", "\x00theirs"), newFileEdit("a", "\x00ours"), []string{"Binary files"}},
		"LFS pointer":           {newFileEdit("a", formatPointer("1")), newFileEdit("a", formatPointer("2")), []string{"sha256:1", "sha256:2"}},
		"file and directory":    {newFileEdit("b", "theirs\n"), newFileEdit("b/c", "ours\n"), []string{"+theirs", "+ours"}},
		"lock file":             {newFileEdit("lock", "theirs\n"), newFileEdit("lock", "ours\n"), []string{"make lock"}},
	} {
		t.Run(name, func(t *testing.T) {
			settings := spec.Settings{Regenerate: []spec.Regenerate{{Files: []string{"lock"}, Run: "make lock"}}}
			contents, report := newTestRepo(t, settings, map[string]string{"a": "old\n"}).rebaseOnto([]git.Edit{c.branchEdit}, c.edit)
			if len(contents) > 0 || len(report.Conflicts) != 1 || report.Conflicts[0].HasMarkers {
				t.Fatalf("got %q with %+v, expected no edit and one conflict without markers", contents, report.Conflicts)
			}
			for _, expected := range c.expectedTexts {
				if conflict := report.Conflicts[0]; !strings.Contains(conflict.Excerpt+conflict.RegenerateCommand, expected) {
					t.Errorf("%+v lacks %q", conflict, expected)
				}
			}
		})
	}
}
