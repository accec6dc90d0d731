<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="tcpbench.bulk" tests="2" failures="0" errors="1" skipped="1">
  <testsuite name="tcpbench.bulk" tests="2" failures="0" errors="1" skipped="1">
    <testcase classname="tcpbench.bulk" name="bulk: measured">
      <error message="the relay delivered packets 5.038 ms late on average, carrying 34.92 Mbit/s; the machine is too busy or too slow for this path; the bench stood still for 218.4 ms; run again on a quieter machine">the relay delivered packets 5.038 ms late on average, carrying 34.92 Mbit/s; the machine is too busy or too slow for this path; the bench stood still for 218.4 ms; run again on a quieter machine</error>
    </testcase>
    <testcase classname="tcpbench.bulk" name="bulk: goodput is at least 1 Mbit/s">
      <skipped message="expected that goodput is at least 1 Mbit/s; the measurement is invalid">expected that goodput is at least 1 Mbit/s; the measurement is invalid</skipped>
    </testcase>
  </testsuite>
</testsuites>
