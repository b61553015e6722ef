<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="1" failures="1" skipped="1" tests="5" time="0.275" timestamp="2027-01-09T14:34:25.416304+00:00"><testcase classname="" name="test_load" time="0.000"><error message="collection failure">ImportError while importing test module '/work/test_load.py'.
Hint: make sure your test modules/packages have valid Python names.
Traceback:
importlib/__init__.py:126: in import_module
    return _bootstrap._gcd_import(name[level:], package, level)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
test_load.py:1: in &lt;module&gt;
    import missing
E   ModuleNotFoundError: No module named 'missing'</error></testcase><testcase classname="test_setup.TestDatabase" name="test_connects" time="0.003" /><testcase classname="test_sum" name="test_passes" time="0.001" /><testcase classname="test_sum" name="test_fails" time="0.001"><failure message="assert 1 == 2">E   assert 1 == 2</failure></testcase><testcase classname="test_sum" name="test_is_skipped" time="0.001"><skipped type="pytest.skip" message="unconditional skip">/work/test_sum.py:4: unconditional skip</skipped></testcase></testsuite></testsuites>