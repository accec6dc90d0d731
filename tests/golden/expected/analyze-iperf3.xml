<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="tcpbench.iperf3.json" tests="1" failures="0" errors="0" skipped="0">
  <testsuite name="tcpbench.iperf3.json" tests="1" failures="0" errors="0" skipped="0">
    <testcase classname="tcpbench.iperf3.json" name="#0: 198.18.0.1:45578 &gt; 198.18.0.2:5201">
      <system-out>link. The path was full for 100% of the time, giving 9.301 Mbit/s.</system-out>
    </testcase>
  </testsuite>
</testsuites>
