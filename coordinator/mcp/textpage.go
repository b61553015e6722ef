package mcp

import (
	"unicode/utf8"

	"github.com/muster/muster/shared/job"
)

// textPage is one page of a log, a diff or a report.
type textPage struct {
	Text       string `json:"text"`
	Offset     int    `json:"offset"`
	NextOffset int    `json:"next_offset,omitempty"`
	Total      int    `json:"total_bytes"`
	Version    string `json:"version,omitempty" jsonschema:"Names a diff that waits for approval. If it differs between pages, read it again"`
}

// paginateText returns the page at offset. Pages start and end on UTF-8 boundaries, so that they can be concatenated.
func paginateText(text string, offset int) (textPage, error) {
	if offset < 0 || offset > len(text) {
		return textPage{}, job.Refusef("the offset must be from 0 to %d", len(text))
	}
	alignToRune := func(index int) int {
		for minIndex := max(index-utf8.UTFMax+1, 0); index > minIndex && index < len(text) && !utf8.RuneStart(text[index]); {
			index--
		}
		return index
	}
	start := alignToRune(offset)
	end := alignToRune(min(offset+pageBytes, len(text)))
	page := textPage{Text: text[start:end], Offset: start, Total: len(text)}
	if end < len(text) {
		page.NextOffset = end
	}
	return page, nil
}
