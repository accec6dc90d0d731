<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="tcpbench.bulk" tests="4" failures="0" errors="0" skipped="0">
  <testsuite name="tcpbench.bulk" tests="4" failures="0" errors="0" skipped="0">
    <testcase classname="tcpbench.bulk" name="bulk: goodput_bps">
      <system-out>unchanged: goodput went from 47.95 Mbit/s to 47.95 Mbit/s, 0.00% (-0.01% to +0.01%)</system-out>
    </testcase>
    <testcase classname="tcpbench.bulk" name="bulk: sender_cpu_ns_per_kib">
      <system-out>unchanged: sender CPU per KiB went from 4.463 us to 4.493 us, +0.68% (+0.04% to +1.33%)</system-out>
    </testcase>
    <testcase classname="tcpbench.bulk" name="bulk: receiver_cpu_ns_per_kib">
      <system-out>unchanged: receiver CPU per KiB went from 4.818 us to 4.889 us, +1.48% (+1.39% to +1.57%)</system-out>
    </testcase>
    <testcase classname="tcpbench.bulk" name="bulk: total_cpu_ns_per_kib">
      <system-out>unchanged: total CPU per KiB went from 23.59 us to 23.72 us, +0.55% (+0.02% to +1.09%)</system-out>
    </testcase>
  </testsuite>
</testsuites>
