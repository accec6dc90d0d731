<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="tcpbench.two-connections.txt" tests="2" failures="0" errors="0" skipped="0">
  <testsuite name="tcpbench.two-connections.txt" tests="2" failures="0" errors="0" skipped="0">
    <testcase classname="tcpbench.two-connections.txt" name="#0: 192.0.2.1:40000 &gt; 192.0.2.2:5001">
      <system-out>slow-start. The congestion window was still opening for 68% of the time, doubling at most every 40.14 ms, giving 1.256 Mbit/s.</system-out>
    </testcase>
    <testcase classname="tcpbench.two-connections.txt" name="#1: 192.0.2.2:5001 &gt; 192.0.2.1:40001">
      <system-out>think-time. Neither program had anything to send for 71% of the time; the server spent an average of 201.3 ms before each of 3 replies.</system-out>
    </testcase>
  </testsuite>
</testsuites>
