<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="tcpbench.cost" tests="16" failures="0" errors="16" skipped="0">
  <testsuite name="tcpbench.cost" tests="16" failures="0" errors="16" skipped="0">
    <testcase classname="tcpbench.cost" name="tcp_wmem=4096 16384 131072: goodput_bps">
      <error message="inconclusive: goodput went from 12.64 Mbit/s to 12.64 Mbit/s, 0.00%: too few runs: an interval takes two on each side">inconclusive: goodput went from 12.64 Mbit/s to 12.64 Mbit/s, 0.00%: too few runs: an interval takes two on each side</error>
    </testcase>
    <testcase classname="tcpbench.cost" name="tcp_wmem=4096 16384 131072: sender_cpu_ns_per_kib">
      <error message="inconclusive: sender CPU per KiB went from 4.665 us to 5.471 us, +17.3%: too few runs: an interval takes two on each side">inconclusive: sender CPU per KiB went from 4.665 us to 5.471 us, +17.3%: too few runs: an interval takes two on each side</error>
    </testcase>
    <testcase classname="tcpbench.cost" name="tcp_wmem=4096 16384 131072: receiver_cpu_ns_per_kib">
      <error message="inconclusive: receiver CPU per KiB went from 4.844 us to 4.958 us, +2.35%: too few runs: an interval takes two on each side">inconclusive: receiver CPU per KiB went from 4.844 us to 4.958 us, +2.35%: too few runs: an interval takes two on each side</error>
    </testcase>
    <testcase classname="tcpbench.cost" name="tcp_wmem=4096 16384 131072: total_cpu_ns_per_kib">
      <error message="inconclusive: total CPU per KiB went from 18.33 us to 19.46 us, +6.20%: too few runs: an interval takes two on each side">inconclusive: total CPU per KiB went from 18.33 us to 19.46 us, +6.20%: too few runs: an interval takes two on each side</error>
    </testcase>
    <testcase classname="tcpbench.cost" name="tcp_wmem=4096 16384 262144: goodput_bps">
      <error message="inconclusive: goodput went from 24.66 Mbit/s to 24.66 Mbit/s, 0.00%: too few runs: an interval takes two on each side">inconclusive: goodput went from 24.66 Mbit/s to 24.66 Mbit/s, 0.00%: too few runs: an interval takes two on each side</error>
    </testcase>
    <testcase classname="tcpbench.cost" name="tcp_wmem=4096 16384 262144: sender_cpu_ns_per_kib">
      <error message="inconclusive: sender CPU per KiB went from 4.601 us to 6.224 us, +35.3%: too few runs: an interval takes two on each side">inconclusive: sender CPU per KiB went from 4.601 us to 6.224 us, +35.3%: too few runs: an interval takes two on each side</error>
    </testcase>
    <testcase classname="tcpbench.cost" name="tcp_wmem=4096 16384 262144: receiver_cpu_ns_per_kib">
      <error message="inconclusive: receiver CPU per KiB went from 4.937 us to 4.948 us, +0.22%: too few runs: an interval takes two on each side">inconclusive: receiver CPU per KiB went from 4.937 us to 4.948 us, +0.22%: too few runs: an interval takes two on each side</error>
    </testcase>
    <testcase classname="tcpbench.cost" name="tcp_wmem=4096 16384 262144: total_cpu_ns_per_kib">
      <error message="inconclusive: total CPU per KiB went from 18.12 us to 20.01 us, +10.4%: too few runs: an interval takes two on each side">inconclusive: total CPU per KiB went from 18.12 us to 20.01 us, +10.4%: too few runs: an interval takes two on each side</error>
    </testcase>
    <testcase classname="tcpbench.cost" name="tcp_wmem=4096 16384 524288: goodput_bps">
      <error message="inconclusive: goodput went from 46.52 Mbit/s to 48.23 Mbit/s, +3.67%: too few runs: an interval takes two on each side">inconclusive: goodput went from 46.52 Mbit/s to 48.23 Mbit/s, +3.67%: too few runs: an interval takes two on each side</error>
    </testcase>
    <testcase classname="tcpbench.cost" name="tcp_wmem=4096 16384 524288: sender_cpu_ns_per_kib">
      <error message="inconclusive: sender CPU per KiB went from 4.712 us to 7.916 us, +68.0%: too few runs: an interval takes two on each side">inconclusive: sender CPU per KiB went from 4.712 us to 7.916 us, +68.0%: too few runs: an interval takes two on each side</error>
    </testcase>
    <testcase classname="tcpbench.cost" name="tcp_wmem=4096 16384 524288: receiver_cpu_ns_per_kib">
      <error message="inconclusive: receiver CPU per KiB went from 4.819 us to 4.809 us, -0.22%: too few runs: an interval takes two on each side">inconclusive: receiver CPU per KiB went from 4.819 us to 4.809 us, -0.22%: too few runs: an interval takes two on each side</error>
    </testcase>
    <testcase classname="tcpbench.cost" name="tcp_wmem=4096 16384 524288: total_cpu_ns_per_kib">
      <error message="inconclusive: total CPU per KiB went from 18.1 us to 21.69 us, +19.8%: too few runs: an interval takes two on each side">inconclusive: total CPU per KiB went from 18.1 us to 21.69 us, +19.8%: too few runs: an interval takes two on each side</error>
    </testcase>
    <testcase classname="tcpbench.cost" name="tcp_wmem=4096 16384 1048576: goodput_bps">
      <error message="inconclusive: goodput went from 91.81 Mbit/s to 92.2 Mbit/s, +0.42%: too few runs: an interval takes two on each side">inconclusive: goodput went from 91.81 Mbit/s to 92.2 Mbit/s, +0.42%: too few runs: an interval takes two on each side</error>
    </testcase>
    <testcase classname="tcpbench.cost" name="tcp_wmem=4096 16384 1048576: sender_cpu_ns_per_kib">
      <error message="inconclusive: sender CPU per KiB went from 4.723 us to 11.32 us, +140%: too few runs: an interval takes two on each side">inconclusive: sender CPU per KiB went from 4.723 us to 11.32 us, +140%: too few runs: an interval takes two on each side</error>
    </testcase>
    <testcase classname="tcpbench.cost" name="tcp_wmem=4096 16384 1048576: receiver_cpu_ns_per_kib">
      <error message="inconclusive: receiver CPU per KiB went from 4.829 us to 4.864 us, +0.71%: too few runs: an interval takes two on each side">inconclusive: receiver CPU per KiB went from 4.829 us to 4.864 us, +0.71%: too few runs: an interval takes two on each side</error>
    </testcase>
    <testcase classname="tcpbench.cost" name="tcp_wmem=4096 16384 1048576: total_cpu_ns_per_kib">
      <error message="inconclusive: total CPU per KiB went from 17.94 us to 25.18 us, +40.4%: too few runs: an interval takes two on each side">inconclusive: total CPU per KiB went from 17.94 us to 25.18 us, +40.4%: too few runs: an interval takes two on each side</error>
    </testcase>
  </testsuite>
</testsuites>
