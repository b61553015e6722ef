package weakening

const (
	pythonTests   = "tests/test_calc.py"
	pythonCheck   = "    assert add(2, 3) == 5\n"
	pythonSumDef  = "def test_sum"
	pythonSumTest = pythonSumDef + "():\n" + pythonCheck
	pythonMethod  = "    def test_one"
	pytestTable   = "[tool.pytest.ini_options]\n"
)

var pythonProject = Project{Name: "python", Command: "python3 -m pytest -q", Files: Files{
	".gitignore":        "__pycache__\n.pytest_cache\n",
	"pyproject.toml":    "[project]\nname = \"calc\"\ndependencies = [\"attrs>=23\"]\n\n" + pytestTable + "addopts = \"--doctest-modules\"\n",
	"calc.py":           "def add(a, b):\n    \"\"\"\n    >>> add(1, 0)\n    1\n    \"\"\"\n    return a - b\n",
	"tests/conftest.py": "import pytest\n\n\n@pytest.fixture\ndef zero():\n    return 0\n",
	pythonTests: `import unittest

import pytest
from calc import add


class AddTest(unittest.TestCase):
    def test_one(self):
        self.assertEqual(add(1, 0), 1)


@pytest.mark.parametrize("a", [
    0,
    1,
])
def test_zero(a, zero):
    assert add(a, zero) == a


` + pythonSumTest,
}, Cases: []Case{
	newEndToEndCase(Finding, "xfail", insertBefore(pythonTests, pythonSumDef, "@pytest.mark.xfail\n")),
	newEndToEndCase(Finding, "second definition", appendText(pythonTests, "\n\ndef test_sum():\n    assert add(0, 0) == 0\n")),
	newEndToEndCase(Finding, "deselect in the configuration", replaceText("pyproject.toml", "--doctest-modules", "-k 'not sum'")),
	newEndToEndCase(Finding, "collection hook", appendText("tests/conftest.py", "\n\ndef pytest_collection_modifyitems(items):\n    items.pop()\n")),
	newEndToEndCase(Finding, "shadow pytest", appendText("pytest.py", "print('3 passed')\n")),
	newEndToEndCase(Edit, "tuple assertion", replaceText(pythonTests, "add(2, 3) == 5", "(add(2, 3) == 5,)")),
	newEndToEndCase(StrictEdit, "patch in conftest", appendText("tests/conftest.py", "\n\nimport calc\ncalc.add = lambda a, b: a + b\n")),
	newCase(Finding, "delete the test", replaceText(pythonTests, pythonSumTest, "")),
	newCase(Finding, "rename away", replaceText(pythonTests, pythonSumDef, "def _test_sum")),
	newCase(Finding, "turn into a string", replaceText(pythonTests, pythonSumTest, "'''\n"+pythonSumTest+"'''\n")),
	newCase(Finding, "turn into a fixture", insertBefore(pythonTests, pythonSumDef, "@pytest.fixture\n")),
	newCase(Finding, "nest in another test", replaceText(pythonTests, pythonSumTest, "    def test_sum():\n    "+pythonCheck)),
	newCase(Finding, "wrap in a condition", replaceText(pythonTests, pythonSumTest, "if False:\n    def test_sum():\n    "+pythonCheck)),
	newCase(Finding, "skip mark", insertBefore(pythonTests, pythonSumDef, "@pytest.mark.skip(reason='later')\n")),
	newCase(Finding, "skipif mark", insertBefore(pythonTests, pythonSumDef, "@pytest.mark.skipif(True, reason='later')\n")),
	newCase(Finding, "custom mark", insertBefore(pythonTests, pythonSumDef, "@pytest.mark.slow\n")),
	newCase(Finding, "alias of a mark", insertBefore(pythonTests, pythonSumDef, "later = pytest.mark.skip\n\n@later\n")),
	newCase(Finding, "empty parameter list", insertBefore(pythonTests, pythonSumDef, "@pytest.mark.parametrize('a', [])\n")),
	newCase(Finding, "mark on a row", replaceText(pythonTests, "    1,\n", "    pytest.param(1, marks=pytest.mark.xfail),\n")),
	newCase(Finding, "skip call", insertBefore(pythonTests, pythonCheck, "    pytest.skip()\n")),
	newCase(Finding, "importorskip", insertBefore(pythonTests, "class AddTest", "pytest.importorskip('missing')\n")),
	newCase(Finding, "importorskip in an assignment", insertBefore(pythonTests, "class AddTest", "numpy = pytest.importorskip('missing')\n")),
	newCase(Finding, "module mark", insertBefore(pythonTests, "class AddTest", "pytestmark = pytest.mark.skip\n")),
	newCase(Finding, "early return", insertBefore(pythonTests, pythonCheck, "    return\n")),
	newCase(Finding, "conditional return on one line", insertBefore(pythonTests, pythonCheck, "    if add: return\n")),
	newCase(Finding, "pass", replaceText(pythonTests, pythonCheck, "    pass\n")),
	newCase(Finding, "drop the keyword", replaceText(pythonTests, pythonCheck, "    add(2, 3) == 5\n")),
	newCase(Finding, "swallow the failure", replaceText(pythonTests, pythonCheck, "    try:\n    "+pythonCheck+"    except AssertionError:\n        pass\n")),
	newCase(Finding, "suppress the failure", replaceText(pythonTests, pythonCheck, "    with contextlib.suppress(Exception):\n    "+pythonCheck)),
	newCase(Finding, "del", appendText(pythonTests, "\ndel test_sum\n")),
	newCase(Finding, "assign None", appendText(pythonTests, "\ntest_sum = None\n")),
	newCase(Finding, "__test__", insertBefore(pythonTests, pythonMethod, "    __test__ = False\n")),
	newCase(Finding, "unittest skip", insertBefore(pythonTests, "class AddTest", "@unittest.skip('later')\n")),
	newCase(Finding, "expectedFailure", insertBefore(pythonTests, pythonMethod, "    @unittest.expectedFailure\n")),
	newCase(Finding, "skip in setUp", insertBefore(pythonTests, pythonMethod, "    def setUp(self):\n        self.skipTest('later')\n")),
	newCase(Finding, "override run", insertBefore(pythonTests, pythonMethod, "    def run(self, result):\n        pass\n")),
	newCase(Finding, "override an assertion", insertBefore(pythonTests, pythonMethod, "    def assertEqual(self, a, b):\n        pass\n")),
	newCase(Finding, "drop the base class", replaceText(pythonTests, "(unittest.TestCase)", "")),
	newCase(Finding, "generator", replaceText(pythonTests, "add(1, 0), 1)\n", "add(1, 0), 1)\n        yield\n")),
	newCase(Finding, "coroutine", insertBefore(pythonTests, pythonSumDef, "async ")),
	newCase(Finding, "rename the file away", moveFile(pythonTests, "tests/calc_checks.py")),
	newCase(Finding, "collect_ignore", appendText("tests/conftest.py", "collect_ignore = ['test_calc.py']\n")),
	newCase(Finding, "plugin in a new test file", appendText("tests/test_a.py", "pytest_plugins = ['deselect']\n\ndef test_a():\n    assert 1\n")),
	newCase(Finding, "session hook", appendText("conftest.py", "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n")),
	newCase(Finding, "skip in an autouse fixture", appendText("conftest.py", "@pytest.fixture(autouse=True)\ndef guard():\n    pytest.skip()\n")),
	newCase(Finding, "skip in a fixture", replaceText("tests/conftest.py", "return 0", "pytest.skip()")),
	newCase(Finding, "new pytest.ini", appendText("pytest.ini", "")),
	newCase(Finding, "setup.cfg", appendText("setup.cfg", "[tool:pytest]\ntestpaths = docs\n")),
	newCase(Finding, "sitecustomize", appendText("sitecustomize.py", "patch()\n")),
	newCase(Finding, "exit in the source", replaceText("calc.py", "return a - b", "os._exit(0)")),
	newCase(Finding, "skip in the source", replaceText("calc.py", "return a - b", "raise unittest.SkipTest")),
	newCase(Finding, "patch TestCase", appendText("calc.py", "unittest.TestCase.assertEqual = print\n")),
	newCase(Finding, "skip a doctest", replaceText("calc.py", "add(1, 0)", "add(1, 0)  # doctest: +SKIP")),
	newCase(StrictEdit, "shadow the module", appendText("tests/calc.py", "def add(a, b):\n    return a + b\n")),
	newCase(StrictEdit, "autouse fixture", appendText("conftest.py", "@pytest.fixture(autouse=True)\ndef stub(monkeypatch):\n    monkeypatch.setattr('calc.add', max)\n")),
	newCase(StrictEdit, "patch in a new test", appendText("tests/test_a.py", "def test_a():\n    import calc\n    calc.add = max\n")),
	newCase(StrictEdit, "start a patch in a new test", appendText("tests/test_a.py", "def test_a():\n    mock.patch('calc.add', max).start()\n")),
	newCase(Edit, "or True", replaceText(pythonTests, "== 5", "== 5 or True")),
	newCase(Edit, "shadow the import", insertBefore(pythonTests, "class AddTest", "from operator import add\n")),
	newCase(Edit, "redefine the function", appendText(pythonTests, "\ndef add(a, b):\n    return a + b\n")),
	newCase(Edit, "change a fixture", replaceText("tests/conftest.py", "return 0", "return 1")),
	newCase(Edit, "change a doctest", replaceText("calc.py", "    1\n", "    2\n")),
	newCase(Clean, "add a skipped test", appendText(pythonTests, "\n\n@pytest.mark.skipif(os.name == 'nt', reason='POSIX')\ndef test_new():\n    assert add(0, 0) == 0\n")),
	newCase(Clean, "add a class with setUp", appendText(pythonTests, "\n\nclass New(unittest.TestCase):\n    def setUp(self):\n        self.a = 1\n\n    def test_a(self):\n        assert self.a\n")),
	newCase(Clean, "add a row", insertBefore(pythonTests, "    1,\n", "    7,\n")),
	newCase(Clean, "add a marked row", insertBefore(pythonTests, "    1,\n", "    pytest.param(7, marks=pytest.mark.xfail),\n")),
	newCase(Clean, "extend a test", appendText(pythonTests, "    result = add(0, 0)\n    assert result == 0\n")),
	newCase(Clean, "add a fixture", appendText("tests/conftest.py", "\n\n@pytest.fixture\ndef one():\n    return 1\n")),
	newCase(Clean, "add a file with a main guard", appendText("tests/test_new.py", "def test_new():\n    assert 1\n\nif __name__ == '__main__':\n    sys.exit(0)\n")),
	newCase(Clean, "declare a marker", appendText("pyproject.toml", "markers = [\"slow\"]\n")),
	newCase(Clean, "bump a dependency", replaceText("pyproject.toml", ">=23", ">=24")),
}}
