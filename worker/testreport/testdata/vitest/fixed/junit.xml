<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="5" failures="1" errors="0" time="0.593742647">
    <testsuite name="src/load.test.js" timestamp="2027-01-09T14:22:35.318Z" tests="1" failures="0" errors="0" skipped="0" time="0.071042989">
        <testcase classname="src/load.test.js" name="loads" time="0.068961542">
        </testcase>
    </testsuite>
    <testsuite name="src/setup.test.js" timestamp="2027-01-09T14:22:35.372Z" tests="1" failures="0" errors="0" skipped="0" time="0.084001556">
        <testcase classname="src/setup.test.js" name="database &gt; connects" time="0.032026358">
        </testcase>
    </testsuite>
    <testsuite name="src/sum.test.js" timestamp="2027-01-09T14:22:35.388Z" tests="3" failures="1" errors="0" skipped="1" time="0.438698102">
        <testcase classname="src/sum.test.js" name="sum &gt; passes" time="0.091368965">
        </testcase>
        <testcase classname="src/sum.test.js" name="sum &gt; fails" time="0.268202377">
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
