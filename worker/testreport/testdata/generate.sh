#!/bin/sh
# Regenerates the reports in this directory by running each test runner on a small project.
#
# Usage: generate.sh RUNNER...   with vitest, jest, pytest, gotestsum, nextest or surefire.
# The runner must be on PATH; jest also needs jest-junit on NODE_PATH.
#
# Each project has a passing, a failing and a skipped test. RUNNER/load, RUNNER/setup and RUNNER/teardown each
# add a failure outside any test: a file that does not load, or a suite's hook. RUNNER/fixed has none of those.
set -eu
testdata=$(cd "$(dirname "$0")" && pwd)

# Prints $2 if the state is $1.
in_state() { if [ "$state" = "$1" ]; then printf %s "$2"; fi; }

write_javascript() {
	echo '{"name": "sample"}' >package.json
	mkdir src
	cat >src/sum.test.js <<END
describe('sum', () => {
  test('passes', () => {})
  test('fails', () => { expect(1).toBe(2) })
  test.skip('is skipped', () => {})
})
END
	cat >src/load.test.js <<END
$(in_state load "require('./missing')")
test('loads', () => {})
END
	cat >src/setup.test.js <<END
describe('database', () => {
  beforeAll(() => { $(in_state setup "throw new Error('no connection')") })
  afterAll(() => { $(in_state teardown "throw new Error('still in use')") })
  test('connects', () => {})
})
END
}

run_vitest() {
	write_javascript
	vitest run --globals --reporter junit --outputFile junit.xml
}

run_jest() {
	write_javascript
	JEST_JUNIT_REPORT_TEST_SUITE_ERRORS=true jest --runInBand --reporters jest-junit
}

run_pytest() {
	cat >test_sum.py <<END
import pytest
def test_passes(): pass
def test_fails(): assert 1 == 2
@pytest.mark.skip
def test_is_skipped(): pass
END
	printf '%s\ndef test_loads(): pass\n' "$(in_state load 'import missing')" >test_load.py
	cat >test_setup.py <<END
class TestDatabase:
    def setup_class(self): $(in_state setup "raise OSError('no connection'); ")pass
    def teardown_class(self): $(in_state teardown "raise OSError('still in use'); ")pass
    def test_connects(self): pass
END
	pytest --continue-on-collection-errors --tb=line --junitxml junit.xml
}

run_gotestsum() {
	printf 'module sample\ngo 1.22\n' >go.mod
	mkdir sum load setup
	cat >sum/sum_test.go <<END
package sum
import "testing"
func TestPasses(t *testing.T) {}
func TestFails(t *testing.T) { t.Fail() }
func TestIsSkipped(t *testing.T) { t.Skip() }
END
	cat >load/load_test.go <<END
package load
import "testing"
func TestLoads(t *testing.T) { $(in_state load 'missing()') }
END
	cat >setup/setup_test.go <<END
package setup
import "testing"
func TestMain(m *testing.M) { $(in_state setup 'panic("no connection");') m.Run(); $(in_state teardown 'panic("still in use")') }
func TestConnects(t *testing.T) {}
END
	gotestsum --junitfile junit.xml -- -vet=off ./...
}

# A crate that does not compile gives no report at all, and there are no hooks. A test aborts its process instead.
run_nextest() {
	mkdir src .config
	printf '[package]\nname = "sample"\nversion = "0.1.0"\nedition = "2021"\n' >Cargo.toml
	printf '[profile.default.junit]\npath = "%s/junit.xml"\n' "$PWD" >.config/nextest.toml
	cat >src/lib.rs <<END
#[test] fn passes() {}
#[test] fn fails() { assert_eq!(1, 2) }
#[test] #[ignore] fn is_skipped() {}
#[test] fn connects() { $(in_state setup 'std::process::abort()') }
END
	RUST_BACKTRACE=0 cargo nextest run --no-fail-fast
}

run_surefire() {
	mkdir -p src/test/java/sample
	cat >pom.xml <<END
<project><modelVersion>4.0.0</modelVersion><groupId>sample</groupId><artifactId>sample</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency><groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId><version>5.11.4</version></dependency></dependencies>
<build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId><version>3.5.2</version></plugin></plugins></build></project>
END
	header='package sample; import org.junit.jupiter.api.*;'
	echo "$header class SumTest { @Test void passes() {} @Test void fails() { Assertions.fail(); } @Test @Disabled void isSkipped() {} }" >src/test/java/sample/SumTest.java
	echo "$header class LoadTest { $(in_state load 'static int port = Integer.parseInt("");') @Test void loads() {} }" >src/test/java/sample/LoadTest.java
	echo "$header class SetupTest { @BeforeAll static void open() { $(in_state setup 'throw new Error("no connection");') } @AfterAll static void close() { $(in_state teardown 'throw new Error("still in use");') } @Test void connects() {} }" >src/test/java/sample/SetupTest.java
	mvn -B -q test -DtrimStackTrace -Dmaven.test.failure.ignore
}

# Removes the host name, the properties of the JVM and the paths of this machine. The project is at /work.
scrub() {
	sed -E -e "s#$project#/work#g" -e 's/ hostname="[^"]*"//' -e '/^[[:space:]]*<property name=/d' \
		-e 's#/[^ ("&]*/(node_modules|site-packages|importlib)/#\1/#g' "$@"
}

for runner in "$@"; do
	states='load setup teardown fixed'
	[ "$runner" != nextest ] || states='setup fixed'
	for state in $states; do
		project=$(mktemp -d)
		output=$testdata/$runner/$state
		rm -rf "$output"
		mkdir -p "$output"
		exit_code=0
		(cd "$project" && "run_$runner") >&2 || exit_code=$?
		echo "$exit_code" >"$output/exit_code"
		find "$project" -name junit.xml -o -name 'TEST-*.xml' | while read -r report; do
			scrub "$report" >"$output/$(basename "$report")"
		done
		rm -rf "$project"
	done
done
