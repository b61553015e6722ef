<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="5" failures="2" errors="0" time="23.563">
  <testsuite name="database" errors="0" failures="1" skipped="0" timestamp="2027-01-09T14:33:03" time="11.9" tests="1">
    <testcase classname="database connects" name="database connects" time="0.106">
      <failure>Error: no connection
    at Object.&lt;anonymous&gt; (/work/src/setup.test.js:2:27)
    at Promise.finally.completed (node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
    at new Promise (&lt;anonymous&gt;)
    at callAsyncCircusFn (node_modules/jest-circus/build/jestAdapterInit.js:1774:10)
    at _callCircusHook (node_modules/jest-circus/build/jestAdapterInit.js:1136:40)
    at _runTestsForDescribeBlockOnce (node_modules/jest-circus/build/jestAdapterInit.js:941:7)
    at _runTestsForDescribeBlock (node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at _runTestsForDescribeBlockOnce (node_modules/jest-circus/build/jestAdapterInit.js:1003:11)
    at _runTestsForDescribeBlock (node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at run (node_modules/jest-circus/build/jestAdapterInit.js:789:3)
    at runAndTransformResultsToJestFormat (node_modules/jest-circus/build/jestAdapterInit.js:2300:21)
    at jestAdapter (node_modules/jest-circus/build/runner.js:111:19)
    at runTestInternal (node_modules/jest-runner/build/index.js:247:16)
    at runTest (node_modules/jest-runner/build/index.js:315:7)</failure>
    </testcase>
  </testsuite>
  <testsuite name="sum" errors="0" failures="1" skipped="1" timestamp="2027-01-09T14:33:15" time="2.487" tests="3">
    <testcase classname="sum passes" name="sum passes" time="0.048">
    </testcase>
    <testcase classname="sum fails" name="sum fails" time="0.13">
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
  <testsuite name="undefined" errors="0" failures="0" skipped="0" timestamp="2027-01-09T14:33:18" time="1.934" tests="1">
    <testcase classname=" loads" name=" loads" time="0.003">
    </testcase>
  </testsuite>
</testsuites>