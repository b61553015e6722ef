package harness

import (
	"cmp"
	"path"
	"regexp"
	"strings"
)

// justfile is a justfile with its imports.
type justfile struct {
	trace *Trace
	site  callSite
	// items are the recipes, aliases and variables by name.
	items       map[string]*justItem
	firstRecipe string
}

type justItem struct {
	path string
	// header has the attributes and the signature.
	header, body []line
}

var (
	justItemName = regexp.MustCompile(`^(?:alias\s+|export\s+|@)?([\w-]+)`)
	justImport   = regexp.MustCompile(`^import\??\s+['"](.+)['"]`)
	justWord     = regexp.MustCompile(`[\w-]+`)
	justTemplate = regexp.MustCompile(`\{\{.*?\}\}`)
)

func (t *Trace) traceJust(args []string, site callSite) {
	filePath, content, exists := t.findFile(site.directory, getFlagValue(args, "-f", "--justfile"), "justfile", "Justfile", ".justfile", "JUSTFILE")
	recipes := listOperands(args, "-f", "--justfile")
	if !exists {
		t.markMissing(site)
		return
	}
	j := &justfile{trace: t, site: site.enter(path.Dir(filePath)), items: map[string]*justItem{}}
	j.parseFile(filePath, content, map[string]bool{filePath: true})
	if len(recipes) == 0 {
		recipes = []string{j.firstRecipe}
	}
	if j.items[recipes[0]] == nil {
		t.markMissing(site)
	}
	for _, recipe := range recipes {
		j.traceItem(recipe)
	}
}

func (j *justfile) parseFile(filePath, content string, imported map[string]bool) {
	isFirstParse := j.trace.markVisited("justfile", filePath)
	current := &justItem{}
	var attributes []line
	for _, raw := range joinContinuedLines(content) {
		if isFirstParse && (strings.HasPrefix(raw.text, "set ") || strings.HasPrefix(raw.text, "export ")) {
			j.trace.addLines(filePath, "a global directive", j.site.directory, splitLines(raw.text, raw.number)...)
		}
		importMatch := justImport.FindStringSubmatch(raw.text)
		nameMatch := justItemName.FindStringSubmatch(raw.text)
		switch {
		case raw.text[0] == '[':
			attributes = append(attributes, raw)
		case importMatch != nil:
			importPath, importContent, exists := j.trace.findFile(path.Dir(filePath), importMatch[1])
			if exists && !imported[importPath] {
				imported[importPath] = true
				j.parseFile(importPath, importContent, imported)
			}
		case nameMatch != nil:
			current = cmp.Or(j.items[nameMatch[1]], &justItem{path: filePath})
			current.header = append(append(current.header, attributes...), raw)
			attributes = nil
			j.items[nameMatch[1]] = current
			if !strings.Contains(raw.text, ":=") && nameMatch[1] != "set" {
				j.firstRecipe = cmp.Or(j.firstRecipe, nameMatch[1])
			}
		default:
			current.body = append(current.body, raw)
		}
	}
}

func (j *justfile) traceItem(name string) {
	item := j.items[name]
	if item == nil || !j.trace.markVisited("just item", item.path, name) {
		return
	}
	var references []string
	for _, header := range item.header {
		j.trace.addLines(item.path, "the recipe "+name, j.site.directory, splitLines(header.text, header.number)...)
		references = append(references, header.text)
	}
	for _, command := range item.body {
		j.trace.addLines(item.path, "the recipe "+name, j.site.directory, splitLines(command.text, command.number)...)
		references = append(references, justTemplate.FindAllString(command.text, -1)...)
		j.trace.traceShell(strings.TrimLeft(justTemplate.ReplaceAllString(command.text, ""), " \t@-"), j.site)
	}
	for _, word := range justWord.FindAllString(strings.Join(references, " "), -1) {
		j.traceItem(word)
	}
}
