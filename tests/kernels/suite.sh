# shellcheck shell=bash
# load: tolerant
# The shipped suite, whole.

# shellcheck source=tests/trees.sh
source "$ROOT/tests/trees.sh"

test_each_workload_does_what_its_name_says() {
    local name counter
    exits 0 tcpbench run suite --kernel "$("$ROOT/tests/kernels/build" clean)" --repeat 1 -o suite.json
    holds suite.json '.cases[] | select(.skipped | not) | .valid, .metrics.corrupt_bytes == 0, .metrics.leaked_bytes < 2e5'
    # Linux 6.1 has no PLB.
    holds suite.json '[.cases[] | select(.skipped).name] - ["ecn-dctcp"] == []'
    while read -r name counter; do
        between suite.json "[.cases[] | select(.name == \"$name\").runs[0].hosts[].counters.TcpExt$counter] | add" 1 1e9
    done <<-END
	hystart TCPHystartTrainDetect
	hystart-delay TCPHystartDelayDetect
	fast-retransmit TCPSackRecovery
	recovery-without-sack TCPRenoRecovery
	tail-loss TCPLossProbes
	tail-loss-of-three TCPLossProbes
	lost-flight TCPLossProbes
	lost-retransmissions TCPLostRetransmit
	timeout TCPTimeouts
	lost-syn TCPSynRetrans
	duplicates TCPDSACKRecv
	reordering TCPSACKReorder
	ecn-cubic TCPDeliveredCE
	keepalive TCPKeepAlive
	zero-window TCPToZeroWindowAdv
	mtu-probing TCPMTUPSuccess
	collapse TCPRcvCollapsed
	memory-pressure TCPMemoryPressures
	listen-queue ListenOverflows
	connect-ipv6 TCPDeferAcceptDrop
	connect-reset TCPAbortOnData
	fast-open TCPFastOpenActive
	syn-cookies SyncookiesRecv
	END
    while read -r name function; do
        holds suite.json ".cases[] | select(.name == \"$name\").runs[0].profile.functions | any(.name == \"$function\")"
    done <<-END
	gso-gro tcp_gro_receive
	sendfile-splice tcp_splice_read
	loopback loopback_xmit
	loopback-mmap tcp_zerocopy_receive
	memory-cgroup mem_cgroup_charge_skmem
	paced-fq fq_dequeue
	client-closes tcp_timewait_state_process
	time-wait tcp_timewait_state_process
	END
    "$ROOT/tests/tools/validate.py" "$ROOT/schemas/report.schema.json" suite.json
}

test_it_runs_three_quarters_of_tcp() {
    exits 0 "$ROOT/tests/score/functions"
    contains stdout tcp_send_rcvq
}

# `make score` has many more.
test_a_change_outside_networking_is_unchanged() {
    judge 0 --revs elsewhere
    holds out.json '.verdict == "unchanged", .findings == [], (.cases | length > 70)'
    (($(wc -l <stdout) <= 24))
}

# With an RTT of 30 ms a few seeds fall into either of two classes, one delayed ACK and 2.7% of the
# receiver's cost apart. The likely cause is a packet that arrives as that timer expires.
test_collapse_is_steady_over_all_the_seeds_of_a_comparison() {
    workloads collapse
    judge 0 some.json --revs elsewhere --repeat 12
    holds out.json '.verdict == "unchanged"'
}

test_a_report_serves_as_a_baseline() {
    workloads bulk-reno connect
    exits 0 tcpbench run some.json --kernel "$("$ROOT/tests/kernels/build" clean)" -o monday.json
    exits 1 tcpbench run some.json --kernel "$("$ROOT/tests/kernels/build" ack)" --baseline monday.json -o tuesday.json
    holds tuesday.json '.comparison.findings[0].function == "tcp_ack"'
}

test_what_a_kernel_lacks_is_a_skip_that_says_so() {
    workloads bulk-reno bulk-bbr
    jq '.variants."bulk-bbr".flows[0].cc = "vegas"' some.json >lacking.json
    judge 0 lacking.json --revs elsewhere --tap out.tap
    holds out.json '.verdict == "unchanged", (.cases[1].skipped | contains("vegas"))'
    contains out.tap "ok 2 bulk-bbr # SKIP"
}
