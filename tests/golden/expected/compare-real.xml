<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="tcpbench.bulk" tests="4" failures="0" errors="2" skipped="1">
  <testsuite name="tcpbench.bulk" tests="4" failures="0" errors="2" skipped="1">
    <testcase classname="tcpbench.bulk" name="bulk: goodput_bps">
      <system-out>unchanged: goodput went from 47.82 Mbit/s to 47.83 Mbit/s, +0.01% (-0.05% to +0.07%)</system-out>
    </testcase>
    <testcase classname="tcpbench.bulk" name="bulk: sender_cpu_ns_per_kib">
      <error message="inconclusive: sender CPU per KiB went from 3.95 us to 3.798 us, -5.88% net of the machine&#39;s drift (-76.3% to +274%): the machine&#39;s drift between two reports could hide 293%; raise --threshold, or use --kernel">inconclusive: sender CPU per KiB went from 3.95 us to 3.798 us, -5.88% net of the machine&#39;s drift (-76.3% to +274%): the machine&#39;s drift between two reports could hide 293%; raise --threshold, or use --kernel</error>
    </testcase>
    <testcase classname="tcpbench.bulk" name="bulk: receiver_cpu_ns_per_kib">
      <error message="inconclusive: receiver CPU per KiB went from 9.266 us to 7.912 us, -12.3% net of the machine&#39;s drift (-47.0% to +45.1%): the machine&#39;s drift between two reports could hide 63%; raise --threshold, or use --kernel">inconclusive: receiver CPU per KiB went from 9.266 us to 7.912 us, -12.3% net of the machine&#39;s drift (-47.0% to +45.1%): the machine&#39;s drift between two reports could hide 63%; raise --threshold, or use --kernel</error>
    </testcase>
    <testcase classname="tcpbench.bulk" name="bulk: total_cpu_ns_per_kib">
      <skipped message="total CPU per KiB: measured on neither side: it is counted only on the counted clock; use --kernel">total CPU per KiB: measured on neither side: it is counted only on the counted clock; use --kernel</skipped>
    </testcase>
  </testsuite>
</testsuites>
