package worker

import (
	"os"
	"path"
	"slices"

	"github.com/muster/muster/worker/cache"
	"github.com/muster/muster/worker/ecosystem"
)

// listCommands returns the job's shell commands that are known before it starts.
func (env *jobEnvironment) listCommands() []string {
	j := env.job
	commands := append([]string{j.Hooks.Before, j.Hooks.After}, env.handler.commands...)
	if input := j.TaskInput(); input != nil {
		commands = append(commands, input.Task.Run, input.Task.Validation.TestCommand)
	}
	return commands
}

// detectProject finds the tools that the job is likely to use, from its manifests and its commands.
func (env *jobEnvironment) detectProject() cache.Project {
	// A large tree is searched once for each base. Manifests that tasks add are found at the top of the tree only.
	manifests, isCached := env.worker.manifestsByBase.Get(env.job.Base)
	if !isCached {
		for name := range env.workspace.TrackedFiles() {
			manifests = appendManifest(manifests, path.Base(name))
		}
		env.worker.manifestsByBase.Add(env.job.Base, manifests)
	}
	project := cache.Project{Markers: slices.Concat(manifests, env.listTopManifests())}
	for _, name := range project.Markers {
		project.Ecosystems = append(project.Ecosystems, ecosystem.OfFile(name))
	}
	for _, command := range append(env.listCommands(), env.job.Hooks.Setup) {
		project.Ecosystems = append(project.Ecosystems, ecosystem.OfCommand(command)...)
		project.Markers = append(project.Markers, ecosystem.SplitWords(command)...)
	}
	return project
}

func appendManifest(manifests []string, baseName string) []string {
	if ecosystem.OfFile(baseName) == "" || slices.Contains(manifests, baseName) {
		return manifests
	}
	return append(manifests, baseName)
}

func (env *jobEnvironment) listTopManifests() []string {
	var manifests []string
	entries, _ := os.ReadDir(env.workspace.Dir) // a command may have made it unreadable
	for _, entry := range entries {
		manifests = appendManifest(manifests, entry.Name())
	}
	return manifests
}

func (env *jobEnvironment) recordEcosystems(command string) {
	env.mu.Lock()
	defer env.mu.Unlock()
	env.invokedEcosystems = append(env.invokedEcosystems, ecosystem.OfCommand(command)...)
}

// listEcosystems returns the project's ecosystems, including those that the job has started to use since detectProject
// ran.
func (env *jobEnvironment) listEcosystems() []ecosystem.Name {
	env.mu.Lock()
	defer env.mu.Unlock()
	names := slices.Concat(env.project.Ecosystems, env.invokedEcosystems)
	for _, manifest := range env.listTopManifests() {
		names = append(names, ecosystem.OfFile(manifest))
	}
	slices.Sort(names)
	return slices.Compact(names)
}
