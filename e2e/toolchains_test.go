//go:build toolchains

package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func TestToolchainNpmMigrationInstallsOnce(t *testing.T) {
	t.Parallel()
	const count = 300
	files := []string{
		".gitignore", "node_modules/\n",
		".npmrc", "offline=true\naudit=false\nfund=false\n",
		"package.json", `{"name": "app", "version": "1.0.0", "dependencies": {"greet": "file:packages/greet"}}`,
		"packages/greet/package.json", `{"name": "greet", "version": "1.0.0"}`,
		"packages/greet/index.js", "exports.legacy = exports.hello = name => 'Hello, ' + name\n",
		"test.js", `for (const file of require('fs').readdirSync('src')) require('assert').match(require('./src/' + file), /^Hello/)`,
	}
	for i := range count {
		files = append(files, fmt.Sprintf("src/page %d.js", i), fmt.Sprintf("module.exports = require('greet').legacy('%d')\n", i))
	}
	h := newHarness(t, files...)
	h.runShell("npm install --package-lock-only --no-update-notifier && git add -A && git commit -qm lock")
	file := h.writeMission(`
env: [SIGNALS]
setup: npm ci && pwd >> "$SIGNALS/installs"
gate: node test.js
tasks:
  - task_id: hello
    for_each: src/*.js
    run: test -e node_modules/greet/index.js && sed 's/legacy/hello/' {file} > "$TMPDIR/new" && cat "$TMPDIR/new" > {file}`)
	s := h.runForStatus(0, h.withSignalsWritable("run", "--slots", "2", "--gate-slots", "1", "-f", file)...)
	if landed := h.runShell("git rev-list --count main.." + s.Branch); landed != strconv.Itoa(count) {
		t.Errorf("%s tasks landed", landed)
	}
	h.expectOutput("git grep -l legacy "+s.Branch+" -- src || true", "")
	h.expectOutput(`wc -l < "$SIGNALS/installs"`, "1")
}

var pythonProject = []string{
	".gitignore", ".env\njunit.xml\n",
	".env", "DB_USER=shop\nDB_PASSWORD=" + copiedSecret + "\n",
	"db-up", `set -e
. ./.env
echo "$DB_PASSWORD" > "$TMPDIR/password"
"$PGBIN/initdb" -D "$TMPDIR/db" -U "$DB_USER" --pwfile "$TMPDIR/password" -A scram-sha-256 --no-sync --no-locale > /dev/null
"$PGBIN/pg_ctl" -D "$TMPDIR/db" -w -o "-p $MUSTER_PORT -h 127.0.0.1 -k '' -F -c cluster_name=$SIGNALS/server" start
echo "$MUSTER_SLOT:$MUSTER_PORT" >> "$SIGNALS/ports"
`,
	"shop.py", `import os, psycopg2

def query(sql):
    settings = dict(line.strip().split("=", 1) for line in open(".env"))
    db = psycopg2.connect(host="127.0.0.1", port=os.environ["MUSTER_PORT"], dbname="postgres",
                          user=settings["DB_USER"], password=settings["DB_PASSWORD"])
    cursor = db.cursor()
    cursor.execute(sql)
    return cursor.fetchone()[0]
`,
	"test_shop.py", `import os, pytest
from shop import query

def test_database_is_this_jobs_own():
    assert query("show data_directory") == os.environ["TMPDIR"] + "/db"

def test_total():
    assert query("select 20 + 22") == 42

def test_tax():
    assert query("select 1") == 2

def test_refund():
    query("select * from refunds")

def test_flaky():
    with open(os.environ["SIGNALS"] + "/turns", "a") as turns:
        turns.write("x")
        assert turns.tell() % 4 != 1
`,
}

// switchToUnprivilegedUser returns a function that runs commands as a non-root user, which PostgreSQL requires.
func (h *testHarness) switchToUnprivilegedUser() func(command string) string {
	if os.Getuid() != 0 {
		return h.runShell
	}
	h.runShell(`mkdir ../bin && cp "$(command -v muster)" ../bin && chown -R nobody ..`)
	return func(command string) string {
		h.t.Helper()
		command = `PATH="` + h.dir + `/bin:/usr/bin:/bin" GOCOVERDIR=; ` + command
		return strings.TrimSuffix(h.startProcess("setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups", "sh", "-c", command).expectExit(0), "\n")
	}
}

