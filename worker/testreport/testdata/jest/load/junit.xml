<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="4" failures="1" errors="1" time="46.928">
  <testsuite name="sum" errors="0" failures="1" skipped="1" timestamp="2027-01-09T14:32:00" time="28.303" tests="3">
    <testcase classname="sum passes" name="sum passes" time="0.305">
    </testcase>
    <testcase classname="sum fails" name="sum fails" time="0.66">
      <failure>Error: expect(received).toBe(expected) // Object.is equality

Expected: 2
Received: 1
    at Object.toBe (/work/src/sum.test.js:3:35)
    at Promise.finally.completed (node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
    at new Promise (&lt;anonymous&gt;)
    at callAsyncCircusFn (node_modules/jest-circus/build/jestAdapterInit.js:1774:10)
    at _callCircusTest (node_modules/jest-circus/build/jestAdapterInit.js:1167:40)
    at _runTestInContext (node_modules/jest-circus/build/jestAdapterInit.js:1103:3)
    at runTestWithContext (node_modules/jest-circus/build/jestAdapterInit.js:996:5)
    at _runTestsForDescribeBlockOnce (node_modules/jest-circus/build/jestAdapterInit.js:1008:11)
    at _runTestsForDescribeBlock (node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at _runTestsForDescribeBlockOnce (node_modules/jest-circus/build/jestAdapterInit.js:1003:11)
    at _runTestsForDescribeBlock (node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at run (node_modules/jest-circus/build/jestAdapterInit.js:789:3)
    at runAndTransformResultsToJestFormat (node_modules/jest-circus/build/jestAdapterInit.js:2300:21)
    at jestAdapter (node_modules/jest-circus/build/runner.js:111:19)
    at runTestInternal (node_modules/jest-runner/build/index.js:247:16)
    at runTest (node_modules/jest-runner/build/index.js:315:7)</failure>
    </testcase>
    <testcase classname="sum is skipped" name="sum is skipped" time="0">
      <skipped/>
    </testcase>
  </testsuite>
  <testsuite name="database" errors="0" failures="0" skipped="0" timestamp="2027-01-09T14:32:29" time="4.748" tests="1">
    <testcase classname="database connects" name="database connects" time="0.058">
    </testcase>
  </testsuite>
  <testsuite name="src/load.test.js" errors="1" failures="0" skipped="0" timestamp="1970-01-01T00:00:00" time="0" tests="0">
    <testcase classname="Test suite failed to run" name="src/load.test.js" time="0">
      <error>  ● Test suite failed to run

    Cannot find module &apos;./missing&apos; from &apos;src/load.test.js&apos;

    &gt; 1 | require(&apos;./missing&apos;)
        | ^
      2 | test(&apos;loads&apos;, () =&gt; {})
      3 |

      at Resolver._throwModNotFoundError (..node_modules/jest-resolve/build/index.js:1031:11)
      at Object.require (src/load.test.js:1:1)
</error>
    </testcase>
    <testcase classname="Test suite failed to run" name="src/load.test.js" time="0">
      <failure>{&quot;code&quot;:&quot;MODULE_NOT_FOUND&quot;,&quot;hint&quot;:&quot;&quot;,&quot;requireStack&quot;:[&quot;/work/src/load.test.js&quot;],&quot;siblingWithSimilarExtensionFound&quot;:false,&quot;moduleName&quot;:&quot;./missing&quot;,&quot;_originalMessage&quot;:&quot;Cannot find module &apos;./missing&apos; from &apos;src/load.test.js&apos;&quot;}</failure>
    </testcase>
  </testsuite>
</testsuites>