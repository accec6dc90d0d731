<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="tcpbench.bulk" tests="4" failures="1" errors="2" skipped="0">
  <testsuite name="tcpbench.bulk" tests="4" failures="1" errors="2" skipped="0">
    <testcase classname="tcpbench.bulk" name="bulk: goodput_bps">
      <system-out>unchanged: goodput went from 47.95 Mbit/s to 47.95 Mbit/s, 0.00% (-0.01% to +0.01%)</system-out>
    </testcase>
    <testcase classname="tcpbench.bulk" name="bulk: sender_cpu_ns_per_kib">
      <error message="inconclusive: sender CPU per KiB went from 4.463 us to 4.493 us, +0.68% (-0.64% to +2.02%): too much noise for this many runs; it would take about 5 a side">inconclusive: sender CPU per KiB went from 4.463 us to 4.493 us, +0.68% (-0.64% to +2.02%): too much noise for this many runs; it would take about 5 a side</error>
    </testcase>
    <testcase classname="tcpbench.bulk" name="bulk: receiver_cpu_ns_per_kib">
      <failure message="regression: receiver CPU per KiB went from 4.818 us to 4.889 us, +1.48% (+1.29% to +1.67%), in tcp_ack">regression: receiver CPU per KiB went from 4.818 us to 4.889 us, +1.48% (+1.29% to +1.67%), in tcp_ack</failure>
    </testcase>
    <testcase classname="tcpbench.bulk" name="bulk: total_cpu_ns_per_kib">
      <error message="inconclusive: total CPU per KiB went from 23.59 us to 23.72 us, +0.55% (-0.55% to +1.67%): too much noise for this many runs; it would take about 5 a side">inconclusive: total CPU per KiB went from 23.59 us to 23.72 us, +0.55% (-0.55% to +1.67%): too much noise for this many runs; it would take about 5 a side</error>
    </testcase>
  </testsuite>
</testsuites>
