<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="nextest-run" tests="3" failures="2" errors="0" uuid="e51d8ba7-3966-4bfc-ae6e-0a2ad759c35d" timestamp="2027-01-09T14:37:01.678+00:00" time="0.841">
    <testsuite name="sample" tests="3" disabled="0" errors="0" failures="2">
        <testcase name="connects" classname="sample" timestamp="2027-01-09T14:37:01.693+00:00" time="0.387">
            <failure message="process aborted with signal 6 (SIGABRT)" type="test abort">process aborted with signal 6 (SIGABRT)</failure>
            <system-out>
running 1 test
</system-out>
            <system-err></system-err>
        </testcase>
        <testcase name="fails" classname="sample" timestamp="2027-01-09T14:37:01.679+00:00" time="0.490">
            <failure message="thread &apos;fails&apos; (17878) panicked at src/lib.rs:2:22" type="test failure with exit code 101">thread &apos;fails&apos; (17878) panicked at src/lib.rs:2:22:
assertion `left == right` failed
  left: 1
 right: 2
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace</failure>
            <system-out>
running 1 test
test fails ... FAILED

failures:

failures:
    fails

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 3 filtered out; finished in 0.03s

</system-out>
            <system-err>
thread &apos;fails&apos; (17878) panicked at src/lib.rs:2:22:
assertion `left == right` failed
  left: 1
 right: 2
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
        </testcase>
        <testcase name="passes" classname="sample" timestamp="2027-01-09T14:37:02.169+00:00" time="0.316">
        </testcase>
    </testsuite>
</testsuites>
