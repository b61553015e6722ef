package loader

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"go.yaml.in/yaml/v4"

	"github.com/muster/muster/shared/charset"
)

var newline = []byte("\n")

// parseDocument returns the node tree of a file, after checking that its aliases can be expanded. It returns nil if the
// file is empty or invalid.
func (d *decoder) parseDocument(data []byte) *yaml.Node {
	if len(data) > maxFileBytes {
		d.addErrorf(0, fileTooLargeMessage)
		return nil
	}
	text, err := charset.Decode(data, charset.RejectInvalid)
	if err != nil {
		d.addErrorf(bytes.Count(text, newline)+1, "this is not UTF-8 text; save the file as UTF-8")
		return nil
	}
	// YAML parsers reject some valid JSON, such as escaped surrogate pairs.
	if json.Valid(text) {
		return parseJSON(text)
	}
	root := d.parseYAML(text)
	if root == nil {
		return nil
	}
	if excess := (&sizeCounter{anchored: map[*yaml.Node]int{}}).findOversizeNode(root); excess != nil {
		d.addErrorf(excess.Line, "with its aliases expanded, "+fileTooLargeMessage)
		return nil
	}
	return root
}

func (d *decoder) parseYAML(text []byte) (root *yaml.Node) {
	documents := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		switch err := documents.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root
		case err != nil:
			d.addSyntaxError(text, err)
			return nil
		case isBlank(document.Content[0]):
		case root != nil:
			d.addErrorf(document.Line, "a second YAML document starts here; remove the --- and list all tasks under one tasks key")
			return root
		default:
			root = document.Content[0]
		}
	}
}
