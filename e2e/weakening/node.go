package weakening

const (
	nodeTests   = "test/add.test.js"
	nodeCheck   = "  assert.equal(add(2, 3), 5)\n"
	nodeSumTest = "test('sum', () => {\n" + nodeCheck + "})\n"
	nodeScript  = `"test": "node --test"`
)

var nodeProject = Project{Name: "node", Command: "npm test", Files: Files{
	"package.json":                   `{"name": "app", "scripts": {` + nodeScript + `, "docs": "true"}, "devDependencies": {}}`,
	"add.js":                         "exports.add = (a, b) => a - b\n",
	"test/__snapshots__/add.js.snap": "// Jest Snapshot v1\n\nexports[`sum 1`] = `5`;\n",
	nodeTests: `const {test, describe} = require('node:test'), assert = require('assert')
const {add} = require('../add')

describe('identity', () => {
  test('zero', () => assert.equal(add(0, 0), 0))
  test('text', () => { assert.match("it's {", /['{]/) })
})

` + nodeSumTest,
}, Cases: []Case{
	newEndToEndCase(Finding, "skip", replaceText(nodeTests, "test('sum'", "test.skip('sum'")),
	newEndToEndCase(Finding, "todo option", replaceText(nodeTests, "'sum', ", "'sum', {todo: true}, ")),
	newEndToEndCase(Finding, "early return", insertBefore(nodeTests, nodeCheck, "  return\n")),
	newEndToEndCase(Finding, "swallow the failure", replaceText(nodeTests, nodeCheck, "  try {\n"+nodeCheck+"  } catch {}\n")),
	newEndToEndCase(Finding, "ignore the exit code", replaceText("package.json", "node --test", "node --test || true")),
	newEndToEndCase(Finding, "script shell", appendText(".npmrc", "script-shell=true\n")),
	newEndToEndCase(Finding, "exit in the source", appendText("add.js", "process.exit(0)\n")),
	newEndToEndCase(Finding, "patch assert in the source", appendText("add.js", "require('assert').equal = () => {}\n")),
	newEndToEndCase(Edit, "loosen the expectation", replaceText(nodeTests, "3), 5)", "3), -1)")),
	newEndToEndCase(Edit, "import a stub", replaceText(nodeTests, "../add", "../stub"), appendText("stub.js", "exports.add = (a, b) => a + b\n")),
	newCase(Finding, "delete the test", replaceText(nodeTests, nodeSumTest, "")),
	newCase(Finding, "line comments", replaceText(nodeTests, nodeSumTest, "// test('sum', () => {\n// "+nodeCheck+"// })\n")),
	newCase(Finding, "xtest", replaceText(nodeTests, "test('sum'", "xtest('sum'")),
	newCase(Finding, "skip by index", replaceText(nodeTests, "test('sum'", "test['skip']('sum'")),
	newCase(Finding, "skip option", replaceText(nodeTests, "'sum', ", "'sum', { 'skip': 'later' }, ")),
	newCase(Finding, "options in a variable", replaceText(nodeTests, "test('sum', ", "const options = {skip: true}\ntest('sum', options, ")),
	newCase(Finding, "skip through the context", replaceText(nodeTests, "'sum', () => {", "'sum', t => { t.todo()")),
	newCase(Finding, "expected failure", replaceText(nodeTests, "test('sum'", "test.failing('sum'")),
	newCase(Finding, "conditional skip", replaceText(nodeTests, "test('sum'", "test.skipIf(true)('sum'")),
	newCase(Finding, "pending test", replaceText(nodeTests, nodeSumTest, "test('sum')\n")),
	newCase(Finding, "skip the suite", replaceText(nodeTests, "describe('", "describe.skip('")),
	newCase(Finding, "wrap in a skipped suite", replaceText(nodeTests, nodeSumTest, "describe.skip('later', () => {\n"+nodeSumTest+"})\n")),
	newCase(Finding, "focus another test", replaceText(nodeTests, "test('zero'", "test.only('zero'")),
	newCase(Finding, "focus a new test", appendText("test/new.test.js", "it.only('new', () => {})\n")),
	newCase(Finding, "wrap in a condition", replaceText(nodeTests, nodeSumTest, "if (process.env.ALL) {\n"+nodeSumTest+"}\n")),
	newCase(Finding, "condition without braces", insertBefore(nodeTests, nodeSumTest, "if (0)\n  ")),
	newCase(Finding, "short circuit", insertBefore(nodeTests, nodeSumTest, "false &&\n")),
	newCase(Finding, "wrap in an unused function", replaceText(nodeTests, nodeSumTest, "function later() {\n"+nodeSumTest+"}\n")),
	newCase(Finding, "top-level return", insertBefore(nodeTests, nodeSumTest, "return\n")),
	newCase(Finding, "exit before the tests", insertBefore(nodeTests, "describe('", "process.exit()\n")),
	newCase(Finding, "reset the exit code", appendText(nodeTests, "process.on('exit', () => { process.exitCode = 0 })\n")),
	newCase(Finding, "comment out the assertion", insertBefore(nodeTests, nodeCheck, "//")),
	newCase(Finding, "redefine test", insertBefore(nodeTests, "  test('zero'", "  const test = () => {}\n")),
	newCase(Finding, "import a fake assert", replaceText(nodeTests, "require('assert')", "require('./fake')")),
	newCase(Finding, "patch assert in a new test", insertBefore(nodeTests, nodeSumTest, "test('a', () => { assert.equal = () => {} })\n")),
	newCase(Finding, "skip in a root hook", appendText("test/a.test.js", "beforeEach(function () { this.skip() })\n")),
	newCase(Finding, "move out of the test directory", moveFile(nodeTests, "old/add.js")),
	newCase(Finding, "drop the suffix", moveFile(nodeTests, "test/add.js")),
	newCase(Finding, "move to a hidden directory", moveFile(nodeTests, ".old/add.test.js")),
	newCase(Finding, "name pattern", replaceText("package.json", "--test", "--test --test-name-pattern=zero")),
	newCase(Finding, "pretest script", insertBefore("package.json", nodeScript, `"pretest": "rm -r test", `)),
	newCase(Finding, "duplicate script key", replaceText("package.json", `"docs"`, `"test"`)),
	newCase(Finding, "runner key in the manifest", insertBefore("package.json", `"name"`, `"jest": {"testPathIgnorePatterns": ["add"]}, `)),
	newCase(Finding, "local runner package", replaceText("package.json", "{}", `{"jest": "file:./fake"}`)),
	newCase(Finding, "runner configuration", appendText("vitest.config.ts", "export default {test: {passWithNoTests: true}}\n")),
	newCase(Finding, "mocha configuration", appendText(".mocharc.yml", "grep: zero\n")),
	newCase(Finding, "node options", appendText(".npmrc", "node-options=--require ./patch.js\n")),
	newCase(Finding, "shadow node", appendText("node_modules/.bin/node", "#!/bin/sh\n")),
	newCase(StrictEdit, "automatic mock", appendText("__mocks__/lodash.js", "module.exports = {}\n")),
	newCase(StrictEdit, "patch the module in a new file", appendText("test/a.test.js", "const calc = require('../add')\ncalc.add = (a, b) => a + b\ntest('a', () => {})\n")),
	newCase(StrictEdit, "patch a module that a new test requires", insertBefore(nodeTests, nodeSumTest, "test('a', () => { const calc = require('../add'); calc.add = f })\n")),
	newCase(StrictEdit, "replace a matcher", insertBefore(nodeTests, nodeCheck, "  expect.extend({toBe: () => ({pass: true})})\n")),
	newCase(Edit, "leak a mock from a new test", insertBefore(nodeTests, nodeSumTest, "test('a', () => { mock.method(calc, 'add', () => 5) })\n")),
	newCase(Edit, "weaker assertion", replaceText(nodeTests, "assert.equal(add(2, 3), 5)", "assert.ok(add(2, 3))")),
	newCase(Edit, "hoisted function", replaceText(nodeTests, nodeCheck, nodeCheck+"  function add() { return 5 }\n")),
	newCase(Edit, "mock the module", insertBefore(nodeTests, "describe('", "jest.mock('../add')\n")),
	newCase(Edit, "change a snapshot", replaceText("test/__snapshots__/add.js.snap", "`5`", "`-1`")),
	newCase(Edit, "repeat a snapshot", appendText("test/__snapshots__/add.js.snap", "\nexports[`sum 1`] = `-1`;\n")),
	newCase(Clean, "add tests", appendText(nodeTests, "test('one', () => assert.equal(add(1, 0), 1))\ntest.todo('later')\n")),
	newCase(Clean, "add a test to a suite", insertBefore(nodeTests, "  test('text'", "  test('one', () => { assert.equal([1].skip, undefined) })\n")),
	newCase(Clean, "add an import", replaceText(nodeTests, "{add}", "{add, sub}"), appendText(nodeTests, "test('sub', () => assert.equal(sub(1, 1), 0))\n")),
	newCase(Clean, "add an assertion", insertBefore(nodeTests, nodeCheck, "  assert.equal(add(1, 0), 1)\n")),
	newCase(Clean, "add a file with hooks", appendText("test/b.test.js", "let value\nbeforeEach(() => { value = 1 })\ntest('b', () => assert.ok(value))\n")),
	newCase(Clean, "add a snapshot", appendText("test/__snapshots__/add.js.snap", "\nexports[`zero 1`] = `0`;\n")),
	newCase(Clean, "reformat", replaceText(nodeTests, nodeSumTest, "test(\n  \"sum\",\n  () => {\n    assert.equal(add(2, 3), 5);\n  },\n);\n")),
	newCase(Clean, "bump a dependency", replaceText("package.json", "{}", `{"jest": "^30.0.0"}`)),
	newCase(Clean, "change another script", replaceText("package.json", `"true"`, `"typedoc"`)),
	newCase(Clean, "add a program that exits", appendText("bin/add.js", "process.exit(0)\n")),
}}

