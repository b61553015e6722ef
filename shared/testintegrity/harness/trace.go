package harness

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/muster/muster/shared/pathset"
)

// Trace is what one command reaches in one version of a repository.
type Trace struct {
	Settings Settings
	// IsIncomplete is true if the command itself names a script or a target that does not exist.
	IsIncomplete bool
	// HasNameFilter is true if a runner selects tests by name.
	HasNameFilter bool

	files Files
	// isTestFile selects the files that are compared as tests, and so are not settings.
	isTestFile func(path string) bool
	programs   map[string]bool
	// selectors are the arguments of runners, as path patterns.
	selectors []string
	visited   map[string]bool
}

// callSite is the context in which a command runs.
type callSite struct {
	directory string
	// script is the shell script that has the command, if any.
	script string
	// depth counts the scripts and targets between the traced command and this one.
	depth int
	// isOutputChecked is true if another command reads the output, as when the program itself is under test.
	isOutputChecked bool
}

const maxCallDepth = 24

// enter returns the context of the commands of a script or target that runs in directory.
func (site callSite) enter(directory string) callSite {
	return callSite{directory: directory, depth: site.depth + 1}
}

// TraceCommand follows a shell command from the root of files. The files for which isTestFile is true are not settings.
func TraceCommand(files Files, command string, isTestFile func(path string) bool) *Trace {
	t := &Trace{Settings: Settings{}, files: files, isTestFile: isTestFile, programs: map[string]bool{}, visited: map[string]bool{}}
	t.traceShell(command, callSite{directory: "."})
	return t
}

// Runs reports whether the command reaches program.
func (t *Trace) Runs(program string) bool { return t.programs[program] }

// Selects reports whether a runner has an argument that covers the file at filePath.
func (t *Trace) Selects(filePath string) bool { return pathset.Match(t.selectors, filePath) }

// markVisited returns false if the same key was marked before.
func (t *Trace) markVisited(key ...string) bool {
	joined := strings.Join(key, "\x00")
	isNew := !t.visited[joined]
	t.visited[joined] = true
	return isNew
}

func (t *Trace) addLines(filePath, name, directory string, lines ...line) {
	key := settingKey{filePath, name}
	t.Settings[key] = setting{lines: append(t.Settings[key].lines, lines...), directory: directory}
}

func (t *Trace) markMissing(site callSite) { t.IsIncomplete = t.IsIncomplete || site.depth == 0 }

// findFile returns the first of names that exists in directory.
func (t *Trace) findFile(directory string, names ...string) (filePath, content string, exists bool) {
	for _, name := range names {
		filePath = path.Join(directory, name)
		content, exists = t.files.Read(filePath)
		if exists {
			break
		}
	}
	return filePath, content, exists
}

var (
	// wrappers run the command in their arguments.
	wrappers = strings.Fields("env time timeout exec command nice xargs npx bunx cross-env nyc c8 uv uvx poetry pipenv bundle xvfb-run dotenv")
	// wrapperArgument matches what precedes that command.
	wrapperArgument = regexp.MustCompile(`^(-.*|\w+=.*|[\d.]+[smh]?|run|exec)$`)
	interpreterName = regexp.MustCompile(`^(node|tsx|ts-node|deno|ruby|perl|php|coverage|(python|pypy)[\d.]*)$`)
	runnerNames     = strings.Fields("pytest py.test unittest jest vitest mocha ava tap tape jasmine playwright rspec phpunit bats cargo mvn gradle")
	nameFilterFlag  = regexp.MustCompile(`^(--?(run|skip|k|g|t|grep|filter|tests|deselect|testNamePattern|test-(name|skip)-pattern)|-Dtest)(=|$)`)
)

// traceCall follows one simple command.
func (t *Trace) traceCall(args []string, site callSite) {
	if len(args) == 0 || site.depth > maxCallDepth {
		return
	}
	program := path.Base(args[0])
	t.programs[program] = true
	rest := args[1:]
	if strings.Contains(args[0], "/") && !strings.Contains(args[0], "bin/"+program) || t.hasFile(args[0], site) {
		t.traceFile(args[0], site)
	}
	switch program {
	case "sh", "bash", "zsh", "dash", "ksh", "source", ".":
		t.traceShellCall(rest, site)
	case "make", "gmake":
		t.traceMake(rest, site)
	case "just":
		t.traceJust(rest, site)
	case "task", "go-task":
		t.traceTask(rest, site)
	case "npm", "yarn", "pnpm", "bun", "turbo", "lerna", "nx", "run-s", "run-p", "npm-run-all":
		t.tracePackageManager(program, rest, site)
	case "concurrently", "eval":
		for _, arg := range rest {
			t.traceShell(strings.Replace(arg, "npm:", "npm run ", 1), site.enter(site.directory))
		}
	case "go":
		t.traceGo(rest, site)
	default:
		t.traceProgram(program, rest, site)
	}
}

