<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="6" failures="2" errors="0" time="0.120371639">
    <testsuite name="src/load.test.js" timestamp="2027-01-09T14:22:09.003Z" tests="1" failures="0" errors="0" skipped="0" time="0.01738709">
        <testcase classname="src/load.test.js" name="loads" time="0.003528778">
        </testcase>
    </testsuite>
    <testsuite name="src/setup.test.js" timestamp="2027-01-09T14:22:09.014Z" tests="2" failures="1" errors="0" skipped="0" time="0.054960491">
        <testcase classname="src/setup.test.js" name="database &gt; connects" time="0.001831446">
        </testcase>
        <testcase classname="src/setup.test.js" name="database" time="0.03542341">
            <failure message="still in use" type="Error">
Error: still in use
 ❯ src/setup.test.js:3:26
            </failure>
        </testcase>
    </testsuite>
    <testsuite name="src/sum.test.js" timestamp="2027-01-09T14:22:09.044Z" tests="3" failures="1" errors="0" skipped="1" time="0.048024058">
        <testcase classname="src/sum.test.js" name="sum &gt; passes" time="0.005409949">
        </testcase>
        <testcase classname="src/sum.test.js" name="sum &gt; fails" time="0.03008413">
            <failure message="expected 1 to be 2 // Object.is equality" type="AssertionError">
AssertionError: expected 1 to be 2 // Object.is equality

- Expected
+ Received

- 2
+ 1

 ❯ src/sum.test.js:3:35
            </failure>
        </testcase>
        <testcase classname="src/sum.test.js" name="sum &gt; is skipped" time="0">
            <skipped/>
        </testcase>
    </testsuite>
</testsuites>
