<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="tcpbench.small-window" tests="6" failures="0" errors="0" skipped="0">
  <testsuite name="tcpbench.small-window" tests="6" failures="0" errors="0" skipped="0">
    <testcase classname="tcpbench.small-window" name="rcvbuf=4KiB: measured">
      <system-out>receive-window. The receiver&#39;s window of 2.828 KiB for each 20.28 ms round trip held the flow back for 100% of the time, giving 1.129 Mbit/s of the path&#39;s 9.564 Mbit/s.</system-out>
    </testcase>
    <testcase classname="tcpbench.small-window" name="rcvbuf=4KiB: goodput is at least 500 kbit/s">
      <system-out>goodput is at least 500 kbit/s; measured 1.129 Mbit/s</system-out>
    </testcase>
    <testcase classname="tcpbench.small-window" name="rcvbuf=12KiB: measured">
      <system-out>receive-window. The receiver&#39;s window of 12.73 KiB for each 22.02 ms round trip held the flow back for 100% of the time, giving 4.864 Mbit/s of the path&#39;s 9.564 Mbit/s.</system-out>
    </testcase>
    <testcase classname="tcpbench.small-window" name="rcvbuf=12KiB: goodput is at least 500 kbit/s">
      <system-out>goodput is at least 500 kbit/s; measured 4.864 Mbit/s</system-out>
    </testcase>
    <testcase classname="tcpbench.small-window" name="rcvbuf=48KiB: measured">
      <system-out>link. The path was full for 100% of the time, giving 9.525 Mbit/s of the path&#39;s 9.564 Mbit/s.</system-out>
    </testcase>
    <testcase classname="tcpbench.small-window" name="rcvbuf=48KiB: goodput is at least 500 kbit/s">
      <system-out>goodput is at least 500 kbit/s; measured 9.525 Mbit/s</system-out>
    </testcase>
  </testsuite>
</testsuites>
