<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="tcpbench.cost" tests="5" failures="1" errors="0" skipped="0">
  <testsuite name="tcpbench.cost" tests="5" failures="1" errors="0" skipped="0">
    <testcase classname="tcpbench.cost" name="tcp_wmem=4096 16384 131072: measured">
      <system-out>send-buffer. The send buffer of 128 KiB held the flow back for 100% of the time, with 61.73 KiB in flight for each 41.38 ms round trip, giving 12.64 Mbit/s of the path&#39;s 95.64 Mbit/s.</system-out>
    </testcase>
    <testcase classname="tcpbench.cost" name="tcp_wmem=4096 16384 262144: measured">
      <system-out>send-buffer. The send buffer of 256 KiB held the flow back for 100% of the time, with 131.7 KiB in flight for each 43.17 ms round trip, giving 24.66 Mbit/s of the path&#39;s 95.64 Mbit/s.</system-out>
    </testcase>
    <testcase classname="tcpbench.cost" name="tcp_wmem=4096 16384 524288: measured">
      <system-out>send-buffer. The send buffer of 512 KiB held the flow back for 100% of the time, with 252.7 KiB in flight for each 45.1 ms round trip, giving 48.23 Mbit/s of the path&#39;s 95.64 Mbit/s.</system-out>
    </testcase>
    <testcase classname="tcpbench.cost" name="tcp_wmem=4096 16384 1048576: measured">
      <system-out>link. The path was full for 75% of the time, giving 92.2 Mbit/s of the path&#39;s 95.64 Mbit/s; send-buffer took another 25%.</system-out>
    </testcase>
    <testcase classname="tcpbench.cost" name="tcp_wmem=4096 16384 1048576: the cost per ACK is flat against the window">
      <failure message="expected that the cost per ACK is flat against the window; found linear">expected that the cost per ACK is flat against the window; found linear</failure>
    </testcase>
  </testsuite>
</testsuites>
