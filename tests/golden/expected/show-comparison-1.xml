<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="tcpbench.cpu-cost" tests="4" failures="1" errors="2" skipped="0">
  <testsuite name="tcpbench.cpu-cost" tests="4" failures="1" errors="2" skipped="0">
    <testcase classname="tcpbench.cpu-cost" name="cpu-cost: goodput_bps">
      <system-out>unchanged: goodput went from 49.29 Mbit/s to 49.3 Mbit/s, +0.01% (-0.04% to +0.06%)</system-out>
    </testcase>
    <testcase classname="tcpbench.cpu-cost" name="cpu-cost: sender_cpu_ns_per_kib">
      <error message="inconclusive: sender CPU per KiB went from 4.042 us to 4.079 us, +0.90% (-0.61% to +2.43%): too much noise for this many runs">inconclusive: sender CPU per KiB went from 4.042 us to 4.079 us, +0.90% (-0.61% to +2.43%): too much noise for this many runs</error>
    </testcase>
    <testcase classname="tcpbench.cpu-cost" name="cpu-cost: receiver_cpu_ns_per_kib">
      <failure message="regression: receiver CPU per KiB went from 4.66 us to 4.731 us, +1.52% (+0.87% to +2.18%)">regression: receiver CPU per KiB went from 4.66 us to 4.731 us, +1.52% (+0.87% to +2.18%)</failure>
    </testcase>
    <testcase classname="tcpbench.cpu-cost" name="cpu-cost: total_cpu_ns_per_kib">
      <error message="inconclusive: total CPU per KiB went from 18.06 us to 18.18 us, +0.67% (-0.56% to +1.92%): too much noise for this many runs">inconclusive: total CPU per KiB went from 18.06 us to 18.18 us, +0.67% (-0.56% to +1.92%): too much noise for this many runs</error>
    </testcase>
  </testsuite>
</testsuites>
