<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="tcpbench.mixed &lt;&amp;&gt; &quot;flows&quot;" tests="5" failures="4" errors="0" skipped="0">
  <testsuite name="tcpbench.mixed &lt;&amp;&gt; &quot;flows&quot;" tests="5" failures="4" errors="0" skipped="0">
    <testcase classname="tcpbench.mixed &lt;&amp;&gt; &quot;flows&quot;" name="mixed &lt;&amp;&gt; &quot;flows&quot;: measured">
      <system-out>link. The path was full for 74% of the time, giving 8.746 Mbit/s of the path&#39;s 9.564 Mbit/s.</system-out>
    </testcase>
    <testcase classname="tcpbench.mixed &lt;&amp;&gt; &quot;flows&quot;" name="mixed &lt;&amp;&gt; &quot;flows&quot;, flow bulk.1: goodput is at least 50 Mbit/s">
      <failure message="expected that goodput is at least 50 Mbit/s; measured 4.969 Mbit/s">expected that goodput is at least 50 Mbit/s; measured 4.969 Mbit/s</failure>
    </testcase>
    <testcase classname="tcpbench.mixed &lt;&amp;&gt; &quot;flows&quot;" name="mixed &lt;&amp;&gt; &quot;flows&quot;, flow bulk.2: goodput is at least 50 Mbit/s">
      <failure message="expected that goodput is at least 50 Mbit/s; measured 2.571 Mbit/s">expected that goodput is at least 50 Mbit/s; measured 2.571 Mbit/s</failure>
    </testcase>
    <testcase classname="tcpbench.mixed &lt;&amp;&gt; &quot;flows&quot;" name="mixed &lt;&amp;&gt; &quot;flows&quot;, flow udp: goodput is between 500 kbit/s and 2 Mbit/s">
      <failure message="expected that goodput is between 500 kbit/s and 2 Mbit/s; it is not measured for these flows">expected that goodput is between 500 kbit/s and 2 Mbit/s; it is not measured for these flows</failure>
    </testcase>
    <testcase classname="tcpbench.mixed &lt;&amp;&gt; &quot;flows&quot;" name="mixed &lt;&amp;&gt; &quot;flows&quot;: the cause is nagle-delayed-ack">
      <failure message="expected that the cause is nagle-delayed-ack; found link">expected that the cause is nagle-delayed-ack; found link</failure>
    </testcase>
  </testsuite>
</testsuites>