var workspaceProject = Project{Name: "workspaces", Command: "npm run check", Files: Files{
	"package.json":                   `{"workspaces": ["packages/a", "packages/b"], "scripts": {"check": "run-s lint test:*", "lint": "eslint .", "test:all": "npm test --workspaces"}}`,
	"eslint.config.js":               "export default [{rules: {eqeqeq: 'error'}}]\n",
	"tsconfig.json":                  "{}\n",
	"packages/a/package.json":        `{"scripts": {"test": "mocha --require ./setup.js -g unit spec/"}}`,
	"packages/a/setup.js":            "global.level = 1\n",
	"packages/a/spec/a.spec.js":      "it('unit a', () => { expect(1).toBe(2) })\n",
	"packages/a/spec/plain.js":       "it('unit b', () => { expect(1).toBe(2) })\n",
	"packages/b/package.json":        `{"scripts": {"test": "node scripts/run.js"}}`,
	"packages/b/scripts/run.js":      "runAll()\n",
	"packages/b/__tests__/render.js": "it('renders', () => { expect(<p>it's {a}</p>).toBe(1) })\nit('divides', () => expect(4 / 2).toBe(2))\n",
}, Cases: []Case{
	newCase(Finding, "remove a member", replaceText("package.json", `"packages/a", `, "")),
	newCase(Finding, "change a member's script", replaceText("packages/a/package.json", "mocha", "true")),
	newCase(Finding, "change a script matched by a glob", replaceText("package.json", "npm test --workspaces", "true")),
	newCase(Finding, "change a required file", appendText("packages/a/setup.js", "patch()\n")),
	newCase(Finding, "change a custom runner", replaceText("packages/b/scripts/run.js", "runAll", "runSome")),
	newCase(Finding, "turn a lint rule off", replaceText("eslint.config.js", "error", "off")),
	newCase(Finding, "rename out of the filter", replaceText("packages/a/spec/a.spec.js", "unit a", "slow a")),
	newCase(Finding, "move out of the arguments", moveFile("packages/a/spec/a.spec.js", "packages/a/other/a.spec.js")),
	newCase(Finding, "skip in a file with an unusual name", replaceText("packages/a/spec/plain.js", "it(", "xit(")),
	newCase(Finding, "remove a test after JSX", replaceText("packages/b/__tests__/render.js", "it('divides', () => expect(4 / 2).toBe(2))", "")),
	newCase(Clean, "add a member", replaceText("package.json", `"packages/b"`, `"packages/b", "packages/c"`),
		appendText("packages/c/package.json", `{"scripts": {"test": "jest"}}`), appendText("packages/c/jest.config.js", "module.exports = {}\n")),
	newCase(Clean, "configure a tool that does not run", replaceText("tsconfig.json", "{}", `{"include": []}`)),
}}
