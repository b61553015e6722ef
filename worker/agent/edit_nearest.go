package agent

import (
	"context"
	"strings"
)

const (
	// maxComparedLines limits the lines of old_text that are compared and shown.
	maxComparedLines = 40
	// nearestMatchContext is the number of lines that are shown before and after the nearest match.
	nearestMatchContext = 2
)

// describeNearestMatch shows the lines of the file name, whose text is content, that are most similar to oldText.
func (ws *workspace) describeNearestMatch(ctx context.Context, name, content, oldText string) string {
	oldLines := splitLines(oldText)
	oldLines = oldLines[:min(len(oldLines), maxComparedLines)]
	if index, found := findNearestMatch(splitLines(content), oldLines); found {
		excerpt, err := ws.ReadLines(ctx, name, max(index+1-nearestMatchContext, 1), len(oldLines)+2*nearestMatchContext)
		if err == nil {
			return "The nearest match is in these lines:\n" + excerpt
		}
	}
	return "Nothing in the file is similar."
}

// findNearestMatch returns the index in lines at which oldLines fit best. The score of an index is the sum, over
// oldLines, of the Dice coefficient of the trigrams of each line and of the line that it is aligned with.
func findNearestMatch(lines, oldLines []string) (index int, found bool) {
	// minScore is the similarity of one line that is about one third the same.
	const minScore = 0.3
	oldIndexesByTrigram := map[string][]int{}
	oldTrigramCounts := make([]int, len(oldLines))
	for oldIndex, line := range oldLines {
		for trigram := range collectTrigrams(line) {
			oldIndexesByTrigram[trigram] = append(oldIndexesByTrigram[trigram], oldIndex)
			oldTrigramCounts[oldIndex]++
		}
	}
	scores := make([]float64, len(lines))
	for i, line := range lines {
		trigrams := collectTrigrams(line)
		for trigram := range trigrams {
			for _, oldIndex := range oldIndexesByTrigram[trigram] {
				if oldIndex <= i {
					scores[i-oldIndex] += 2 / float64(len(trigrams)+oldTrigramCounts[oldIndex])
				}
			}
		}
	}
	for i, score := range scores {
		if score > scores[index] {
			index = i
		}
	}
	return index, len(scores) > 0 && scores[index] >= minScore
}

// collectTrigrams returns the set of three-byte substrings in the start of line, ignoring case and the amount of whitespace.
func collectTrigrams(line string) map[string]bool {
	const maxComparedBytes = 400
	words := strings.Fields(strings.ToLower(line[:min(len(line), maxComparedBytes)]))
	normalized := " " + strings.Join(words, " ") + " "
	trigrams := map[string]bool{}
	for i := range len(normalized) - 2 {
		trigrams[normalized[i:i+3]] = true
	}
	return trigrams
}
