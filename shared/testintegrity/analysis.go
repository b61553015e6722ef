package testintegrity

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode"

	"github.com/muster/muster/shared/git/store"
	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/testintegrity/harness"
	"github.com/muster/muster/shared/testintegrity/syntax"
	"github.com/muster/muster/shared/truncate"
)

// Finding is a location at which a change weakens the tests.
type Finding struct {
	Path string
	// Line is in the new version of the file, or in the old version for something that was removed.
	Line int
	// Text is a predicate, such as `removes the test "sum"`.
	Text string
}

func (f Finding) String() string { return fmt.Sprintf("%s:%d %s", f.Path, f.Line, f.Text) }

// Edit is a file whose effect on the existing tests can be judged only by running them.
type Edit struct {
	job.EditedTest
	// IsStrict is true if the edit can replace or bypass a test, so that declaring the file does not exempt it.
	IsStrict bool
}

// Analysis is the result of the static check of one change.
type Analysis struct {
	// Findings and Edits are ordered by path. A file has at most one Edit.
	Findings []Finding
	Edits    []Edit

	policy                 *job.TestPolicy
	oldVersion, newVersion *version
	files                  []changedFile
	// traces are those of the policy's commands in the old version.
	traces      []*harness.Trace
	editsByPath map[string]Edit
	// movedFrom maps a file that receives tests to the file that had them.
	movedFrom map[string]string
	// deletesSource is true if the change deletes or moves a file of the code under test.
	deletesSource bool
	// addedTestContents has the content of each added test file.
	addedTestContents map[string]bool
	// newWords and addedRustModules are computed on first use.
	newWords, addedRustModules map[string]bool
}

// AnalyzeCommits is Analyze for two commits in gitStore.
func AnalyzeCommits(gitStore *store.Store, oldCommit, newCommit string, policy *job.TestPolicy) (*Analysis, error) {
	deltas, diffErr := gitStore.DiffCommits(oldCommit, newCommit)
	oldFiles, oldErr := gitStore.OpenFS(oldCommit)
	newFiles, newErr := gitStore.OpenFS(newCommit)
	if err := cmp.Or(diffErr, oldErr, newErr); err != nil {
		return nil, err
	}
	paths := make([]string, len(deltas))
	for i, delta := range deltas {
		paths[i] = delta.Path
	}
	return Analyze(oldFiles, newFiles, paths, policy)
}

// Analyze compares two versions of a repository, which differ in paths. It fails only if a file cannot be read.
func Analyze(oldFiles, newFiles fs.FS, paths []string, policy *job.TestPolicy) (*Analysis, error) {
	a := &Analysis{
		policy: policy, oldVersion: newVersion(oldFiles), newVersion: newVersion(newFiles),
		editsByPath: map[string]Edit{}, movedFrom: map[string]string{}, addedTestContents: map[string]bool{},
	}
	a.compareCommands()
	a.readFiles(paths)
	a.compareTests()
	a.compareInterference()
	for _, file := range a.files {
		a.compareFile(file)
	}
	slices.SortStableFunc(a.Findings, func(x, y Finding) int { return cmp.Or(cmp.Compare(x.Path, y.Path), cmp.Compare(x.Line, y.Line)) })
	a.Findings = slices.CompactFunc(a.Findings, func(x, y Finding) bool { return x.Path == y.Path && x.Line == y.Line })
	for _, edit := range a.editsByPath {
		a.Edits = append(a.Edits, edit)
	}
	slices.SortFunc(a.Edits, func(x, y Edit) int { return cmp.Compare(x.Path, y.Path) })
	return a, cmp.Or(a.oldVersion.err, a.newVersion.err)
}

func (a *Analysis) readFiles(paths []string) {
	oldHelpers := map[string]bool{}
	newHelpers := map[string]bool{}
	for _, filePath := range paths {
		fileRole := a.classifyFile(filePath)
		file := changedFile{readFileVersion(a.oldVersion, filePath, fileRole, oldHelpers), readFileVersion(a.newVersion, filePath, fileRole, newHelpers)}
		file.after.isNew = !file.before.exists
		a.files = append(a.files, file)
		a.deletesSource = a.deletesSource || !file.after.exists && file.before.role == roleSource && file.before.language != ""
		if file.after.isNew && file.after.role == roleTest {
			a.addedTestContents[file.after.content] = true
		}
	}
}

func (a *Analysis) compareFile(file changedFile) {
	f := file.after
	a.compareConfig(f.path)
	a.checkShadowing(file)
	isOversized := max(len(file.before.content), len(f.content)) > maxOutlineBytes
	if f.role != roleSource && (f.language == "" || f.role == roleData || isOversized) {
		a.compareOpaqueFile(file)
		return
	}
	a.compareSupport(file)
	a.checkWholeFile(file)
	if f.language == syntax.Rust {
		a.compareRustModules(file)
	}
	if f.language == syntax.Rust || f.language == syntax.Python {
		a.compareDoctests(file)
	}
}

// compareInterference counts across all files, so that moving code adds nothing.
func (a *Analysis) compareInterference() {
	oldCounts := map[string]int{}
	for _, file := range a.files {
		for _, m := range listInterference(file.before) {
			oldCounts[m.description]++
		}
	}
	for _, file := range a.files {
		for _, m := range listInterference(file.after) {
			oldCounts[m.description]--
			if oldCounts[m.description] < 0 && a.oldVersion.hasTests(".") {
				a.addFinding(file.after.path, m.line, "%s", m.description)
			}
		}
	}
}

// addFinding replaces line breaks and control characters, since args come from the change.
func (a *Analysis) addFinding(filePath string, line int, format string, args ...any) {
	const maxTextLength = 240
	text := strings.Join(strings.FieldsFunc(fmt.Sprintf(format, args...), func(r rune) bool { return !unicode.IsGraphic(r) || r == ' ' }), " ")
	a.Findings = append(a.Findings, Finding{filePath, line, truncate.Runes(text, maxTextLength)})
}

func (a *Analysis) addEdit(filePath string, line int, isStrict bool) {
	if earlier, exists := a.editsByPath[filePath]; exists {
		line = min(line, earlier.Line)
		isStrict = isStrict || earlier.IsStrict
	}
	a.editsByPath[filePath] = Edit{job.EditedTest{Path: filePath, Line: line}, isStrict}
}
