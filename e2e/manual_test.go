package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
)

var (
	codeBlockPattern = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```\n")
	// quotedCommandPattern matches a command in prose or in a table.
	quotedCommandPattern = regexp.MustCompile("`muster ([a-z]+)([^`]*)`")
	longFlagPattern      = regexp.MustCompile(`--[a-z-]+`)
	linkPattern          = regexp.MustCompile(`\]\(([^):]+)\)`)
	headingPattern       = regexp.MustCompile(`(?m)^#+ (.*)`)
	nonAnchorPattern     = regexp.MustCompile(`[^\w -]`)
)

// readManual returns the text of each documentation page by its path.
func readManual(t *testing.T) map[string]string {
	paths, err := filepath.Glob("../docs/*.md")
	requireNoError(t, err)
	pages := map[string]string{}
	for _, path := range append(paths, "../README.md") {
		text, err := os.ReadFile(path)
		requireNoError(t, err)
		pages[path] = string(text)
	}
	return pages
}

func TestManualNamesOnlyRealCommandsAndFlags(t *testing.T) {
	t.Parallel()
	h := newHarnessWithoutRepo(t)
	helpTexts := map[string]func() string{}
	for path, text := range readManual(t) {
		for _, quoted := range quotedCommandPattern.FindAllStringSubmatch(text, -1) {
			if helpTexts[quoted[1]] == nil {
				helpTexts[quoted[1]] = sync.OnceValue(func() string { return h.runMuster(0, quoted[1], "--help") })
			}
			for _, flag := range append(longFlagPattern.FindAllString(quoted[2], -1), "--help") {
				if !strings.Contains(helpTexts[quoted[1]](), flag+" ") {
					t.Errorf("%s has %s, but that command has no %s", path, quoted[0], flag)
				}
			}
		}
	}
}

func TestManualLinksResolve(t *testing.T) {
	t.Parallel()
	pages := readManual(t)
	targets := map[string]bool{}
	for path, text := range pages {
		for _, title := range headingPattern.FindAllStringSubmatch(codeBlockPattern.ReplaceAllString(text, ""), -1) {
			targets[path+"#"+strings.ReplaceAll(nonAnchorPattern.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-")] = true
		}
	}
	for path, text := range pages {
		for _, match := range linkPattern.FindAllStringSubmatch(text, -1) {
			file, anchor, _ := strings.Cut(match[1], "#")
			target := path
			if file != "" {
				target = filepath.Join(filepath.Dir(path), file)
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !targets[target+"#"+anchor] {
				t.Errorf("%s links to %s, which does not exist", path, match[1])
			}
		}
	}
}
