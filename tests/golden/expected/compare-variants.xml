<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="tcpbench.rr" tests="6" failures="6" errors="0" skipped="0">
  <testsuite name="tcpbench.rr" tests="6" failures="6" errors="0" skipped="0">
    <testcase classname="tcpbench.rr" name="whole to split: goodput_bps">
      <failure message="regression: goodput went from 369.6 kbit/s to 17.4 kbit/s, -95.3% (-96.3% to -94.0%)">regression: goodput went from 369.6 kbit/s to 17.4 kbit/s, -95.3% (-96.3% to -94.0%)</failure>
    </testcase>
    <testcase classname="tcpbench.rr" name="whole to split: sender_cpu_ns_per_kib">
      <failure message="regression: sender CPU per KiB went from 184.9 us to 275.1 us, +48.8% (+32.1% to +67.5%)">regression: sender CPU per KiB went from 184.9 us to 275.1 us, +48.8% (+32.1% to +67.5%)</failure>
    </testcase>
    <testcase classname="tcpbench.rr" name="whole to split: receiver_cpu_ns_per_kib">
      <failure message="regression: receiver CPU per KiB went from 183.8 us to 290.2 us, +57.8% (+50.3% to +65.8%)">regression: receiver CPU per KiB went from 183.8 us to 290.2 us, +57.8% (+50.3% to +65.8%)</failure>
    </testcase>
    <testcase classname="tcpbench.rr" name="whole to split: total_cpu_ns_per_kib">
      <failure message="regression: total CPU per KiB went from 646 us to 1.282 ms, +98.5% (+40.1% to +181%)">regression: total CPU per KiB went from 646 us to 1.282 ms, +98.5% (+40.1% to +181%)</failure>
    </testcase>
    <testcase classname="tcpbench.rr" name="whole to split: transaction_median_s">
      <failure message="regression: transaction median went from 2.037 ms to 48 ms, +2257% (+1752% to +2898%)">regression: transaction median went from 2.037 ms to 48 ms, +2257% (+1752% to +2898%)</failure>
    </testcase>
    <testcase classname="tcpbench.rr" name="whole to split: completion_s">
      <failure message="regression: completion went from 22.51 ms to 478.2 ms, +2024% (+1571% to +2600%)">regression: completion went from 22.51 ms to 478.2 ms, +2024% (+1571% to +2600%)</failure>
    </testcase>
  </testsuite>
</testsuites>
