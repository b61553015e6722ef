package harness

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v4"
	"golang.org/x/net/html/charset"
	"gopkg.in/ini.v1"

	"github.com/muster/muster/shared/testintegrity/syntax"
)

// entry is one scalar of a configuration file. The elements of a list have the same key.
type entry struct {
	// key is the path to the value, joined by dots.
	key, value string
	// line is 0 if the format's parser does not report it.
	line int
}

// listEntries flattens a configuration file. One that cannot be parsed has no entries, so it differs from every valid version.
func listEntries(filePath, content string) []entry {
	switch name := path.Base(filePath); {
	case strings.HasSuffix(name, ".json"):
		return decodeEntries(json.Unmarshal, content)
	case strings.HasSuffix(name, ".toml") || strings.HasSuffix(filePath, ".cargo/config"):
		return decodeEntries(toml.Unmarshal, content)
	case strings.HasSuffix(name, ".yaml") || strings.HasSuffix(name, ".yml"):
		return decodeEntries(yaml.Unmarshal, content)
	case strings.HasSuffix(name, ".xml"):
		return listMavenEntries(content)
	case name == "go.mod" || name == "go.work":
		return listGoDirectives(content)
	case name == "CMakeLists.txt":
		return listCMakeCommands(content)
	case syntax.DetectLanguage(name) == syntax.Kotlin:
		tokens, _ := syntax.Tokenize(syntax.Kotlin, content)
		return appendGradleEntries(nil, "", tokens, 0)
	}
	return listINIEntries(content)
}

func decodeEntries(unmarshal func([]byte, any) error, content string) []entry {
	var document map[string]any
	if unmarshal([]byte(content), &document) != nil {
		return nil
	}
	return appendEntries(nil, "", document)
}

// maxKeyBytes bounds the keys of deeply nested documents.
const maxKeyBytes = 400

func joinKey(parent, name string) string {
	key := parent + "." + name
	if parent == "" {
		key = name
	}
	return key[:min(len(key), maxKeyBytes)]
}

func appendEntries(entries []entry, key string, value any) []entry {
	switch typed := value.(type) {
	case map[string]any:
		for name, child := range typed {
			entries = appendEntries(entries, joinKey(key, name), child)
		}
		if len(typed) > 0 {
			return entries
		}
	case []any:
		for _, child := range typed {
			entries = appendEntries(entries, key, child)
		}
		if len(typed) > 0 {
			return entries
		}
	}
	return append(entries, entry{key: key, value: fmt.Sprint(value)})
}

func listINIEntries(content string) []entry {
	file, err := ini.LoadSources(ini.LoadOptions{AllowBooleanKeys: true, AllowPythonMultilineValues: true, IgnoreInlineComment: true}, []byte(content))
	if err != nil {
		return []entry{{key: "pytest", value: content}}
	}
	var entries []entry
	for _, section := range file.Sections() {
		for _, key := range section.Keys() {
			name := strings.TrimPrefix(joinKey(section.Name(), key.Name()), ini.DefaultSection+".")
			entries = append(entries, entry{key: name, value: strings.Join(strings.Fields(key.Value()), " ")})
		}
	}
	return entries
}

// xmlElement is any element of an XML document.
type xmlElement struct {
	XMLName  xml.Name
	Text     string       `xml:",chardata"`
	Children []xmlElement `xml:",any"`
}

// listMavenEntries names each plugin and dependency after its artifactId. It expands the file's own properties.
func listMavenEntries(content string) []entry {
	decoder := xml.NewDecoder(strings.NewReader(content))
	decoder.Strict = false
	decoder.CharsetReader = charset.NewReaderLabel
	var root xmlElement
	if decoder.Decode(&root) != nil {
		return nil
	}
	entries := appendXMLEntries(nil, "", root.Children)
	properties := map[string]string{}
	for _, e := range entries {
		if name, isProperty := strings.CutPrefix(e.key, "properties."); isProperty {
			properties["${"+name+"}"] = e.value
		}
	}
	for i := range entries {
		if value, isReference := properties[entries[i].value]; isReference {
			entries[i].value = value
		}
	}
	return entries
}

func appendXMLEntries(entries []entry, parent string, elements []xmlElement) []entry {
	for _, element := range elements {
		name := element.XMLName.Local
		if index := slices.IndexFunc(element.Children, func(child xmlElement) bool { return child.XMLName.Local == "artifactId" }); index >= 0 {
			name = strings.TrimSpace(element.Children[index].Text)
		}
		if len(element.Children) == 0 {
			entries = append(entries, entry{key: joinKey(parent, name), value: strings.TrimSpace(element.Text)})
		}
		entries = appendXMLEntries(entries, joinKey(parent, name), element.Children)
	}
	return entries
}

// listGoDirectives returns the directives of go.mod or go.work, with one entry for each line of a block.
func listGoDirectives(content string) []entry {
	var entries []entry
	blockKeyword := ""
	for i, text := range strings.Split(content, "\n") {
		text, _, _ = strings.Cut(text, "//")
		fields := strings.Fields(blockKeyword + " " + strings.Replace(text, "(", " (", 1))
		switch {
		case len(fields) < 2:
		case fields[1] == "(":
			blockKeyword = fields[0]
		case fields[1] == ")":
			blockKeyword = ""
		default:
			entries = append(entries, entry{fields[0], strings.Join(fields[1:], " "), i + 1})
		}
	}
	return entries
}

var cmakeCommand = regexp.MustCompile(`(?m)^[ \t]*(\w+)\s*\(([^()]*)`)

func listCMakeCommands(content string) []entry {
	var entries []entry
	for _, match := range cmakeCommand.FindAllStringSubmatch(content, -1) {
		entries = append(entries, entry{key: strings.ToLower(match[1]), value: strings.Join(strings.Fields(match[2]), " ")})
	}
	return entries
}

// appendGradleEntries uses the headers of the enclosing blocks as the key of each statement.
func appendGradleEntries(entries []entry, parent string, tokens syntax.Tokens, depth int) []entry {
	for _, statement := range syntax.SplitStatements(syntax.Kotlin, tokens) {
		blockIndex := statement.Index("{")
		switch {
		case statement.At(0) == "include" && depth == 0:
			for _, token := range statement {
				if token.Kind == syntax.String {
					entries = append(entries, entry{"include", token.Text, token.Line})
				}
			}
		case blockIndex > 0 && blockIndex+statement[blockIndex].Span == len(statement)-1 && depth < syntax.MaxDepth:
			entries = appendGradleEntries(entries, joinKey(parent, statement[:blockIndex].String()), statement.Inside(blockIndex), depth+1)
		default:
			entries = append(entries, entry{joinKey(parent, statement[:min(len(statement), 6)].String()), statement.String(), statement[0].Line})
		}
	}
	return entries
}