func TestToolchainFailingPythonSuiteWithPostgreSQL(t *testing.T) {
	t.Parallel()
	servers, _ := filepath.Glob("/usr/lib/postgresql/*/bin")
	if len(servers) == 0 {
		t.Fatal("this test needs Debian's postgresql, python3-pytest and python3-psycopg2")
	}
	h := newHarness(t, pythonProject...)
	file := h.writeMission(`
env: [SIGNALS, PGBIN=` + servers[0] + `, PYTEST_DISABLE_PLUGIN_AUTOLOAD=1]
copy: [.env]
before: sh db-up
after: $PGBIN/pg_ctl -D "$TMPDIR/db" -m immediate stop
gate: /usr/bin/python3 -m pytest -q -p no:cacheprovider --junitxml junit.xml
gate_report: junit.xml
tasks:
  - task_id: feature
    run: printf 'from shop import query\ndef test_discount():\n    assert query("select 9") == 9\n' > test_discount.py
    validation: {test_command: /usr/bin/python3 -m pytest -q test_discount.py}
  - {task_id: docs, run: echo Shop > README}
  - {task_id: skips, max_attempts: 1, run: "sed -i 's/^def test_total/@pytest.mark.skip\\n&/' test_shop.py"}`)
	runShell := h.switchToUnprivilegedUser()
	output := runShell(`muster run --json --slots 2 --gate-slots 1 --sandbox-path "$SIGNALS" -f ` + file + ` 2> ../errors; test $? = 1`)
	s := parseStatus(t, output)
	requireNoError(t, s.checkStates("feature=landed/1", "docs=landed/1", "skips=failed"))
	requireNoError(t, checkContains(s.getTask("skips").Error, "now skipped: test_shop.test_total"))
	requireNoError(t, checkContains(runShell("muster status"), "test_shop.test_flaky"))
	if actual := runShell("git diff --name-only main " + s.Branch + " | xargs"); actual != "README test_discount.py" {
		t.Errorf("the branch changed %s", actual)
	}
	h.expectOutput(`grep -c unconfined ../errors || true`, "0")
	h.expectOutput(`sort -u "$SIGNALS/ports" | wc -l; cut -d: -f2 "$SIGNALS/ports" | sort -u | wc -l`, "2\n2")
	h.expectNoServers()
	h.expectNoStoredSecret()
}

func TestToolchainFailingNodeSuite(t *testing.T) {
	t.Parallel()
	const head = "const test = require('node:test')\n"
	h := newHarness(t, ".gitignore", "junit.xml\n", "broken.test.js", "require('./missing')\n",
		"red.test.js", head+`test('red', () => { throw new Error('\x1b[31mno\x1b[0m') })`,
		"parent.test.js", head+`test('parent', async t => { await t.test('child', () => {}); 'fine' })`)
	s := h.runForStatus(1, "run", "--slots", "2", "--gate-slots", "2", "-f", h.writeMission(`
gate: node --test --test-reporter junit --test-reporter-destination junit.xml
gate_report: junit.xml
tasks:
  - {task_id: docs, run: touch README}
  - {task_id: loads, run: cp parent.test.js broken.test.js}
  - {task_id: breaks, max_attempts: 1, depends_on: loads, run: sed "s/'fine'/throw 1/" broken.test.js > parent.test.js}`))
	requireNoError(t, s.checkStates("docs=landed/1", "loads=landed/1", "breaks=failed"))
	requireNoError(t, checkContains(s.getTask("breaks").Error, "newly failing"))
}

func TestToolchainCargoDiscardsOutputOfAFailedChange(t *testing.T) {
	t.Parallel()
	h := newHarness(t, ".gitignore", "target\nCargo.lock\n", "Cargo.toml", "[package]\nname = 'project'\nversion = '1.0.0'\n",
		"build.rs", "fn main() {}\n", "src/lib.rs", "",
		"next/build.rs", `fn main() { std::fs::write(std::env::var("OUT_DIR").unwrap() + "/made.rs", "").unwrap() }`,
		"next/lib.rs", `include!(concat!(env!("OUT_DIR"), "/made.rs"));`)
	home, err := os.UserHomeDir()
	requireNoError(t, err)
	h.env = append(h.env, "RUSTUP_HOME="+cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(home, ".rustup")))
	run := func(code int, command string) string {
		return h.runMuster(code, "run", "--slots", "1", "--gate", "cargo check --offline && test ! -e bad", "-f", h.writeMission("{task_id: A, max_attempts: 1, run: "+command+"}"))
	}
	run(1, "cp next/build.rs . && touch bad")
	requireNoError(t, checkContains(run(1, "cp next/lib.rs src"), "made.rs"))
	run(0, "cp next/build.rs . && cp next/lib.rs src")
}

// The gate can pass only after the dependency is installed, and the installed files must not land.
func TestToolchainRunUsesTheDetectedSetupWithTheDetectedGate(t *testing.T) {
	t.Parallel()
	h := newHarness(t, ".gitignore", "node_modules\n",
		"package.json", `{"scripts": {"test": "node -e 'require(\"dep\")'"}, "dependencies": {"dep": "file:dep"}}`,
		"dep/package.json", `{"name": "dep", "version": "1.0.0"}`, "dep/index.js", "")
	h.runShell("npm install --package-lock-only --offline --no-audit --no-update-notifier && git add -A && git commit -qm lock")
	p := h.startProcess("muster", "run", "--json", "-f", h.writeMission(`
env: [npm_config_offline=true, npm_config_audit=false]
tasks: [{task_id: A, run: echo a > a}]`))
	s := parseStatus(t, p.expectExit(0))
	p.waitForStderr("npm ci")
	if changed := h.runShell("git diff --name-only main " + s.Branch); changed != "a" {
		t.Errorf("the branch changes %q", changed)
	}
}
