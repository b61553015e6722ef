<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="5" failures="2" errors="0" time="0.11635033">
    <testsuite name="src/load.test.js" timestamp="2027-01-09T14:21:54.140Z" tests="1" failures="1" errors="0" skipped="0" time="0">
        <testcase classname="src/load.test.js" name="src/load.test.js" time="0">
            <failure message="Cannot find module &apos;./missing&apos;
Require stack:
- /work/src/load.test.js" type="Error">
Error: Cannot find module &apos;./missing&apos;
Require stack:
- /work/src/load.test.js
 ❯ src/load.test.js:1:1

⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯
Serialized Error: { code: &apos;MODULE_NOT_FOUND&apos;, requireStack: [ &apos;/work/src/load.test.js&apos; ] }
            </failure>
        </testcase>
    </testsuite>
    <testsuite name="src/setup.test.js" timestamp="2027-01-09T14:21:54.196Z" tests="1" failures="0" errors="0" skipped="0" time="0.032300873">
        <testcase classname="src/setup.test.js" name="database &gt; connects" time="0.002888436">
        </testcase>
    </testsuite>
    <testsuite name="src/sum.test.js" timestamp="2027-01-09T14:21:54.203Z" tests="3" failures="1" errors="0" skipped="1" time="0.084049457">
        <testcase classname="src/sum.test.js" name="sum &gt; passes" time="0.017884453">
        </testcase>
        <testcase classname="src/sum.test.js" name="sum &gt; fails" time="0.041001295">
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
