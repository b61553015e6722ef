package toolloop

import (
	"path"
	"regexp"
	"slices"

	"github.com/git-pkgs/gitignore"
)

const maxIgnoreFileBytes = 256 << 10

// alwaysIgnored lists the directories that would dominate a listing even if .gitignore omits them.
var alwaysIgnored = []string{".git", "node_modules", ".venv", "__pycache__"}

var globSyntaxPattern = regexp.MustCompile(`[\\*?[]`)

// ignoreRules holds the patterns of the .gitignore files that one traversal has loaded.
type ignoreRules struct {
	repository Repository
	matcher    *gitignore.Matcher
}

// newIgnoreRules loads the .gitignore files above start. The caller asked for start explicitly, so neither start nor
// one of its ancestors counts as ignored.
func newIgnoreRules(repository Repository, start string) ignoreRules {
	if start == "." {
		// With an empty root, the matcher reads neither the disk nor the user's git configuration.
		return ignoreRules{repository: repository, matcher: gitignore.New("")}
	}
	parent := path.Dir(start)
	rules := newIgnoreRules(repository, parent)
	rules.loadDirectory(parent)
	rules.addPatterns("!/"+globSyntaxPattern.ReplaceAllString(path.Base(start), `\$0`)+"/", parent)
	return rules
}

// loadDirectory adds the .gitignore in dir, if there is one. Later patterns take precedence, so a directory must be
// loaded after its ancestors.
func (r ignoreRules) loadDirectory(dir string) {
	patterns, _ := r.repository.ReadText(path.Join(dir, ".gitignore"), maxIgnoreFileBytes)
	r.addPatterns(patterns, dir)
}

func (r ignoreRules) addPatterns(patterns, dir string) {
	if dir == "." {
		dir = ""
	}
	r.matcher.AddPatterns([]byte(patterns), dir)
}

func (r ignoreRules) isIgnored(e entry) bool {
	return slices.Contains(alwaysIgnored, e.Name()) || r.matcher.MatchPath(e.path, e.IsDir())
}
