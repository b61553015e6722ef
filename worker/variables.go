package worker

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/shared/redact"
	"github.com/muster/muster/worker/ecosystem"
	"github.com/muster/muster/worker/sandbox"
	"github.com/muster/muster/worker/workspace"
)

func (env *jobEnvironment) setVariables() error {
	j := env.job
	port, err := env.worker.ports.getFirstPort(j.Slot)
	if err != nil {
		return err
	}
	additions := env.caches.AddGoDownloads(slices.Concat(env.caches.Variables, env.network.Environment()))
	if env.handler.verifiesCommit && slices.Contains(env.project.Ecosystems, ecosystem.Rust) {
		additions = append(additions, "CARGO_INCREMENTAL=0") // no later run would use that state
	}
	env.variables = sandbox.BuildEnvironment(env.sandbox.Paths, additions, j.Env)
	if len(j.Env) > 0 {
		j.AddSecrets(redact.ExtractEnvSecrets(env.variables)...)
	}
	env.variables = append(env.variables, "MUSTER_MISSION_ID="+j.MissionID, "MUSTER_SLOT="+strconv.Itoa(j.Slot), "MUSTER_PORT="+strconv.Itoa(port))
	if len(j.RepoDependencies) > 0 {
		env.variables = append(env.variables, "MUSTER_REPOS="+filepath.Join(env.sandbox.Paths.Home, sandbox.RepositoriesPath))
	}
	switch {
	case env.checkout.Kind == workspace.SetupKind:
	case env.handler.verifiesCommit:
		return env.provideChangedFiles()
	case j.Kind.ExecutesTask():
		input := j.TaskInput()
		env.variables = append(env.variables, "MUSTER_TASK_ID="+input.Task.ID, "MUSTER_ATTEMPT="+strconv.Itoa(input.AttemptNumber))
		return env.provideFile("MUSTER_FEEDBACK", input.Feedback)
	}
	return nil
}

func (env *jobEnvironment) provideChangedFiles() error {
	deltas, err := env.store.DiffCommits(env.job.Head, env.job.StartCommit)
	if err != nil {
		return err
	}
	var changed strings.Builder
	for _, d := range deltas {
		fmt.Fprintln(&changed, d.Path)
	}
	return env.provideFile("MUSTER_CHANGED_FILES", changed.String())
}

// provideFile writes content to a file in the job's home directory, and sets variable to its path. It must precede the
// first command.
func (env *jobEnvironment) provideFile(variable, content string) error {
	name := "." + strings.ToLower(variable)
	env.variables = append(env.variables, variable+"="+filepath.Join(env.sandbox.Paths.Home, name))
	return os.WriteFile(filepath.Join(env.workspace.Home, name), []byte(content), 0o600)
}
