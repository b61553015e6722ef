package pathset

import (
	"strings"
	"testing"
)

func TestClean(t *testing.T) {
	for input, expected := range map[string]string{
		"./a": "a", "a//b": "a/b", "a/": "a", `a\b\c.go`: "a/b/c.go", `.\a\`: "a", "a/../b": "b",
		".": ".", "./": ".", "a/..": ".", "**/": "**", "./**/*.go": "**/*.go", "packages/*/": "packages/*/**",
		"vendor/three.js/": "vendor/three.js/", "conf.d/": "conf.d", "{api/,web/}": "{api/,web/}",
		"app/[[...slug]]/page.tsx": "app/[[...slug]]/page.tsx", ".github/**": ".github/**", ".gitignore": ".gitignore",
		"~backup": "~backup", "a:b": "a:b", "..a": "..a", "my notes/é.md": "my notes/é.md",
	} {
		if actual, err := Clean(input); actual != expected || err != nil {
			t.Errorf("Clean(%q) = %q, %v; expected %q", input, actual, err, expected)
		}
		if again, err := Clean(expected); again != expected || err != nil {
			t.Errorf("Clean(%q) = %q, %v; expected it unchanged", expected, again, err)
		}
	}
}

func TestCleanRejectsInvalidPatterns(t *testing.T) {
	for cause, patterns := range map[string][]string{
		"outside the repository": {
			"/srv/a", `\a`, `\\host\share`, `C:\a`, "c:/a", "C:", "~", "~/a", "~/../a",
			"..", "../a", "a/../../b", `..\a`, "{..,a}/b", "{/srv,a}",
		},
		".git":        {".git", ".GIT/config", "a/.Git/hooks/x", `a\.git`, "**/.git/**", ".{git,hg}", "GIT~1/x", ".git./x"},
		"valid glob":  {"a[", "a{b", "a}"},
		"empty":       {"", " ", "{,a}"},
		"NUL":         {"a\x00"},
		"longer than": {strings.Repeat("{a,b}", 40), strings.Repeat("{,}", 40), strings.Repeat("a", 5000)},
	} {
		for _, pattern := range patterns {
			if actual, err := Clean(pattern); err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("Clean(%.60q) = %q, %v; expected an error with %q", pattern, actual, err, cause)
			}
		}
	}
}

func TestCheckPath(t *testing.T) {
	for _, path := range []string{
		"a", "a b/é.go", "-rf", `a\b`, "a\nb", ".gitignore", ".github/x", "a.git", "git~2", "...", "a[", "~/x", "\xff",
	} {
		if err := CheckPath(path); err != nil {
			t.Errorf("CheckPath(%q) = %v", path, err)
		}
	}
	for _, path := range []string{
		"", ".", "..", "/a", "a/", "a//b", "./a", "a/../b", "a\x00", ".git", "a/.GiT/b", ".git.", ".git . /x",
		"GIT~1/x", ".git::$INDEX_ALLOCATION/x", `a\.git\x`, ".g\u200cit/x", "\ufeff.GIT",
	} {
		if CheckPath(path) == nil {
			t.Errorf("CheckPath(%q) passed", path)
		}
	}
}
