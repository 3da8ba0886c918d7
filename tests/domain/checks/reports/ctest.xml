<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="(empty)"
	tests="5"
	failures="1"
	disabled="1"
	skipped="2"
	hostname=""
	time="0"
	timestamp="2026-12-30T05:09:45"
	>
	<testcase name="good" classname="good" time="0.00224324" status="run">
		<system-out></system-out>
	</testcase>
	<testcase name="bad" classname="bad" time="0.00230769" status="fail">
		<failure message=""/>
		<system-out>/usr/bin/ls: unrecognized option '--garbage'
Try '/usr/bin/ls --help' for more information.
</system-out>
	</testcase>
	<testcase name="absent" classname="absent" time="0" status="notrun">
		<skipped message="Unable to find executable"/>
		<system-out>Unable to find executable: nothere</system-out>
	</testcase>
	<testcase name="off" classname="off" time="0" status="disabled">
		<system-out>Disabled</system-out>
	</testcase>
	<testcase name="skips" classname="skips" time="0.00174792" status="notrun">
		<skipped message="SKIP_RETURN_CODE=1"/>
		<system-out></system-out>
	</testcase>
</testsuite>
