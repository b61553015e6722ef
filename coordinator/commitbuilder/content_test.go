package commitbuilder

import (
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/shared/git"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/spec"
)

func TestAddedKeysAreRefusedWithFileAndLine(t *testing.T) {
	committedKey := "ghp_" + strings.Repeat("madeUp", 6)
	newKey := "ghp_" + strings.Repeat("upMade", 6)
	r := newTestRepo(t, spec.Settings{SecretFixtures: []string{"testdata"}}, map[string]string{"old.py": committedKey + "\n"})

	_, err := r.tryImport(r.base, newFileEdit("old.py", committedKey+"\n\n"+newKey), newFileEdit("k.py", newKey))
	failure := job.AsFailure(err)
	if failure == nil || failure.Cause != job.CauseTaskFailed || !strings.Contains(failure.Reason, "k.py:1, old.py:3;") || strings.Contains(failure.Reason, newKey) {
		t.Errorf("error = %v", err)
	}
	r.mustImport(r.base, newFileEdit("testdata/k.py", newKey))
	r.mustImport(r.base, git.Edit{Path: "old.py"}, newFileEdit("moved.py", committedKey))
}

func TestUndeclaredArtifactsNeedApproval(t *testing.T) {
	base := map[string]string{"web/package.json": "{}", "vendor/lib/a.go": "", "tools/old.so": "old"}
	largeBinary := strings.Repeat("\x00", 1<<20)
	r := newTestRepo(t, spec.Settings{}, base)
	for _, c := range []struct {
		path, content, declared, expected string
	}{
		{path: "node_modules/p/node_modules/q/index.js", expected: "node_modules/"},
		{path: "web/node_modules/p/index.js", declared: "web", expected: "web/node_modules/"},
		{path: "web/dist/app.js", declared: "**", expected: "web/dist/"},
		{path: "src/__pycache__/a.pyc", expected: "src/__pycache__/"},
		{path: "Main.class", declared: ".", expected: "Main.class"},
		{path: "web/.env.local", declared: "web/*", expected: "web/.env.local"},
		{path: "app", content: "\x7fELF", expected: "app"},
		{path: "data.bin", content: largeBinary, expected: "data.bin"},

		{path: "web/dist/app.js", declared: "web/dist"},
		{path: "lib/x.so", declared: "lib/*.so"},
		{path: "assets/video.mp4", content: largeBinary, declared: "assets"},
		{path: "vendor/other/b.go"},
		{path: "tools/old.so", content: "new"},
		{path: "internal/build/build.go"},
		{path: ".env.example"},
		{path: "icon.png", content: "\x89PNG\x00"},
		{path: "data.csv", content: strings.Repeat("1,2\n", 1<<19)},
	} {
		archive, err := git.EncodeEdits([]git.Edit{newFileEdit(c.path, c.content)})
		checkError(t, err)
		task := &spec.Task{ID: "T", AffectedFiles: strings.Fields(c.declared)}
		change, err := r.ImportChange(t.Context(), task, r.base, r.base, archive, time.Unix(1e9, 0))
		checkError(t, err)
		if actual := strings.TrimPrefix(strings.Join(change.ApprovalReasons, ","), "adds undeclared artifacts "); actual != c.expected {
			t.Errorf("%s, with %q declared: approval reasons = %q, expected %q", c.path, c.declared, actual, c.expected)
		}
	}
	unattended := newTestRepo(t, spec.Settings{RequireApproval: []spec.Approval{}}, base)
	if approvalReasons := unattended.mustImport(unattended.base, newFileEdit("dist/app.js", "")).Change.ApprovalReasons; approvalReasons != nil {
		t.Errorf("without artifacts in require_approval, the change needs %v", approvalReasons)
	}
}
