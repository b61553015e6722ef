package mcp

import (
	"strings"
	"testing"
)

func TestTextPagesConcatenateToOriginal(t *testing.T) {
	text := strings.Repeat("€", pageBytes)
	joined := ""
	for page := (textPage{}); joined == "" || page.NextOffset > 0; {
		page, _ = paginateText(text, page.NextOffset)
		joined += strings.ToValidUTF8(page.Text, "?")
	}
	if _, err := paginateText(text, len(text)+1); err == nil || joined != text {
		t.Errorf("the pages have %d of %d bytes, and an offset past the end returned %v", len(joined), len(text), err)
	}
}
