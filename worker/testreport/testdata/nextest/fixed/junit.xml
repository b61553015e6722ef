<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="nextest-run" tests="3" failures="1" errors="0" uuid="256294ed-465d-4219-a87d-75dde6cb8912" timestamp="2027-01-09T14:37:22.202+00:00" time="0.792">
    <testsuite name="sample" tests="3" disabled="0" errors="0" failures="1">
        <testcase name="fails" classname="sample" timestamp="2027-01-09T14:37:22.254+00:00" time="0.370">
            <failure message="thread &apos;fails&apos; (18323) panicked at src/lib.rs:2:22" type="test failure with exit code 101">thread &apos;fails&apos; (18323) panicked at src/lib.rs:2:22:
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

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 3 filtered out; finished in 0.05s

</system-out>
            <system-err>
thread &apos;fails&apos; (18323) panicked at src/lib.rs:2:22:
assertion `left == right` failed
  left: 1
 right: 2
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
        </testcase>
        <testcase name="connects" classname="sample" timestamp="2027-01-09T14:37:22.277+00:00" time="0.369">
        </testcase>
        <testcase name="passes" classname="sample" timestamp="2027-01-09T14:37:22.651+00:00" time="0.343">
        </testcase>
    </testsuite>
</testsuites>
