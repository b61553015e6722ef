package registry

import (
	"bytes"
	"encoding/xml"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// element is an XML element without attributes, which Maven's registry settings do not use.
type element struct {
	XMLName  xml.Name
	Text     string    `xml:",chardata"`
	Children []element `xml:",any"`
}

// parseXML parses a document in UTF-8 or ISO 8859-1, whatever encoding it declares.
func parseXML(content []byte) (element, error) {
	var reader io.Reader = bytes.NewReader(content)
	if !utf8.Valid(content) {
		reader = charmap.ISO8859_1.NewDecoder().Reader(reader)
	}
	decoder := xml.NewDecoder(reader)
	decoder.Entity = xml.HTMLEntity
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	var root element
	err := decoder.Decode(&root)
	return root, err
}

// findAll returns the descendants at a path of element names that slashes separate.
func (e element) findAll(path string) []element {
	name, rest, hasRest := strings.Cut(path, "/")
	var found []element
	for _, child := range e.Children {
		switch {
		case child.XMLName.Local != name:
		case hasRest:
			found = append(found, child.findAll(rest)...)
		default:
			found = append(found, child)
		}
	}
	return found
}

// getText returns the trimmed text of the first descendant at path, or "".
func (e element) getText(path string) string {
	found := e.findAll(path)
	if len(found) == 0 {
		return ""
	}
	return strings.TrimSpace(found[0].Text)
}

func escapeXML(text string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text)) // a strings.Builder never fails
	return escaped.String()
}
