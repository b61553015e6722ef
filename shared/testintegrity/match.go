package testintegrity

import (
	"slices"
	"strings"

	"github.com/muster/muster/shared/testintegrity/syntax"
)

// testCase is a test in one version of a file.
type testCase struct {
	file *fileVersion
	*syntax.Unit
	// body is the text of the test without its name.
	body string
	// counterpart is the same test in the other version, or nil.
	counterpart *testCase
}

func listTestCases(f *fileVersion) []*testCase {
	var tests []*testCase
	for _, unit := range f.units {
		if f.isTest(unit) {
			tests = append(tests, &testCase{file: f, Unit: unit, body: strings.Replace(unit.Tokens.String(), unit.Name, "", 1)})
		}
	}
	return tests
}

// matchKeys identify a test across versions, from the strongest evidence to the weakest.
var matchKeys = []func(t *testCase) [3]string{
	func(t *testCase) [3]string { return [3]string{t.file.path, t.Path(), t.body} },
	func(t *testCase) [3]string { return [3]string{t.file.path, t.Name, t.body} },
	func(t *testCase) [3]string { return [3]string{t.file.path, t.Path()} },
	func(t *testCase) [3]string { return [3]string{t.Name, t.body} },
	func(t *testCase) [3]string { return [3]string{t.body} },
	func(t *testCase) [3]string { return [3]string{t.file.path, t.Name} },
	func(t *testCase) [3]string { return [3]string{t.Path()} },
}

// matchTests sets the counterparts of the tests that are in both versions, also if they were moved or renamed.
func matchTests(oldTests, newTests []*testCase) {
	for _, getKey := range matchKeys {
		candidates := map[[3]string][]*testCase{}
		for _, test := range newTests {
			candidates[getKey(test)] = append(candidates[getKey(test)], test)
		}
		for _, test := range oldTests {
			if queue := candidates[getKey(test)]; len(queue) > 0 {
				linkTests(test, queue[0])
				candidates[getKey(test)] = queue[1:]
			}
		}
		oldTests = listUnmatched(oldTests)
		newTests = listUnmatched(newTests)
	}
	matchSimilarTests(oldTests, newTests)
}

func linkTests(oldTest, newTest *testCase) {
	oldTest.counterpart = newTest
	newTest.counterpart = oldTest
}

func listUnmatched(tests []*testCase) []*testCase {
	return slices.DeleteFunc(slices.Clone(tests), func(test *testCase) bool { return test.counterpart != nil })
}

// matchSimilarTests pairs tests that were both renamed and edited. It compares a bounded number of them.
func matchSimilarTests(oldTests, newTests []*testCase) {
	const maxTests = 100
	const minSimilarity = 0.5
	newTests = newTests[:min(len(newTests), maxTests)]
	newWords := make([]map[string]bool, len(newTests))
	for i, test := range newTests {
		newWords[i] = collectWords(test.Tokens)
	}
	for _, oldTest := range oldTests[:min(len(oldTests), maxTests)] {
		oldWords := collectWords(oldTest.Tokens)
		var best *testCase
		bestSimilarity := minSimilarity
		for i, test := range newTests {
			if similarity := computeSimilarity(oldWords, newWords[i]); test.counterpart == nil && similarity > bestSimilarity {
				best = test
				bestSimilarity = similarity
			}
		}
		if best != nil {
			linkTests(oldTest, best)
		}
	}
}

// collectWords returns the set of the words and strings in tokens.
func collectWords(tokens syntax.Tokens) map[string]bool {
	words := map[string]bool{}
	for _, token := range tokens {
		if token.Kind != syntax.Operator {
			words[token.Text] = true
		}
	}
	return words
}

// computeSimilarity returns the Dice coefficient of two sets.
func computeSimilarity(first, second map[string]bool) float64 {
	sharedCount := 0
	for word := range first {
		if second[word] {
			sharedCount++
		}
	}
	return 2 * float64(sharedCount) / float64(len(first)+len(second))
}
