<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="tcpbench.lossy.pcap" tests="1" failures="0" errors="0" skipped="0">
  <testsuite name="tcpbench.lossy.pcap" tests="1" failures="0" errors="0" skipped="0">
    <testcase classname="tcpbench.lossy.pcap" name="#0: 192.0.2.1:40000 &gt; 192.0.2.2:5001">
      <system-out>loss. Loss of 7.9% of the segments held the flow back for 90% of the time, giving 928.5 kbit/s.</system-out>
    </testcase>
  </testsuite>
</testsuites>
