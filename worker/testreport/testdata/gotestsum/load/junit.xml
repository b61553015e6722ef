<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="4" failures="2" errors="1" time="11.533700">
	<testsuite tests="0" failures="0" time="0.000000" name="" timestamp="0001-01-01T00:00:00Z">
		<properties>
		</properties>
	</testsuite>
	<testsuite tests="0" failures="0" time="0.001000" name="sample/load" timestamp="2027-01-09T14:34:37Z">
		<properties>
		</properties>
		<testcase classname="" name="TestMain" time="0.000000">
			<failure message="Failed" type="">FAIL&#x9;sample/load [build failed]&#xA;</failure>
		</testcase>
	</testsuite>
	<testsuite tests="1" failures="0" time="0.466000" name="sample/setup" timestamp="2027-01-09T14:34:48Z">
		<properties>
		</properties>
		<testcase classname="sample/setup" name="TestConnects" time="0.000000"></testcase>
	</testsuite>
	<testsuite tests="3" failures="1" skipped="1" time="0.277000" name="sample/sum" timestamp="2027-01-09T14:34:48Z">
		<properties>
		</properties>
		<testcase classname="sample/sum" name="TestFails" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestFails&#xA;--- FAIL: TestFails (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="sample/sum" name="TestIsSkipped" time="0.000000">
			<skipped message="=== RUN   TestIsSkipped&#xA;    sum_test.go:5: &#xA;--- SKIP: TestIsSkipped (0.00s)&#xA;"></skipped>
		</testcase>
		<testcase classname="sample/sum" name="TestPasses" time="0.000000"></testcase>
	</testsuite>
</testsuites>