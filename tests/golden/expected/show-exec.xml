<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="tcpbench.iperf3" tests="2" failures="0" errors="0" skipped="0">
  <testsuite name="tcpbench.iperf3" tests="2" failures="0" errors="0" skipped="0">
    <testcase classname="tcpbench.iperf3" name="#1: 198.18.0.1:35012 &gt; 198.18.0.2:5201">
      <system-out>link. The path was full for 74% of the time, giving 1.162 Mbit/s, and its queue raised the RTT from 20.71 ms to 66.6 ms.</system-out>
    </testcase>
    <testcase classname="tcpbench.iperf3" name="#0: 198.18.0.1:34998 &gt; 198.18.0.2:5201">
      <system-out>round-trips. Handshakes and messages were crossing the path for 61% of the time, and a transaction took 64.29 ms, with an RTT of 20.59 ms at its least; think-time took another 28%.</system-out>
    </testcase>
  </testsuite>
</testsuites>
