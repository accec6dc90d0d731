<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="tcpbench.rr" tests="6" failures="6" errors="0" skipped="0">
  <testsuite name="tcpbench.rr" tests="6" failures="6" errors="0" skipped="0">
    <testcase classname="tcpbench.rr" name="whole to split: goodput_bps">
      <failure message="regression: goodput went from 369.6 kbit/s to 17.4 kbit/s, -95.3% (-95.5% to -95.1%)">regression: goodput went from 369.6 kbit/s to 17.4 kbit/s, -95.3% (-95.5% to -95.1%)</failure>
    </testcase>
    <testcase classname="tcpbench.rr" name="whole to split: sender_cpu_ns_per_kib">
      <failure message="regression: sender CPU per KiB went from 184.9 us to 275.1 us, +48.8% (+45.9% to +51.7%)">regression: sender CPU per KiB went from 184.9 us to 275.1 us, +48.8% (+45.9% to +51.7%)</failure>
    </testcase>
    <testcase classname="tcpbench.rr" name="whole to split: receiver_cpu_ns_per_kib">
      <failure message="regression: receiver CPU per KiB went from 183.8 us to 290.2 us, +57.8% (+56.6% to +59.1%)">regression: receiver CPU per KiB went from 183.8 us to 290.2 us, +57.8% (+56.6% to +59.1%)</failure>
    </testcase>
    <testcase classname="tcpbench.rr" name="whole to split: total_cpu_ns_per_kib">
      <failure message="regression: total CPU per KiB went from 646 us to 1.282 ms, +98.5% (+87.3% to +110%)">regression: total CPU per KiB went from 646 us to 1.282 ms, +98.5% (+87.3% to +110%)</failure>
    </testcase>
    <testcase classname="tcpbench.rr" name="whole to split: transaction_median_s">
      <failure message="regression: transaction median went from 2.037 ms to 48 ms, +2257% (+2164% to +2353%)">regression: transaction median went from 2.037 ms to 48 ms, +2257% (+2164% to +2353%)</failure>
    </testcase>
    <testcase classname="tcpbench.rr" name="whole to split: completion_s">
      <failure message="regression: completion went from 22.51 ms to 478.2 ms, +2024% (+1941% to +2111%)">regression: completion went from 22.51 ms to 478.2 ms, +2024% (+1941% to +2111%)</failure>
    </testcase>
  </testsuite>
</testsuites>
