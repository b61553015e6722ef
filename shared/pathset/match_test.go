package pathset

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
)

func TestMatch(t *testing.T) {
	for _, c := range []struct{ pattern, matching, nonMatching string }{
		{".", "a a/b", ""},
		{"api", "api api/x/y.go", "apix x/api"},
		{"api/", "api api/x", "apix"},
		{"three.js", "three.js three.js/x", "three.jsx"},
		{"api/*.go", "api/a.go api/.go", "api/sub/a.go api/a.md a.go"},
		{"api/*", "api/a", "api/a/b"},
		{"**/go.mod", "go.mod a/b/go.mod", "xgo.mod **"},
		{"packages/*/src", "packages/a/src/x.ts", "packages/a/b/src/x.ts"},
		{"{api,web/ui}", "api/x web/ui/x", "web/x"},
		{"a.{md,{r,t}st}", "a.md a.rst a.tst", "a.st"},
		{"app/[id]/page.tsx", "app/[id]/page.tsx app/i/page.tsx", "app/id/page.tsx"},
		{"app/[id]", "app/[id]/page.tsx", "app/[slug]/page.tsx"},
		{"app/[id]/*.tsx", "app/[id]/page.tsx", "app/[id]/x/page.tsx"},
		{"{{name}}/*.py", "{{name}}/setup.py", "x/setup.py"},
		{"a[!x]b", "a-b", "a/b axb"},
	} {
		for path := range strings.FieldsSeq(c.matching + " " + c.nonMatching) {
			expected := slices.Contains(strings.Fields(c.matching), path)
			if actual := Match([]string{"other", c.pattern}, path); actual != expected {
				t.Errorf("Match(%q, %q) = %v", c.pattern, path, actual)
			}
		}
	}
}

func TestOverlap(t *testing.T) {
	for expected, pairs := range map[bool][]string{
		true: {
			". a", "a a", "api api/x.go", "api/ api", "docs **/*.md", "api/*.go api/x*", "api/** **/*.go", "api/* api/sub",
			".github **/*.yml", "conf.d **/*.conf", "three.js/ **/*.md", "three.js three.js/src/*.c", "**/*.md README.md",
			"[a-f]* [!a-e]*", "*.{go,md} *.md", "app/[id]/page.tsx app/*/page.tsx", "app/[id] app/[id]/page.tsx",
		},
		false: {
			"api/*.go api/*.md", "api/*.go api/sub/x.go", "api apix", "**/*.md main.go", "**/*.go **/*.md", "*/*.md main.go",
			"api/** web/**", "[a-f]* [g-z]*", "*.{go,md} *.py", "**/go.mod **/*.md", "Makefile **/*.go",
			"app/[id]/page.tsx app/[slug]/page.tsx", "? ??", "a*.go b*.go",
		},
	} {
		for _, pair := range pairs {
			a, b, _ := strings.Cut(pair, " ")
			if Overlap(a, b) != expected || Overlap(b, a) != expected {
				t.Errorf("Overlap(%q, %q) is not %v", a, b, expected)
			}
		}
	}
}

func generatePattern(r *rand.Rand) string {
	choices := []string{"a", "a", "b", "b", "ab", "*", "**", "a*", "*b", "?", "[ab]", "[!a]", "{a,b/a}", "{ab,b*}"}
	elements := make([]string, 1+r.IntN(3))
	for i := range elements {
		elements[i] = choices[r.IntN(len(choices))]
	}
	return strings.Join(elements, "/")
}

func generatePaths(depth int) (paths []string) {
	for _, name := range []string{"a", "b", "ab", "[ab]"} {
		paths = append(paths, name)
		if depth > 1 {
			for _, rest := range generatePaths(depth - 1) {
				paths = append(paths, name+"/"+rest)
			}
		}
	}
	return paths
}

func TestPatternsThatShareAPathOverlap(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	paths := generatePaths(3)
	for range 1000 {
		a := generatePattern(r)
		b := generatePattern(r)
		overlap := Overlap(a, b)
		if overlap != Overlap(b, a) {
			t.Fatalf("Overlap(%q, %q) depends on the order", a, b)
		}
		for _, path := range paths {
			matched := Match([]string{a}, path)
			if !matched && doublestar.MatchUnvalidated(a, path) {
				t.Fatalf("%q does not match %q, unlike in doublestar", a, path)
			}
			if !overlap && matched && Match([]string{b}, path) {
				t.Fatalf("%q and %q both match %q, but do not overlap", a, b, path)
			}
		}
	}
}

func TestIndexAgreesWithOverlap(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	pattern := func() string {
		if r.IntN(5) == 0 {
			return []string{".", "a.js", "a.js/", "a.js/b", "a/"}[r.IntN(5)]
		}
		return generatePattern(r)
	}
	var index, replica Index[int]
	var held [4][]string
	for range 3000 {
		holder := r.IntN(len(held))
		if r.IntN(2) == 0 {
			index.Remove(holder)
			replica.Remove(holder)
			held[holder] = nil
		} else {
			added := []string{pattern()}
			index.Add(holder, added)
			replica.Add(holder, added)
			held[holder] = append(held[holder], added...)
		}
		query := pattern()
		var expected []int
		for holder, patterns := range held {
			for _, p := range patterns {
				if Overlap(p, query) {
					expected = append(expected, holder)
				}
			}
		}
		if actual := slices.Sorted(index.FindAll(query)); !slices.Equal(actual, expected) {
			t.Fatalf("All(%q) = %v among %q; expected %v", query, actual, held, expected)
		}
		actual, found := index.Find(query)
		if again, _ := replica.Find(query); found != slices.Contains(expected, actual) || found != (expected != nil) || again != actual {
			t.Fatalf("Find(%q) = %v, %v and %v among %q", query, actual, found, again, held)
		}
	}
	for holder := range held {
		index.Remove(holder)
	}
	if len(index.buckets)+len(index.entriesByHolder) > 0 {
		t.Errorf("an empty index keeps %v", index)
	}
}

// Each comparison allocates, so allocations count the work without a clock.
func TestFindingALiteralCostsTheSameAmongManyHolders(t *testing.T) {
	cost := func(holders int) float64 {
		var index Index[int]
		for i := range holders {
			index.Add(i, []string{fmt.Sprintf("src/pkg/%d.go", i), "shared.go"})
		}
		return testing.AllocsPerRun(10, func() {
			for _, pattern := range []string{"src/pkg/free.go", "src/pkg/1.go", "src", "shared.go", "."} {
				index.Find(pattern)
			}
		})
	}
	few := cost(2)
	many := cost(5000)
	if many > few {
		t.Errorf("%v allocations with 5000 holders, and %v with 2", many, few)
	}
}
