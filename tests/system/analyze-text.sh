# shellcheck shell=bash
# load: tolerant
# tcpdump's text must give what the capture that it was printed from gives.
# shellcheck source=tests/captures.sh
source "$ROOT/tests/captures.sh"

print() { TZ=UTC tcpdump -r plain "$@" 2>/dev/null; }

# same_as_capture FILE
same_as_capture() {
    analyze "$1"
    holds "$1.json" '.source.kind == "tcpdump-text" and .warnings == []'
    agree plain "$1" .
}

# As tcpdump 3.9 printed it.
to_old_style() {
    sed -E 's/Flags \[([SFPR]+)\.?\],/\1/; s/Flags \[\.\],/./; s/, length [0-9]+.*//
        s/TS val ([0-9]+) ecr/timestamp \1/; s/, options \[(.*)\]/ <\1>/; s/(ack [0-9]+),/\1/' |
        awk '{ if (match($0, /seq [0-9:]+,/)) {
                   n = split(substr($0, RSTART + 4, RLENGTH - 5), r, ":")
                   sub(/seq [0-9:]+,/, r[1] ":" r[n] "(" r[n] - r[1] ")") }
               print }'
}

test_every_timestamp_option() {
    local options
    lossy_transfer plain
    analyze plain
    for options in -n -ntt -nttt -ntttt -nttttt "-nttt --nano" "-ntt --nano" -nS -nv -nvve "-n#" \
        -nX -nA; do
        # shellcheck disable=SC2086
        print $options >text
        same_as_capture text
    done
    print -nt >untimed
    analyze untimed
    agree plain untimed '[.packets, .payload_bytes, .retransmits]'
    holds untimed.one '[.duration_s, .goodput_bps, .rtt_min_s] == [null, null, null]'
    holds untimed.one '.diagnosis.cause == "unknown"'
    contains stdout "without -t"
    print -nq >terse
    exits 2 tcpbench analyze terse
    contains stderr "without -q"
}

test_the_old_style() {
    late_reader plain
    analyze plain
    print -n | to_old_style >text
    contains text "1:1449(1448) ack 1 win"
    same_as_capture text
    print -nttt | to_old_style | sed 's/^ 00:00:00\.//' >text
    same_as_capture text
    simulate plain request=100 response=100 think=1.5 seconds=6
    analyze plain
    print -nttt | to_old_style | sed -E 's/^ 00:00:00\.//; s/^ 00:00:0(.)\./\1. /; s/ IP / /' >text
    contains text "1. 4600"
    same_as_capture text
}

test_mail() {
    local style width
    late_reader plain seconds=0.35
    analyze plain
    for style in cat to_old_style; do
        for width in 34 41 57 72; do
            {
                echo "On 2024-01-05 at 12:00:01.5, example.org: wrote that ack 5 win 7 is slow:"
                print -nttt | $style | fold -s -w $width | sed 's/^/> >    /'
                echo "> win 0 is what I see, after 107508 us or 0.107508 s."
            } >mail
            same_as_capture mail
        done
    done
    print -n | fmt -w 70 >reflowed
    same_as_capture reflowed
    print -n | sed 's/>/\&gt;/; s/$/\r/' | iconv -t UTF-16 >windows
    same_as_capture windows
    print -n | grep --color=always Flags >coloured
    same_as_capture coloured
    print -n | python3 -m quopri >quoted-printable
    same_as_capture quoted-printable
}

test_an_excerpt_may_begin_anywhere() {
    late_reader whole
    editcap -r whole plain 50-200
    analyze plain
    print -n >first-line-absolute
    same_as_capture first-line-absolute
    tcpdump -n -r whole 2>/dev/null | sed -n 50,200p >all-relative
    same_as_capture all-relative
}

test_midnight() {
    late_reader early
    editcap -t 6399.5 early plain
    analyze plain
    print -n >text
    contains text 23:59:59.
    contains text 00:00:00.
    same_as_capture text
}

test_a_second_excerpt_does_not_turn_a_clock_into_intervals() {
    simulate plain rcvbuf=20000 seconds=0.5
    simulate other rcvbuf=20000 seconds=0.3 port=40001
    analyze plain
    { print -nttttt && echo "and then:" && tcpdump -nttttt -r other 2>/dev/null; } >two
    same_as_capture two
    { print -nttttt -c 8 && tcpdump -nttttt -c 8 -r other 2>/dev/null; } >few
    analyze few
    contains few.json "read as a clock"
}

test_what_grep_and_diff_put_before_a_line() {
    local options prefix
    late_reader plain seconds=0.35
    analyze plain
    for options in -n -nttt; do
        for prefix in + - 17: trace-1.txt-17-; do
            print $options | sed "s/^/$prefix/" >text
            same_as_capture text
        done
    done
}

test_ipv6_extension_headers() {
    local options
    late_reader bare seconds=0.35
    rewrap bare plain ipv6-options
    analyze plain
    for options in -n -nv; do
        print $options >text
        contains text DSTOPT
        same_as_capture text
    done
}

test_lines_broken_at_a_column_are_joined() {
    local style width
    late_reader plain seconds=0.35
    analyze plain
    for style in cat to_old_style; do
        for width in 60 80; do
            print -n | $style | fold -w $width >text
            same_as_capture text
            print -nttt | $style | fold -w $width | sed 's/^/> /' >text
            same_as_capture text
        done
    done
}

test_a_cut_number_is_not_taken() {
    local style width
    late_reader plain seconds=0.35
    for style in cat to_old_style; do
        for width in 82 90 98 104; do
            print -n | $style | cut -c "1-$width" >text
            tcpbench analyze text -o text.json >/dev/null 2>&1 || continue
            holds text.json '.connections[0] | .window_max_bytes == null or .window_max_bytes == 32768'
        done
    done
    print -n | sed 2d >text
    analyze text
    holds text.one '.retransmits == 0 and .diagnosis.cause == "receiver-stall"'
    print -n | cut -c 1-90 >text
    analyze text
    holds text.one '.diagnosis.cause == "unknown" and .goodput_bps == null and .rtt_min_s == null'
}

test_intervals_with_lines_left_out_give_no_goodput() {
    simulate plain rcvbuf=20000 seconds=2
    print -nttt | sed 100,600d >snipped
    analyze snipped
    holds snipped.one '.goodput_bps == null and .duration_s == null'
    near snipped.one .rtt_min_s 0.0401 1
}

test_lines_given_twice_count_once() {
    local options order
    late_reader plain seconds=0.35
    analyze plain
    for options in -nttt -nttttt; do
        print $options >whole
        sed 's/^/> /' whole >quoted
        sed -n 30,40p whole >part
        head -n 3 whole >start
        echo "Look at these:" >prose
        for order in "quoted whole" "quoted prose part" "part prose whole" "whole prose start"; do
            # shellcheck disable=SC2086
            cat $order >text
            analyze text
            agree plain text .
            contains text.json "gives them twice"
        done
    done
}

test_a_repeat_that_nothing_asked_for_is_a_copy() {
    simulate plain rcvbuf=20000 seconds=1 timestamps=0
    print -ntt | awk '{ print } /seq/ { $1 = sprintf("%.6f", $1 + 0.002); print }' | sort -sn >text
    analyze text
    holds text.one '.retransmits == 0 and .diagnosis.shares.loss == null'
    lossy_transfer plain timestamps=0
    analyze plain
    print -n >text
    same_as_capture text
}
