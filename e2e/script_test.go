package e2e

import (
	"encoding/json"
	"errors"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestScripts runs the scenarios in testdata/*.txtar. In addition to testscript's commands, they can use:
//
//	commit-repo                  commit the directory repo as a new repository, and change to it
//	expect-exit CODE COMMAND...  run COMMAND, which must exit with CODE
//	expect-states STATE...       check the states of the latest mission; see missionStatus.checkStates
//	wait-for-states STATE...     wait until the latest mission has those states
//	store-mission-id VARIABLE    set VARIABLE to the id of the latest mission
//	create-signal NAME           create the file $SIGNALS/NAME, for which a task waits
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, buildUserEnv(env.WorkDir)...)
			return createUserDirectories(env.WorkDir)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"commit-repo": func(ts *testscript.TestScript, _ bool, _ []string) {
				ts.Check(ts.Chdir(filepath.Join(ts.Getenv("WORK"), "repo")))
				ts.Check(ts.Exec("sh", "-c", "git init -q && git add -A && git commit -q --allow-empty -m base"))
			},
			"expect-exit": func(ts *testscript.TestScript, _ bool, args []string) {
				if code := getExitCode(ts.Exec(args[1], args[2:]...)); strconv.Itoa(code) != args[0] {
					ts.Fatalf("exit code %d, expected %s", code, args[0])
				}
			},
			"expect-states": func(ts *testscript.TestScript, _ bool, expectedStates []string) {
				ts.Check(checkScriptStates(ts, expectedStates))
			},
			"wait-for-states": func(ts *testscript.TestScript, _ bool, expectedStates []string) {
				ts.Check(waitUntil(func() error { return checkScriptStates(ts, expectedStates) }))
			},
			"store-mission-id": func(ts *testscript.TestScript, _ bool, args []string) {
				s, err := getScriptStatus(ts)
				ts.Check(err)
				ts.Setenv(args[0], s.ID)
			},
			"create-signal": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(ts.Exec("touch", filepath.Join(ts.Getenv("SIGNALS"), args[0])))
			},
		},
	})
}

func getScriptStatus(ts *testscript.TestScript) (s missionStatus, err error) {
	if err := ts.Exec("sh", "-c", `muster status --json > "$SIGNALS/status.json"`); err != nil {
		return s, err
	}
	return s, json.Unmarshal([]byte(ts.ReadFile(filepath.Join(ts.Getenv("SIGNALS"), "status.json"))), &s)
}

func checkScriptStates(ts *testscript.TestScript, expectedStates []string) error {
	s, err := getScriptStatus(ts)
	if err != nil {
		return err
	}
	return s.checkStates(expectedStates...)
}

func getExitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	if err != nil {
		return -1
	}
	return 0
}
