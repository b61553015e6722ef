<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report.xsd" version="3.0.2" name="sample.SetupTest" time="7.135" tests="2" errors="1" skipped="0" failures="0">
  <properties>
  </properties>
  <testcase name="connects" classname="sample.SetupTest" time="2.142"/>
  <testcase name="" classname="sample.SetupTest" time="7.135">
    <error message="still in use" type="java.lang.Error"><![CDATA[java.lang.Error: still in use
	at sample.SetupTest.close(SetupTest.java:1)
]]></error>
  </testcase>
</testsuite>