<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="5" failures="2" errors="0" time="9.142196">
	<testsuite tests="1" failures="0" time="0.013000" name="sample/load" timestamp="2027-01-09T14:36:06Z">
		<properties>
		</properties>
		<testcase classname="sample/load" name="TestLoads" time="0.000000"></testcase>
	</testsuite>
	<testsuite tests="1" failures="0" time="0.174000" name="sample/setup" timestamp="2027-01-09T14:36:08Z">
		<properties>
		</properties>
		<testcase classname="" name="TestMain" time="0.000000">
			<failure message="Failed" type="">PASS&#xA;panic: still in use&#xA;&#xA;goroutine 1 [running]:&#xA;sample/setup.TestMain(...)&#xA;&#x9;/work/setup/setup_test.go:3&#xA;main.main()&#xA;&#x9;_testmain.go:48 +0xaf&#xA;FAIL&#x9;sample/setup&#x9;0.090s&#xA;</failure>
		</testcase>
		<testcase classname="sample/setup" name="TestConnects" time="0.000000"></testcase>
	</testsuite>
	<testsuite tests="3" failures="1" skipped="1" time="0.269000" name="sample/sum" timestamp="2027-01-09T14:36:15Z">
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