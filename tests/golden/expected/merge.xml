<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="tcpbench.stall" tests="12" failures="0" errors="0" skipped="4">
  <testsuite name="tcpbench.stall" tests="12" failures="0" errors="0" skipped="4">
    <testcase classname="tcpbench.stall" name="healthy rate=10Mbit: measured">
      <system-out>link. The path was full for 100% of the time, giving 9.556 Mbit/s of the path&#39;s 9.564 Mbit/s.</system-out>
    </testcase>
    <testcase classname="tcpbench.stall" name="healthy rate=10Mbit: total CPU per KiB is at most 1 s">
      <skipped message="expected that total CPU per KiB is at most 1 s; it is counted only on the counted clock; use --kernel">expected that total CPU per KiB is at most 1 s; it is counted only on the counted clock; use --kernel</skipped>
    </testcase>
    <testcase classname="tcpbench.stall" name="healthy rate=20Mbit: measured">
      <system-out>link. The path was full for 100% of the time, giving 19.13 Mbit/s of the path&#39;s 19.13 Mbit/s.</system-out>
    </testcase>
    <testcase classname="tcpbench.stall" name="healthy rate=20Mbit: total CPU per KiB is at most 1 s">
      <skipped message="expected that total CPU per KiB is at most 1 s; it is counted only on the counted clock; use --kernel">expected that total CPU per KiB is at most 1 s; it is counted only on the counted clock; use --kernel</skipped>
    </testcase>
    <testcase classname="tcpbench.stall" name="late rate=10Mbit: measured">
      <system-out>receiver-stall. The flow waited for the receiving program to read for 83% of the time: 7 stalls of about 100 ms, one every 100 ms, with 28.96 KiB unread, giving 2.432 Mbit/s of the path&#39;s 9.564 Mbit/s.</system-out>
    </testcase>
    <testcase classname="tcpbench.stall" name="late rate=10Mbit: the cause is receiver-stall">
      <system-out>the cause is receiver-stall</system-out>
    </testcase>
    <testcase classname="tcpbench.stall" name="late rate=10Mbit: goodput is at most 0.5 times that of healthy rate=10Mbit">
      <system-out>goodput is at most 0.5 times that of healthy rate=10Mbit; measured 2.432 Mbit/s, a ratio of 0.2545</system-out>
    </testcase>
    <testcase classname="tcpbench.stall" name="late rate=10Mbit: total CPU per KiB is at most 1 s">
      <skipped message="expected that total CPU per KiB is at most 1 s; it is counted only on the counted clock; use --kernel">expected that total CPU per KiB is at most 1 s; it is counted only on the counted clock; use --kernel</skipped>
    </testcase>
    <testcase classname="tcpbench.stall" name="late rate=20Mbit: measured">
      <system-out>receiver-stall. The flow waited for the receiving program to read for 93% of the time: 7 stalls of about 100 ms, one every 100 ms, with 29.04 KiB unread, giving 2.432 Mbit/s of the path&#39;s 19.13 Mbit/s.</system-out>
    </testcase>
    <testcase classname="tcpbench.stall" name="late rate=20Mbit: the cause is receiver-stall">
      <system-out>the cause is receiver-stall</system-out>
    </testcase>
    <testcase classname="tcpbench.stall" name="late rate=20Mbit: goodput is at most 0.5 times that of healthy rate=20Mbit">
      <system-out>goodput is at most 0.5 times that of healthy rate=20Mbit; measured 2.432 Mbit/s, a ratio of 0.1271</system-out>
    </testcase>
    <testcase classname="tcpbench.stall" name="late rate=20Mbit: total CPU per KiB is at most 1 s">
      <skipped message="expected that total CPU per KiB is at most 1 s; it is counted only on the counted clock; use --kernel">expected that total CPU per KiB is at most 1 s; it is counted only on the counted clock; use --kernel</skipped>
    </testcase>
  </testsuite>
</testsuites>
