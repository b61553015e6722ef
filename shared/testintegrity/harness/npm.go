package harness

import (
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v4"
)

var (
	directoryFlags = strings.Fields("--prefix -C --dir --cwd")
	// workspaceArgument matches what makes a package manager run a script in other packages.
	workspaceArgument = regexp.MustCompile(`^(-r|-w|-ws|-F|--recursive|--workspaces?|--filter|workspaces?)(=|$)`)
	installScripts    = strings.Fields("install prepare")
)

// tracePackageManager follows the scripts that a package manager, or a program that runs several scripts, starts.
func (t *Trace) tracePackageManager(program string, args []string, site callSite) {
	t.traceRunner(args, site) // the arguments after the script's name reach its runner
	directory := path.Join(site.directory, getFlagValue(args, directoryFlags...))
	operands := listOperands(args, directoryFlags...)
	switch {
	case len(operands) == 0 || slices.Contains([]string{"ci", "install", "i"}, operands[0]):
		t.traceScripts(directory, installScripts, site.enter(directory))
	case operands[0] == "exec" || operands[0] == "dlx":
		t.traceCall(args[slices.Index(args, operands[0])+1:], site)
	case slices.Contains([]string{"turbo", "lerna", "nx"}, program) || slices.ContainsFunc(args, workspaceArgument.MatchString):
		for _, manifest := range t.listWorkspaceManifests(directory) {
			t.traceScripts(path.Dir(manifest), operands, site.enter(directory))
		}
	case operands[0] == "t" || operands[0] == "tst":
		t.traceScripts(directory, []string{"test"}, site)
	case !t.traceScripts(directory, operands, site) && program != "npm":
		t.traceCall(operands, site) // yarn, pnpm and bun also run programs
	}
}

// traceScripts follows the scripts that match patterns in the package in directory, and reports whether there are any.
func (t *Trace) traceScripts(directory string, patterns []string, site callSite) bool {
	filePath, content, _ := t.findFile(directory, "package.json")
	var manifest struct{ Scripts map[string]string }
	_ = json.Unmarshal([]byte(content), &manifest) // an invalid manifest has no scripts
	maps.DeleteFunc(manifest.Scripts, func(_, script string) bool { return strings.Contains(script, "Error: no test specified") })
	isFound := false
	for _, name := range slices.Sorted(maps.Keys(manifest.Scripts)) {
		if !slices.ContainsFunc(patterns, func(pattern string) bool { return matchScript(pattern, name) }) {
			continue
		}
		isFound = true
		if t.markVisited("script", filePath, name) {
			script := manifest.Scripts[name]
			t.addLines(filePath, "the script "+name, directory, splitLines(script, findLine(content, `"scripts"`, `"`+name+`"`))...)
			t.traceShell(script, site.enter(directory))
		}
	}
	if !isFound {
		t.markMissing(site)
	}
	return isFound
}

// matchScript reports whether running pattern runs the script name, which includes its pre and post scripts.
func matchScript(pattern, name string) bool {
	isMatch, _ := path.Match(pattern, name)
	return isMatch || name == "pre"+pattern || name == "post"+pattern
}

func (t *Trace) listWorkspaceManifests(directory string) []string {
	_, manifest, _ := t.findFile(directory, "package.json")
	_, pnpmWorkspace, _ := t.findFile(directory, "pnpm-workspace.yaml")
	var manifests []string
	for _, pattern := range append(listNpmWorkspaces(manifest), listPnpmWorkspaces(pnpmWorkspace)...) {
		manifests = append(manifests, t.files.Glob(path.Join(directory, pattern, "package.json"))...)
	}
	return manifests
}

func listNpmWorkspaces(manifest string) []string {
	workspaces := gjson.Get(manifest, "workspaces")
	if workspaces.IsObject() {
		workspaces = workspaces.Get("packages")
	}
	var patterns []string
	for _, pattern := range workspaces.Array() {
		patterns = append(patterns, pattern.String())
	}
	return patterns
}

func listPnpmWorkspaces(content string) []string {
	var workspace struct{ Packages []string }
	_ = yaml.Unmarshal([]byte(content), &workspace) // an invalid file has no packages
	return workspace.Packages
}
