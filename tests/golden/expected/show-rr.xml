<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="tcpbench.rr" tests="2" failures="0" errors="0" skipped="0">
  <testsuite name="tcpbench.rr" tests="2" failures="0" errors="0" skipped="0">
    <testcase classname="tcpbench.rr" name="whole: measured">
      <system-out>think-time. Neither program had anything to send for 100% of the time; the client paused for 100.1 ms in all.</system-out>
    </testcase>
    <testcase classname="tcpbench.rr" name="split: measured">
      <system-out>round-trips. Handshakes and messages were crossing the path for 100% of the time, and a transaction took 48 ms, with an RTT of 2.034 ms at its least.</system-out>
    </testcase>
  </testsuite>
</testsuites>
