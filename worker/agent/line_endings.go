package agent

import "strings"

// usesCRLF reports whether most lines of content end in CRLF.
func usesCRLF(content string) bool {
	return 2*strings.Count(content, "\r\n") > strings.Count(content, "\n")
}

// copyLineEndings returns text with the line endings of old. A line that old also has keeps its ending, and any other
// gets the most common one. If old has no line ending, text is unchanged.
func copyLineEndings(old, text string) string {
	if !strings.Contains(old, "\n") {
		return text
	}
	commonEnding := "\n"
	if usesCRLF(old) {
		commonEnding = "\r\n"
	}
	endingsByLine := map[string][]string{}
	for line := range strings.Lines(old) {
		if content, ending := cutLineEnding(line); ending != "" {
			endingsByLine[content] = append(endingsByLine[content], ending)
		}
	}
	var result strings.Builder
	for line := range strings.Lines(text) {
		content, ending := cutLineEnding(line)
		if endings := endingsByLine[content]; ending != "" && len(endings) > 0 {
			ending = endings[0]
			endingsByLine[content] = endings[1:]
		} else if ending != "" {
			ending = commonEnding
		}
		result.WriteString(content + ending)
	}
	return result.String()
}

func cutLineEnding(line string) (content, ending string) {
	content, hasEnding := strings.CutSuffix(line, "\n")
	if hasEnding {
		content = strings.TrimSuffix(content, "\r")
	}
	return content, line[len(content):]
}
