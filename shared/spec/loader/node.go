package loader

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/muster/muster/shared/spec"
)

// parseJSON converts valid JSON to a YAML node tree, so that one decoder handles both formats.
func parseJSON(text []byte) *yaml.Node {
	tokens := json.NewDecoder(bytes.NewReader(text))
	tokens.UseNumber()
	document := &yaml.Node{}
	open := []*yaml.Node{document}
	line := 1
	offset := int64(0)
	for token, err := tokens.Token(); err == nil; token, err = tokens.Token() {
		line += bytes.Count(text[offset:tokens.InputOffset()], newline)
		offset = tokens.InputOffset()
		if token == json.Delim('}') || token == json.Delim(']') {
			open = open[:len(open)-1]
			continue
		}
		n := newJSONNode(token)
		parent := open[len(open)-1]
		n.Line = line
		parent.Content = append(parent.Content, n)
		if n.Kind != yaml.ScalarNode {
			open = append(open, n)
		}
	}
	return document.Content[0]
}

func newJSONNode(token json.Token) *yaml.Node {
	switch token {
	case json.Delim('{'):
		return &yaml.Node{Kind: yaml.MappingNode}
	case json.Delim('['):
		return &yaml.Node{Kind: yaml.SequenceNode}
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	}
	if text, ok := token.(string); ok {
		return newTextNode(text)
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(token)}
}

func newTextNode(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

func resolveAlias(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

func isBlank(n *yaml.Node) bool {
	return isNull(n) || n.Kind == yaml.ScalarNode && !hasTag(n) && strings.TrimSpace(n.Value) == ""
}

// hasTag reports whether YAML parsed the start of a value as a tag, as in "! grep TODO".
func hasTag(n *yaml.Node) bool {
	return strings.HasPrefix(n.Tag, "!") && !strings.HasPrefix(n.Tag, "!!")
}

// listItems returns the items of a sequence. Any other node is treated as a sequence of one item.
func listItems(n *yaml.Node) []*yaml.Node {
	if n.Kind == yaml.SequenceNode {
		return n.Content
	}
	return []*yaml.Node{n}
}

func describeNode(n *yaml.Node) string {
	switch n.Kind {
	case yaml.MappingNode:
		return "keys and values"
	case yaml.SequenceNode:
		return "a list"
	}
	return spec.QuoteText(n.Value)
}

type entry struct {
	name  string
	line  int
	value *yaml.Node
}

// listEntries returns a mapping's own entries, followed by those that it inherits through << and does not override.
func (d *decoder) listEntries(mapping *yaml.Node) []entry {
	var all []entry
	d.collectEntries(mapping, &all, map[string]bool{})
	return all
}

// collectEntries appends the entries whose names are not in seen.
func (d *decoder) collectEntries(mapping *yaml.Node, all *[]entry, seen map[string]bool) {
	var merged []*yaml.Node
	lines := map[string]int{}
	for i := 0; i < len(mapping.Content); i += 2 {
		name := resolveAlias(mapping.Content[i])
		value := resolveAlias(mapping.Content[i+1])
		folded := foldKey(name.Value)
		switch first, repeated := lines[folded]; {
		case name.Tag == "!!merge":
			merged = append(merged, listItems(value)...)
		case repeated:
			d.addErrorf(name.Line, "key %s is repeated; it is first on line %d", spec.QuoteText(name.Value), first)
		default:
			lines[folded] = name.Line
			if !seen[folded] {
				seen[folded] = true
				*all = append(*all, entry{name.Value, name.Line, value})
			}
		}
	}
	for _, source := range merged {
		if resolveAlias(source).Kind == yaml.MappingNode {
			d.collectEntries(resolveAlias(source), all, seen)
		} else {
			d.addErrorf(source.Line, "<<: expected keys and values, found %s", describeNode(resolveAlias(source)))
		}
	}
}
