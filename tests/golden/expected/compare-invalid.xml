<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="tcpbench.bulk" tests="5" failures="0" errors="1" skipped="4">
  <testsuite name="tcpbench.bulk" tests="5" failures="0" errors="1" skipped="4">
    <testcase classname="tcpbench.bulk" name="bulk: goodput_bps">
      <skipped message="inconclusive: goodput: the bench disturbed a run">inconclusive: goodput: the bench disturbed a run</skipped>
    </testcase>
    <testcase classname="tcpbench.bulk" name="bulk: sender_cpu_ns_per_kib">
      <skipped message="inconclusive: sender CPU per KiB: the bench disturbed a run">inconclusive: sender CPU per KiB: the bench disturbed a run</skipped>
    </testcase>
    <testcase classname="tcpbench.bulk" name="bulk: receiver_cpu_ns_per_kib">
      <skipped message="inconclusive: receiver CPU per KiB: the bench disturbed a run">inconclusive: receiver CPU per KiB: the bench disturbed a run</skipped>
    </testcase>
    <testcase classname="tcpbench.bulk" name="bulk: total_cpu_ns_per_kib">
      <skipped message="total CPU per KiB: the bench disturbed a run">total CPU per KiB: the bench disturbed a run</skipped>
    </testcase>
    <testcase classname="tcpbench.bulk" name="the whole run">
      <error message="inconclusive: case &quot;bulk&quot; is invalid after: the relay delivered packets 5.038 ms late on average, carrying 34.92 Mbit/s; the machine is too busy or too slow for this path">inconclusive: case &quot;bulk&quot; is invalid after: the relay delivered packets 5.038 ms late on average, carrying 34.92 Mbit/s; the machine is too busy or too slow for this path</error>
    </testcase>
  </testsuite>
</testsuites>
