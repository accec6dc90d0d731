<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="tcpbench.bulk" tests="2" failures="0" errors="0" skipped="0">
  <testsuite name="tcpbench.bulk" tests="2" failures="0" errors="0" skipped="0">
    <testcase classname="tcpbench.bulk" name="bulk: measured">
      <system-out>link. The path was full for 100% of the time, giving 47.95 Mbit/s of the path&#39;s 47.82 Mbit/s.</system-out>
    </testcase>
    <testcase classname="tcpbench.bulk" name="bulk: goodput is at least 1 Mbit/s">
      <system-out>goodput is at least 1 Mbit/s; measured 47.95 Mbit/s</system-out>
    </testcase>
  </testsuite>
</testsuites>
