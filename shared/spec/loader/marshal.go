package loader

import (
	"encoding/json"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/muster/muster/shared/spec"
)

// Marshal encodes a mission as YAML from which Load returns an equal mission.
func Marshal(m *spec.Mission) ([]byte, error) {
	// The json tags define the names, the order and the omitted fields.
	text, err := json.Marshal(m)
	if err != nil {
		return nil, err
	}
	root := parseJSON(text)
	setStyle(root)
	return yaml.Dump(root, yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
}

// setStyle selects flow style for short sequences of single words.
func setStyle(n *yaml.Node) {
	width := 0
	words := true
	for _, child := range n.Content {
		setStyle(child)
		width += len(child.Value) + len(", ")
		words = words && child.Kind == yaml.ScalarNode && !strings.ContainsAny(child.Value, " \n")
	}
	if n.Kind == yaml.SequenceNode && words && width < 80 {
		n.Style = yaml.FlowStyle
	}
}
