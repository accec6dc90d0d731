<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="tcpbench.late.pcap" tests="1" failures="0" errors="0" skipped="0">
  <testsuite name="tcpbench.late.pcap" tests="1" failures="0" errors="0" skipped="0">
    <testcase classname="tcpbench.late.pcap" name="#0: 198.18.0.1:51400 &gt; 198.18.0.2:5001">
      <system-out>receiver-stall. The flow waited for the receiving program to read for 96% of the time: 3 stalls of about 98.1 ms, one every 103.8 ms, with 12.73 KiB unread, giving 1.109 Mbit/s.</system-out>
    </testcase>
  </testsuite>
</testsuites>
