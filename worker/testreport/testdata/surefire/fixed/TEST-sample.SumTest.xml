<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report.xsd" version="3.0.2" name="sample.SumTest" time="0.484" tests="3" errors="0" skipped="1" failures="1">
  <properties>
  </properties>
  <testcase name="passes" classname="sample.SumTest" time="0.002"/>
  <testcase name="fails" classname="sample.SumTest" time="0.27">
    <failure type="org.opentest4j.AssertionFailedError"><![CDATA[org.opentest4j.AssertionFailedError: 
	at sample.SumTest.fails(SumTest.java:1)
]]></failure>
  </testcase>
  <testcase name="isSkipped" classname="sample.SumTest" time="0.0">
    <skipped message="void sample.SumTest.isSkipped() is @Disabled"/>
  </testcase>
</testsuite>