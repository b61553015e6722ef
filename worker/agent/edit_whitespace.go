package agent

import (
	"cmp"
	"slices"
	"strings"
)

// findIgnoringWhitespace matches whole lines that differ from in.OldText only in whitespace. The replacement is
// reindented to match the file.
func findIgnoringWhitespace(content string, in editInput) (matches []match) {
	old, replacement := trimBlankEdges(splitLines(in.OldText), splitLines(in.NewText))
	if len(old) == 0 {
		return nil
	}
	lines := splitLines(content)
	normalizedContent, normalizedOffsets := normalizeWhitespace(lines)
	normalizedOld, _ := normalizeWhitespace(old)
	lineOffsets := []int{0}
	for line := range strings.Lines(content) {
		lineOffsets = append(lineOffsets, lineOffsets[len(lineOffsets)-1]+len(line))
	}
	style := indenter{modelUnit: detectIndentUnit(slices.Concat(old, replacement)), fileUnit: detectIndentUnit(lines)}

	for _, offset := range findOffsets(normalizedContent, normalizedOld, len(normalizedOld)-1, in.ReplaceAll) {
		first, _ := slices.BinarySearch(normalizedOffsets, offset)
		last := first + len(old) - 1
		m := match{start: lineOffsets[first], end: lineOffsets[last+1]}
		if len(replacement) > 0 { // The last line keeps its ending, or its lack of one.
			m.end = lineOffsets[last] + len(lines[last])
			m.text = style.reindentLines(replacement, old, lines[first:last+1])
		}
		matches = append(matches, m)
	}
	return matches
}

func splitLines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines
}

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

func getIndent(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

// trimBlankEdges removes the leading and trailing blank lines of old, and up to as many from replacement.
func trimBlankEdges(old, replacement []string) (_, _ []string) {
	for range 2 {
		for ; len(old) > 0 && isBlank(old[0]); old = old[1:] {
			if len(replacement) > 0 && isBlank(replacement[0]) {
				replacement = replacement[1:]
			}
		}
		slices.Reverse(old)
		slices.Reverse(replacement)
	}
	return old, replacement
}

// normalizeWhitespace surrounds each line with newlines, and separates its words with single spaces. starts holds the
// offset of the newline before each line.
func normalizeWhitespace(lines []string) (text string, starts []int) {
	var out strings.Builder
	for _, line := range lines {
		starts = append(starts, out.Len())
		out.WriteString("\n" + strings.Join(strings.Fields(line), " "))
	}
	return out.String() + "\n", starts
}

// detectIndentUnit returns the most common increase in indentation between lines, or "" if there is none.
func detectIndentUnit(lines []string) (unit string) {
	counts := map[string]int{}
	previous := ""
	for i, line := range slices.DeleteFunc(slices.Clone(lines), isBlank) {
		indent := getIndent(line)
		if step, deeper := strings.CutPrefix(indent, previous); deeper && step != "" && i > 0 {
			counts[step]++
			if counts[step] > counts[unit] {
				unit = step
			}
		}
		previous = indent
	}
	return unit
}

// indenter converts the model's indentation to the file's.
type indenter struct{ modelUnit, fileUnit string }

// reindentLines indents replacement, given that old matched the file's lines found. A line that the edit does not change
// keeps its original whitespace.
func (s indenter) reindentLines(replacement, old, found []string) string {
	kept := map[string][]string{}
	indents := map[string]string{}
	for i, line := range slices.Backward(old) {
		if !isBlank(line) {
			kept[line] = append(kept[line], found[i])
			indents[getIndent(line)] = getIndent(found[i])
		}
	}
	out := make([]string, len(replacement))
	for i, line := range replacement {
		indent := getIndent(line)
		if same := kept[line]; len(same) > 0 {
			out[i] = same[len(same)-1]
			kept[line] = same[:len(same)-1]
			indents[indent] = getIndent(out[i])
		} else if known, ok := indents[indent]; ok && !isBlank(line) {
			out[i] = known + line[len(indent):]
		} else if !isBlank(line) {
			out[i] = s.shiftIndent(getIndent(found[0]), len(indent)-len(getIndent(old[0]))) + line[len(indent):]
		}
	}
	return strings.Join(out, "\n")
}

// shiftIndent adjusts indent, an indentation in the file, by distance characters of the model's indentation.
func (s indenter) shiftIndent(indent string, distance int) string {
	modelUnit := cmp.Or(s.modelUnit, "    ")
	fileUnit := cmp.Or(s.fileUnit, modelUnit)
	levels := distance / len(modelUnit)
	if levels < 0 {
		return indent[:max(len(indent)+levels*len(fileUnit), 0)]
	}
	return indent + strings.Repeat(fileUnit, levels) + strings.Repeat(" ", max(distance%len(modelUnit), 0))
}
