package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster/muster/e2e/modelserver"
)

const (
	appendTask           = "tasks: [{task_id: A, run: 'cat d/f >> a'}]"
	verifyAppendedScript = `test "$(git show result:a | xargs)" = "a f"; test $(git rev-parse result^) = $(git rev-parse HEAD)`
)

// Each case starts from a repository with the files a and d/f. Muster runs in dir, which is relative to it.
var repositoryCases = []struct{ name, prepare, dir, mission, verify string }{
	{"another default branch", "git branch -m trunk", ".", appendTask, verifyAppendedScript + "; test $(git branch --show-current) = trunk"},
	{"detached HEAD", "git checkout -q --detach; git checkout -q main; echo later > d/f; commit; git checkout -q HEAD^", ".", appendTask, verifyAppendedScript},
	{"subdirectory", "", "d", appendTask, verifyAppendedScript},
	{"linked worktree", "git worktree add -q ../linked; echo other > d/f; commit", "../linked/d", appendTask, verifyAppendedScript},
	{
		"shallow clone", "touch b; commit; git clone -q --depth 1 file://$PWD ../clone", "../clone", appendTask,
		verifyAppendedScript + "; git fsck --strict; git push -q origin result",
	},
	{
		"partial clone with a sparse checkout",
		"git config uploadpack.allowFilter true; git clone -q --filter=blob:none --sparse file://$PWD ../clone; test ! -e ../clone/d", "../clone", appendTask,
		verifyAppendedScript + "; test ! -e d; git merge -q result; git push -q origin result",
	},
	{
		"signing and hooks that would block",
		`mkdir ../hooks; mkfifo ../never; printf '#!/bin/sh\ncat %s/../never\n' $PWD > ../block; chmod +x ../block
		for h in reference-transaction pre-commit post-index-change post-checkout pre-auto-gc; do cp ../block ../hooks/$h; done
		git config --global commit.gpgsign true; git config gpg.program $PWD/../block; git config core.hooksPath $PWD/../hooks
		git config log.showSignature true; git config core.fsmonitor $PWD/../block`,
		".", appendTask, verifyAppendedScript,
	},
	{
		"line endings",
		`printf 'old\r\n' > old.txt; commit; printf '* text=auto\n*.bat text eol=crlf\n*.raw -text\n' > .gitattributes; echo one > run.bat
		git add .gitattributes run.bat; git commit -qm more; git config core.autocrlf true; rm a run.bat; git checkout -q .`, ".",
		`gate: test $(wc -c < run.bat) = $(($(grep -c . run.bat) * 5))
tasks:
  - {task_id: A, run: 'printf "two\r\n" | tee -a run.bat new.txt new.raw old.txt; echo b >> a'}
  - {task_id: touch, run: 'touch run.bat old.txt; test -z "$(git diff)"', depends_on: A}`,
		`size() { git cat-file -s result:$1; }; test "$(size run.bat) $(size new.txt) $(size new.raw) $(size old.txt) $(size a)" = "8 4 5 10 4"
		test $(git rev-list --count HEAD..result) = 1`,
	},
	{
		"modes, links, binary files and odd names",
		`echo 'exit 0' > tool; chmod +x tool; ln -s d/f link; printf '\0\1\r\n\377' > binary; for n in 'with space' ./-dash café '*' ':(top)x' 'q"uote'; do echo x > "$n"; done
		echo '* text=auto' > .gitattributes; commit`, ".",
		`tasks:
  - task_id: A
    affected_files: [with space, -dash, café]
    run: ./tool && test -L link && chmod -x tool && chmod +x a && ln -sf a link && cat binary binary > twice && for n in 'with space' ./-dash café '*' ':(top)x' q?uote; do echo y >> "$n"; done`,
		`git checkout -q result; test ! -x tool; test -x a; test $(readlink link) = a; cat binary binary | cmp - twice
		test $(cat 'with space' ./-dash café '*' ':(top)x' q?uote | grep -c y) = 6`,
	},
	{
		"ids that look alike", "", ".",
		`tasks:
  - {task_id: a, run: &own 'echo "$MUSTER_TASK_ID" > id-$(echo "$MUSTER_TASK_ID" | cksum | tr -d " ")'}
  - {task_id: a/b, run: *own}
  - {task_id: a.b, run: *own}
  - {task_id: "a:b", run: *own, depends_on: a/b}
  - {task_id: "a.>", run: *own}
  - {task_id: ../a, run: *own}`,
		`test $(git for-each-ref --format='%(objectname)' refs/muster | sort -u | wc -l) = 6
		for id in a a/b a.b a:b 'a.>' ../a; do muster diff $id | grep -qxF "+$id"; done`,
	},
	{
		"an agent that uses git", "", ".",
		`gate: test -z "$(git stash list; git branch --list mine; git status --porcelain)"
tasks:
  - {task_id: A, instructions: Use git, model: anthropic/scripted}
  - {task_id: B, depends_on: A, run: 'test -z "$(git stash list; git branch --list mine)" && rm -rf .git && touch b'}
  - {task_id: C, depends_on: B, run: 'git log -1 --format=%s > c'}`,
		`test "$(git diff --name-only HEAD result | xargs)" = "a b c committed"; test $(git rev-list --count HEAD..result) = 3; test -z "$(git branch --list mine)"`,
	},
}

