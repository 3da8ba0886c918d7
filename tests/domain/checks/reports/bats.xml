<?xml version="1.0" encoding="UTF-8"?>
<testsuites time="0.162">
<testsuite name="a.bats" tests="4" failures="1" errors="0" skipped="1" time="0.162" timestamp="2026-12-30T05:21:42" hostname="vm">
    <testcase classname="a.bats" name="adds" time="0.038" />
    <testcase classname="a.bats" name="issue #12 fails" time="0.075">
        <failure type="failure">(in test file a.bats, line 2)
  `@test &quot;issue #12 fails&quot; { echo hello; run ls --garbage; [ &quot;$status&quot; -eq 0 ]; }&#39; failed
hello</failure>
    </testcase>
    <testcase classname="a.bats" name="skipped" time="0">
        <skipped>no gpu</skipped>
    </testcase>
    <testcase classname="a.bats" name="5 is a number" time="0.049" />

</testsuite>
</testsuites>
