<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="6" failures="2" errors="0" time="0.106950272">
    <testsuite name="src/load.test.js" timestamp="2027-01-09T14:22:01.734Z" tests="1" failures="0" errors="0" skipped="0" time="0.011238856">
        <testcase classname="src/load.test.js" name="loads" time="0.00899057">
        </testcase>
    </testsuite>
    <testsuite name="src/setup.test.js" timestamp="2027-01-09T14:22:01.742Z" tests="2" failures="1" errors="0" skipped="1" time="0.038822435">
        <testcase classname="src/setup.test.js" name="database &gt; connects" time="0">
            <skipped/>
        </testcase>
        <testcase classname="src/setup.test.js" name="database" time="0.027882586">
            <failure message="no connection" type="Error">
Error: no connection
 ❯ src/setup.test.js:2:27
            </failure>
        </testcase>
    </testsuite>
    <testsuite name="src/sum.test.js" timestamp="2027-01-09T14:22:01.763Z" tests="3" failures="1" errors="0" skipped="1" time="0.056888981">
        <testcase classname="src/sum.test.js" name="sum &gt; passes" time="0.0029846">
        </testcase>
        <testcase classname="src/sum.test.js" name="sum &gt; fails" time="0.038743665">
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
