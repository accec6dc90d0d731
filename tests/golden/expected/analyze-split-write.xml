<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="tcpbench.split-write.txt" tests="1" failures="0" errors="0" skipped="0">
  <testsuite name="tcpbench.split-write.txt" tests="1" failures="0" errors="0" skipped="0">
    <testcase classname="tcpbench.split-write.txt" name="#0: 192.0.2.1:40000 &gt; 192.0.2.2:5001">
      <system-out>nagle-delayed-ack. Nagle&#39;s algorithm held a small write until the peer&#39;s delayed ACK came, for 90% of the time: 13 stalls of about 39.99 ms, one every 44.38 ms.</system-out>
    </testcase>
  </testsuite>
</testsuites>
