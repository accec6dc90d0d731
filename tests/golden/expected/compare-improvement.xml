<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="tcpbench.bulk" tests="1" failures="0" errors="0" skipped="0">
  <testsuite name="tcpbench.bulk" tests="1" failures="0" errors="0" skipped="0">
    <testcase classname="tcpbench.bulk" name="bulk: sender_cpu_ns_per_ack">
      <system-out>improvement: sender CPU per ACK went from 12.72 us to 12.64 us, -0.68% (-1.31% to -0.04%), in tcp_ack</system-out>
    </testcase>
  </testsuite>
</testsuites>