func TestRepositoriesOfManyKinds(t *testing.T) {
	t.Parallel()
	server := modelserver.Start(t, modelserver.ReplyInOrder(modelserver.CallTool("bash", toolArgs{
		"command": "git switch -qc mine && touch committed && git add -A && git commit -qm mine && echo b >> a && git stash -q && git stash apply",
	})))
	f := newIsolatedFleet(t, server.Env("anthropic")...)
	var missions []submittedMission
	for _, c := range repositoryCases {
		h := f.configureClient(newHarness(t, "a", "a\n", "d/f", "f\n"))
		h.runScript(c.prepare)
		h.repo = filepath.Join(h.repo, c.dir)
		missions = append(missions, f.submitMission(h, c.mission))
	}
	f.runWorker(missions...)
	for i, c := range repositoryCases {
		t.Run(c.name, func(t *testing.T) {
			m := missions[i]
			m.t = t
			m.fetchAndExpect("succeeded")
			if strings.Contains(m.submitStderr, "Uncommitted") {
				t.Errorf("unexpected warning for a clean checkout: %q", m.submitStderr)
			}
			m.runScript(c.verify)
		})
	}
}

func TestUnusableRepositoryGivesAOneLineError(t *testing.T) {
	t.Parallel()
	const committed = "git init -q; git commit -q --allow-empty -m base; "
	for cause, script := range map[string]string{
		"not in a git repository":       "",
		"a bare repository":             "git init -q --bare",
		"no commit yet":                 "git init -q",
		"git does not know who you are": committed + "export GIT_CONFIG_COUNT=0",
		"2.30.2 is too old":             committed + `printf '#!/bin/sh\necho git version 2.30.2\n' > ../git; chmod +x ../git; PATH=$PWD/..:$PATH`,
		"git is not on PATH":            committed + "PATH=$(dirname $(command -v muster))",
		"partial clone lacks files":     `git init -q ../origin; (cd ../origin; echo '*.x text' > .gitattributes; git add -A; git commit -qm base; git config uploadpack.allowFilter true); git clone -qn --filter=blob:none file://$PWD/../origin .; rm -rf ../origin`,
	} {
		m := newHarnessWithoutRepo(t)
		p := m.startProcess("sh", "-c", script+"\nexec muster run -f "+m.writeMission("{task_id: A, run: touch a}"))
		p.expectExit(2)
		if strings.Count(p.stderr.String(), "\n") != 1 || checkContains(p.stderr.String(), cause) != nil {
			t.Errorf("expected one line with %q: %s", cause, p)
		}
	}
}