func (t *Trace) hasFile(name string, site callSite) bool {
	_, _, exists := t.findFile(site.directory, name)
	return exists && strings.Contains(name, "/")
}

func (t *Trace) traceProgram(program string, args []string, site callSite) {
	switch {
	case slices.Contains(wrappers, program):
		if index := slices.IndexFunc(args, func(arg string) bool { return !wrapperArgument.MatchString(arg) }); index >= 0 {
			t.traceCall(args[index:], site)
		}
	case interpreterName.MatchString(program):
		t.traceInterpreter(args, site)
	case slices.Contains(runnerNames, program):
		t.traceRunner(args, site)
	}
}

func (t *Trace) traceInterpreter(args []string, site callSite) {
	module := getFlagValue(args, "-m")
	switch {
	case module != "":
		t.traceCall(append([]string{module}, args[slices.Index(args, "-m")+1:]...), site)
		modulePath := strings.ReplaceAll(module, ".", "/")
		t.traceOptionalFile(modulePath+".py", site)
		t.traceOptionalFile(modulePath+"/__main__.py", site)
	case slices.Contains(args, "--run"):
		t.tracePackageManager("npm", []string{"run", getFlagValue(args, "--run")}, site)
	case slices.Contains(args, "--test") || slices.Contains(args, "test"):
		t.traceRunner(args, site)
	default:
		t.traceFlagFiles(args, site)
		if operands := listOperands(args, fileFlags...); len(operands) > 0 && path.Ext(operands[0]) != "" {
			t.traceFile(operands[0], site)
		}
	}
}

// fileFlags have a file as their value, which the program loads.
var fileFlags = strings.Fields("-c --config -r --require --import --loader --file --setup --test-reporter --reporter -s --settings")

func (t *Trace) traceFlagFiles(args []string, site callSite) {
	for _, flag := range fileFlags {
		if value := getFlagValue(args, flag); value != "" {
			t.traceOptionalFile(value, site)
			t.traceOptionalFile(value+".js", site)
		}
	}
}

func (t *Trace) traceRunner(args []string, site callSite) {
	t.traceFlagFiles(args, site)
	t.HasNameFilter = t.HasNameFilter || slices.ContainsFunc(args, nameFilterFlag.MatchString)
	for _, operand := range listOperands(args, fileFlags...) {
		selector, testName, _ := strings.Cut(operand, "::")
		t.HasNameFilter = t.HasNameFilter || testName != ""
		t.selectors = append(t.selectors, path.Join(site.directory, selector))
	}
}

func (t *Trace) traceGo(args []string, site callSite) {
	operands := listOperands(args)
	if len(operands) > 1 && operands[0] == "run" {
		for _, name := range append(t.files.Glob(path.Join(site.directory, operands[1], "*.go")), path.Join(site.directory, operands[1])) {
			t.traceOptionalFile(name, callSite{directory: ".", depth: site.depth, isOutputChecked: site.isOutputChecked})
		}
	}
	if len(operands) == 0 || operands[0] != "test" {
		return
	}
	t.HasNameFilter = t.HasNameFilter || slices.ContainsFunc(args, nameFilterFlag.MatchString)
	packages := slices.DeleteFunc(operands, func(operand string) bool { return !strings.HasPrefix(operand, ".") })
	if len(packages) == 0 {
		packages = []string{"."}
	}
	for _, pattern := range packages {
		t.selectors = append(t.selectors, path.Join(site.directory, strings.Replace(pattern, "...", "**", 1), "*.go"))
	}
}

// getFlagValue returns the value of the first of flags in args, in either the form "flag value" or "flag=value".
func getFlagValue(args []string, flags ...string) string {
	for i, arg := range args {
		name, value, hasValue := strings.Cut(arg, "=")
		switch {
		case !slices.Contains(flags, name):
		case hasValue:
			return value
		case i+1 < len(args):
			return args[i+1]
		}
	}
	return ""
}

// listOperands returns the arguments that are neither flags, assignments, nor the values of valueFlags.
func listOperands(args []string, valueFlags ...string) []string {
	var operands []string
	for i, arg := range args {
		isValue := i > 0 && slices.Contains(valueFlags, args[i-1])
		if arg != "" && !isValue && !strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") {
			operands = append(operands, arg)
		}
	}
	return operands
}
