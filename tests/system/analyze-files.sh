# shellcheck shell=bash
# load: tolerant
# Capture files in every wrapping, and damaged ones. Wireshark's tools are the witnesses.
# shellcheck source=tests/captures.sh
source "$ROOT/tests/captures.sh"

test_every_link_type_gives_one_result() {
    local how hows=(vlan qinq pppoe mpls gre ipip vxlan cooked cooked2 raw null loop ppp wifi ipv6
        ipv6-options no-length)
    lossy_transfer plain
    analyze plain
    for how in "${hows[@]}"; do
        rewrap plain "$how" "$how"
        analyze "$how"
        agree plain "$how" 'del(.sender.address, .receiver.address)'
    done
    holds ipv6.one '.sender.address == "2001:db8::c000:201"'

    mergecap -a -w mixed "${hows[@]}"
    analyze mixed
    tshark -r mixed -Y tcp -T fields -e tcp.len >lengths
    holds mixed.json ".source.kind == \"pcapng\" and .source.tcp_packets == $(wc -l <lengths)"
    holds mixed.json "[.connections[].payload_bytes] | add == $(jq -s add lengths)"
}

test_every_container_gives_one_result() {
    local format
    lossy_transfer plain
    analyze plain
    for format in pcapng nsecpcap modpcap; do
        editcap -F "$format" plain "$format"
        gzip -k "$format"
        analyze "$format"
        analyze "$format.gz"
        agree plain "$format" .
        agree plain "$format.gz" .
    done
    editcap -F pcapng nsecpcap nanoseconds
    gzip <nanoseconds | tcpbench analyze - -o - 2>/dev/null | jq '.connections[0]' >piped.one
    agree plain piped .
}

test_every_compression_from_a_file_or_a_pipe() {
    local file tool
    lossy_transfer capture
    tcpdump -nr capture >text 2>/dev/null
    cp "$ROOT/tests/fuzz/seeds/capture/iperf3.json" iperf3
    for file in capture text iperf3; do
        tcpbench analyze - -o expected <$file >/dev/null
        for tool in gzip xz zstd pzstd lz4 'lz4 -l' bzip2; do
            $tool -c <$file >packed
            # No program is at hand to do it for tcpbench.
            PATH=/absent exits 0 tcpbench analyze packed -o from-file
            PATH=/absent exits 0 tcpbench analyze - -o from-pipe < <(cat packed)
            sed 's/"packed"/"standard input"/' from-file | cmp - expected
            cmp from-pipe expected
        done
    done
}

test_retransmissions_match_tshark() {
    simulate lossy request=500000 loss=0.02 rate=100e6 seconds=30
    analyze lossy
    contains stdout median
    holds lossy.one ".retransmits > 0 and .retransmits == $(tshark -r lossy -Y 'tcp.len > 0' \
        -T fields -e tcp.seq | sort | uniq -c | awk '{ n += $1 - 1 } END { print n }')"
}

test_short_snap_lengths() {
    late_reader plain
    editcap -s 54 plain no-options
    editcap -s 40 plain no-header
    analyze plain
    analyze no-options
    agree plain no-options '[.packets, .payload_bytes, .window_max_bytes, .diagnosis.cause]'
    exits 2 tcpbench analyze no-header
    contains stderr "capture with -s 128"
}

test_a_cut_file_gives_what_it_has() {
    local file
    lossy_transfer plain
    editcap -F pcapng plain next
    gzip -k plain
    for file in plain next plain.gz; do
        head -c "$(($(stat -c %s $file) * 2 / 3 | 1))" $file >short
        analyze short
        contains stdout "cut off"
        holds short.json '.source.packets > 100'
        [[ $file == *.gz ]] ||
            holds short.json ".source.packets == $({ tshark -r short 2>/dev/null || true; } | wc -l)"
    done
    { head -c 10024 plain && head -c 100000 /dev/zero | tr '\0' '\377'; } >damaged
    analyze damaged
    contains stdout "damaged at byte"
}

test_what_is_no_capture_is_named() {
    : >empty
    printf '\x28\xb5\x2f\xfd....' >packed
    echo "Dear list," >prose
    late_reader plain
    editcap -T usb-linux plain foreign
    local file message
    while read -r file message; do
        exits 2 tcpbench analyze "$file" -o out.json
        contains stderr "$file: $message"
        [[ ! -e out.json ]] || fail "$file left an output"
    done <<-END
	absent cannot open it: No such file
	. reading failed: Is a directory
	empty it is empty
	packed the zstd stream is damaged
	prose this is not pcap, pcapng or the output of iperf, ss or tshark
	/dev/zero this is neither pcap
	foreign no TCP packet could be read: packets left out because their link type
	END
    exits 2 tcpbench analyze plain -o plain
    contains stderr "also an input"
}

test_a_long_list_is_ranked_cut_and_whole_in_the_json() {
    "$BUILD/tools/many-packets" 240000 20000 50 >many
    analyze many
    contains stdout "20,000 connections"
    (($(wc -l <stdout) < 45)) || fail "the terminal got $(wc -l <stdout) lines"
    holds many.json '.connections | (map(.index) | sort == [range(20000)]) and
        (map([-.payload_bytes, .index]) | . == sort) and
        all(.packets == 12 and .payload_bytes == 4 * (1448 - .index % 1000)) and
        (map(select(.series)) | length == 4) and .[0].series != null'
    TMPDIR=/absent exits 3 tcpbench analyze many -o lost.json
    contains stderr "set TMPDIR"
}

test_long_connections_that_close_together_stay_whole() {
    "$BUILD/tools/many-packets" 900000 300 300 |
        exits 0 tcpbench analyze - -o many.json
    holds many.json '.connections | length == 300 and all(.packets == 3000) and
        map(select(.series).index) == [0, 1, 2, 3]'
}

test_filters() {
    "$BUILD/tools/many-packets" 360060 60010 10 >many
    analyze many --host 10.0.0.1
    holds many.json '.connections | length == 10010 and all(.sender.address == "10.0.0.1")'
    analyze many --port 10007
    holds many.json '[.connections[].index] == [7, 50007]'
    analyze many --port 80 --index 50007
    holds many.json '[.connections[].index] == [50007]'
    exits 2 tcpbench analyze many --port 81
    contains stderr "no connection matches"
    exits 2 tcpbench analyze many --port 65536
    contains stderr "--port"
}
