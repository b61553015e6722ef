package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/muster/muster/shared/job"
	"github.com/muster/muster/shared/toolloop"
)

// The variables that start a path outside the repository, both in the file tools and in the shell.
const (
	reposVariable = "$MUSTER_REPOS"
	tempVariable  = "$TMPDIR"
)

// variablePattern matches a first path element that a shell would expand.
var variablePattern = regexp.MustCompile(`^(~|\$[A-Z_]+|\$\{\w+(:?-.*)?\})(/|$)`)

// fileLocation is where a path from a model points.
type fileLocation struct {
	// directory is a path on the worker, or "" for the task's own checkout.
	directory string
	// name is relative to directory, and prefix is how the model refers to directory.
	name, prefix string
	isReadOnly   bool
}

// newFileTools returns the tools that read and write the checkout and the temporary directory, and read the other
// repositories. Each path that they use in the checkout is passed to guidance.
func (attempt *AttemptInput) newFileTools(files *workspace, guidance *guidanceReader) []toolloop.Tool {
	tools := attempt.listWorkspaceTools(files)
	for i, original := range tools {
		tools[i].Run = func(ctx context.Context, input json.RawMessage) (string, error) {
			location, err := attempt.resolveLocation(files, gjson.GetBytes(input, "path").Str)
			if err != nil {
				return "", err
			}
			if location.name == "" {
				return original.Run(ctx, input)
			}
			input, err = sjson.SetBytes(input, "path", location.name)
			if err != nil {
				return "", err
			}
			if location.directory == "" {
				guidance.addPath(location.name)
				return original.Run(ctx, input)
			}
			other, err := openWorkspace(location.directory)
			if err != nil {
				return "", err
			}
			defer other.Close()
			other.prefix = location.prefix
			other.isReadOnly = location.isReadOnly
			return attempt.listWorkspaceTools(other)[i].Run(ctx, input)
		}
	}
	return tools
}

func (attempt *AttemptInput) listWorkspaceTools(files *workspace) []toolloop.Tool {
	files.Redact = attempt.redactText
	return append(files.NewTools(), files.newEditTool(attempt.Task.AllowsTool(readTool)), files.newWriteTool())
}

// resolveLocation expands the variable that name starts with. It also accepts the absolute paths that commands see.
func (attempt *AttemptInput) resolveLocation(files *workspace, name string) (fileLocation, error) {
	if name == "" {
		return fileLocation{}, nil
	}
	variable := strings.TrimSuffix(variablePattern.FindString(name), "/")
	rest := path.Clean("./" + name[len(variable):])
	bareVariable, _, _ := strings.Cut(strings.NewReplacer("{", "", "}", "", ":", "-").Replace(variable), "-")
	switch {
	case variable == "":
		return attempt.resolveLiteralPath(files, name)
	case bareVariable == "$PWD":
		return fileLocation{name: rest}, nil
	case bareVariable == tempVariable && attempt.Temp != "":
		return fileLocation{directory: attempt.Temp, name: rest, prefix: tempVariable + "/"}, nil
	case bareVariable == reposVariable:
		repository, inside, _ := strings.Cut(rest, "/")
		return attempt.locateInDependency(repository, path.Clean(inside))
	}
	return fileLocation{}, fmt.Errorf("%s is not expanded in a path: use a path from the repository's root, or %s/ for a scratch file; "+
		"start with ./ if that is the real name", variable, tempVariable)
}

func (attempt *AttemptInput) resolveLiteralPath(files *workspace, name string) (fileLocation, error) {
	resolved, err := files.ResolvePath(name)
	if err == nil || !path.IsAbs(name) {
		return fileLocation{name: resolved}, err
	}
	resolveIn := func(directory string) (string, bool) {
		inside, err := toolloop.Repository{Dir: attempt.Sandbox.getVisiblePath(directory)}.ResolvePath(name)
		return inside, err == nil
	}
	for repository, directory := range attempt.DependencyDirectories {
		if inside, found := resolveIn(directory); found {
			return attempt.locateInDependency(repository, inside)
		}
	}
	if inside, found := resolveIn(attempt.Temp); found {
		return fileLocation{directory: attempt.Temp, name: inside, prefix: tempVariable + "/"}, nil
	}
	return fileLocation{}, fmt.Errorf("%w; use a path from the repository's root, or %s/ for a scratch file", err, tempVariable)
}

func (attempt *AttemptInput) locateInDependency(repository, name string) (fileLocation, error) {
	directory, found := attempt.DependencyDirectories[repository]
	if !found {
		return fileLocation{}, fmt.Errorf("this task cannot read a repository %q; it can read: [%s]", repository, job.SummarizeNames(slices.Sorted(maps.Keys(attempt.DependencyDirectories))))
	}
	return fileLocation{directory: directory, name: name, prefix: reposVariable + "/" + repository + "/", isReadOnly: true}, nil
}
