package lessons

import (
	"slices"
	"strings"

	porterstemmer "github.com/blevesearch/go-porterstemmer"
	"github.com/blevesearch/segment"
)

// stopWords is the Snowball project's English list, without the contractions, which isSeparator splits.
var stopWords = strings.Fields(`
	i me my myself we our ours ourselves you your yours yourself yourselves he him his himself she her hers herself
	it its itself they them their theirs themselves what which who whom this that these those am is are was were be
	been being have has had having do does did doing would should could ought cannot a an the and but if or because
	as until while of at by for with about against between into through during before after above below to from up
	down in out on off over under again further then once here there when where why how all any both each few more
	most other some such no nor not only own same so than too very`)

// isSeparator also splits paths and snake_case, which Unicode word segmentation keeps whole.
func isSeparator(r rune) bool { return !isWordRune(r) }

// analyzeWord returns the search terms of a word: its Unicode word segments, lowercased and stemmed, without stop
// words. Only text in a script that has no spaces, such as Chinese, yields several.
func analyzeWord(word string) []string {
	var terms []string
	segmenter := segment.NewWordSegmenterDirect([]byte(word))
	for segmenter.Segment() {
		token := strings.ToLower(segmenter.Text())
		if segmenter.Type() == segment.None || slices.Contains(stopWords, token) {
			continue
		}
		terms = append(terms, string(porterstemmer.StemWithoutLowerCasing([]rune(token))))
	}
	return terms
}
