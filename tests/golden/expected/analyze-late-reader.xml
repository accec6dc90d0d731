<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="tcpbench.late-reader.pcap" tests="1" failures="0" errors="0" skipped="0">
  <testsuite name="tcpbench.late-reader.pcap" tests="1" failures="0" errors="0" skipped="0">
    <testcase classname="tcpbench.late-reader.pcap" name="#0: 192.0.2.1:40000 &gt; 192.0.2.2:5001">
      <system-out>receiver-stall. The flow waited for the receiving program to read for 94% of the time: 4 stalls of about 97.46 ms, one every 102.1 ms, with 31.12 KiB unread, and the window was reopened by 8192-byte reads, giving 3.068 Mbit/s.</system-out>
    </testcase>
  </testsuite>
</testsuites>
