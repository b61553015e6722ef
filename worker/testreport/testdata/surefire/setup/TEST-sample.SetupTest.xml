<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report.xsd" version="3.0.2" name="sample.SetupTest" time="0.99" tests="1" errors="1" skipped="0" failures="0">
  <properties>
  </properties>
  <testcase name="" classname="sample.SetupTest" time="0.99">
    <error message="no connection" type="java.lang.Error"><![CDATA[java.lang.Error: no connection
	at sample.SetupTest.open(SetupTest.java:1)
]]></error>
  </testcase>
</testsuite>