<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="4" failures="2" errors="0" time="20.045191">
	<testsuite tests="1" failures="0" time="0.210000" name="sample/load" timestamp="2027-01-09T14:35:22Z">
		<properties>
		</properties>
		<testcase classname="sample/load" name="TestLoads" time="0.000000"></testcase>
	</testsuite>
	<testsuite tests="0" failures="0" time="0.135000" name="sample/setup" timestamp="2027-01-09T14:35:28Z">
		<properties>
		</properties>
		<testcase classname="" name="TestMain" time="0.000000">
			<failure message="Failed" type="">panic: no connection&#xA;&#xA;goroutine 1 [running]:&#xA;sample/setup.TestMain(...)&#xA;&#x9;/work/setup/setup_test.go:3&#xA;main.main()&#xA;&#x9;_testmain.go:48 +0xaa&#xA;FAIL&#x9;sample/setup&#x9;0.134s&#xA;</failure>
		</testcase>
	</testsuite>
	<testsuite tests="3" failures="1" skipped="1" time="0.211000" name="sample/sum" timestamp="2027-01-09T14:35:42Z">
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