# shellcheck shell=bash
# load: tolerant
# Debian's oldest and newest kernels as the machine that tcpbench runs on. See boot-host.

echo '{"path": {"rate": "10Mbit", "rtt": "10ms"}, "warmup": "0.5s", "duration": "0.5s"}' >short.json

fetch() { "$ROOT/tests/platforms/fetch" "$@"; }

# on_host 5.10|7 [KERNEL_ARGUMENT]...: runs the script on standard input there.
on_host() {
    local series=$1 image folder
    shift
    cat >script
    if [[ $series == 5.10 ]]; then
        image=$(fetch --search bullseye '^linux-image-5\.10\.[0-9-]*-cloud-amd64$' | tail -n 1)
        folder=$(fetch bullseye "$image")
    else
        image=$(fetch --search trixie-backports '^linux-binary-7\..*-cloud-amd64$' | tail -n 1)
        folder=$(fetch trixie-backports "$image" "${image/binary/modules}")
    fi
    TCPBENCH=$TCPBENCH "$ROOT/tests/platforms/boot-host" "$folder" script "$@"
}

# ended NAME STATUS [TEXT]...: how a step of the script ended, and what it printed.
ended() {
    local name=$1 status=$2 text
    shift 2
    [[ $(<"$name.status") == "$status" ]] ||
        fail "$(cat "$name.out")"$'\n'"$name: exit $(<"$name.status"), not $status"
    for text; do contains "$name.out" "$text"; done
}

filled_the_link() {
    ended "$1" 0
    near "$1.json" '.cases[0].metrics | .goodput_bps / .ceiling_bps' 1 "${2:-2}"
}

SATELLITE_RUNS="
as root devices 'modprobe ipip; unshare -n cat /proc/net/dev'
as user user 'tcpbench run scenarios/satellite.json -o user.json'
as root root 'tcpbench run scenarios/satellite.json -o root.json'"

satellite_passed() {
    ended devices 0 tunl0
    for name in user root; do
        ended $name 0
        holds $name.json '.verdict == "pass", (.environment.kernel | startswith("'"$1"'.")),
            ([.cases[].checks[].status] | length >= 4 and all(. == "pass"))'
    done
}

test_satellite_passes_beside_tunnels_on_7() {
    on_host 7 <<<"$SATELLITE_RUNS"
    satellite_passed 7
}

# This kernel's HyStart ends slow start at a fifth of the path's window, on either engine. That is a
# finding, so the scenario must fail, and pass once the advice is taken.
test_satellite_blames_hystart_and_passes_without_it_on_5_10() {
    on_host 5.10 <<END
as user early 'tcpbench run scenarios/satellite.json --engine relay -o early.json'
echo 0 >/sys/module/tcp_cubic/parameters/hystart
$SATELLITE_RUNS
END
    ended early 1 hystart
    holds early.json '.cases[] | select(.name == "tuned") | .valid,
        .diagnosis.cause == "congestion-window", .metrics.retransmits == 0'
    satellite_passed 5.10
}

# The user goes first, so that what root loads cannot help.
modules_load_on_demand() {
    on_host "$1" <<'END'
run() { as "$1" "$2" "tcpbench run short.json -o $2.json $3"; }
run user netem '--set hosts.left.qdisc=fq --set ipv6=true'
run user relay '--engine relay'
run user iperf3 '--set flows.0.type=iperf3'
run user unloaded '--set flows.0.cc=bbr'
as user user-doctor 'tcpbench doctor --quick'
run root bbr '--set flows.0.cc=bbr'
run user loaded '--set flows.0.cc=bbr'
run root default '--set sysctl.net.ipv4.tcp_congestion_control=vegas'
run root absent '--set flows.0.cc=nonesuch'
run user optmem '--set sysctl.net.core.optmem_max=64KiB'
as root root-doctor 'tcpbench doctor --quick'
END
    for name in netem relay iperf3 bbr loaded default; do filled_the_link $name 5; done
    holds netem.json '.environment.engine == "netem"'
    ended unloaded 3 "sudo modprobe tcp_bbr"
    ended absent 3 "could not load"
    holds bbr.json '.cases[0].flows[0].cc == "bbr", .environment.cpu_method == "bpf-trace",
        .cases[0].metrics.sender_cpu_ns_per_kib > 0, .cases[0].metrics.receiver_cpu_ns_per_kib > 0'
    holds default.json '.cases[0].flows[0].cc == "vegas"'
    for name in user root; do
        ended $name-doctor 0
        for subject in namespaces netem relay iperf3; do contains $name-doctor.out "yes  $subject"; done
    done
    contains user-doctor.out "no   BBR"
    contains root-doctor.out "yes  BBR"
    contains root-doctor.out bpf-trace
}

test_modules_load_on_demand_on_5_10() {
    modules_load_on_demand 5.10
    ended optmem 3 "does not show it in this network namespace"
}

test_modules_load_on_demand_on_7() {
    modules_load_on_demand 7
    filled_the_link optmem
}

# Below this kernel's netem, a queue that drops by itself soon brings the link to a stop.
test_queue_disciplines_keep_the_link_going_on_5_10() {
    on_host 5.10 <<'END'
for qdisc in codel fq_codel pfifo_head_drop; do
    as user $qdisc "tcpbench run short.json --engine netem --set path.qdisc=$qdisc \
        --set path.queue=20p --set warmup=1s -o $qdisc.json"
done
END
    for name in codel fq_codel pfifo_head_drop; do
        filled_the_link $name 5
        between $name.json '.cases[0].runs[0].links[0].queue_drops' 1 100
    done
}

exec_runs_programs() {
    on_host "$1" <<'END'
across() {
    as "$1" "$2" "$3 tcpbench exec --rate 5Mbit --rtt 10ms -o $2.json $4 --server 'iperf3 -s' -- \
        iperf3 -c right -t 2 -V $5"
}
across user plain
across root bbr '' '--cc bbr'
sysctl -qw net.ipv4.tcp_congestion_control=bbr net.ipv4.tcp_allowed_congestion_control='reno bbr'
across user user-cubic '' '--cc cubic'
across root root-cubic '' '--set sysctl.net.ipv4.tcp_congestion_control=cubic --set ipv6=true'
across root sudo-cubic 'SUDO_UID=1000 SUDO_GID=1000' '--cc cubic'
across user own-choice '' '--cc cubic' '-C reno'
as root settings 'sysctl net.ipv4.tcp_congestion_control net.ipv4.tcp_allowed_congestion_control'
END
    local name cc
    while read -r name cc; do
        ended "$name" 0 "snd_tcp_congestion $cc" "rcv_tcp_congestion $cc"
        holds "$name.json" '.valid, (.connections | max_by(.payload_bytes) |
            .diagnosed_from == "sockets" and .diagnosis.cause == "link")'
    done <<END
plain cubic
bbr bbr
user-cubic cubic
root-cubic cubic
sudo-cubic cubic
own-choice reno
END
    ended settings 0 "tcp_congestion_control = bbr"
    ! grep cubic settings.out || fail "the machine's settings were changed"
}

test_exec_runs_programs_on_5_10() { exec_runs_programs 5.10; }
test_exec_runs_programs_on_7() { exec_runs_programs 7; }

inherited_settings_do_no_harm() {
    on_host "$1" <<'END'
sysctl -qw net.core.devconf_inherit_init_net=1 net.ipv4.ip_forward=1 \
    net.ipv4.conf.default.forwarding=0 net.ipv4.conf.all.rp_filter=1 \
    net.ipv4.conf.default.rp_filter=1 net.ipv4.conf.all.arp_ignore=2 \
    net.ipv6.conf.all.forwarding=1 net.ipv6.conf.all.disable_ipv6=1 \
    net.ipv6.conf.default.use_tempaddr=2 net.core.default_qdisc=fq
modprobe sit
modprobe ip_gre
modprobe ip6_tunnel
for engine in netem relay; do
    for ipv6 in false true; do
        as user $engine-$ipv6 \
            "tcpbench run short.json --engine $engine --set ipv6=$ipv6 -o $engine-$ipv6.json"
    done
done
END
    for name in {netem,relay}-{false,true}; do filled_the_link "$name"; done
}

test_inherited_settings_do_no_harm_on_5_10() { inherited_settings_do_no_harm 5.10; }
test_inherited_settings_do_no_harm_on_7() { inherited_settings_do_no_harm 7; }

# Debian's kernels lack Ubuntu's AppArmor sysctl, so a file stands in for it.
restrictions_are_named() {
    on_host "$1" ipv6.disable=1 <<'END'
run() { as "$1" "$2" "$4 tcpbench run short.json -o $2.json $3"; }
run user ipv4
run user ipv6 '--set ipv6=true'
run user files '' 'ulimit -n 16;'
run user processes '' 'ulimit -u 3;'
sysctl -qw user.max_user_namespaces=0
run user none-allowed
sysctl -qw user.max_user_namespaces=100
mount -t tmpfs tmpfs /proc/tty
run user covered
umount /proc/tty
sysctl -qw kernel.unprivileged_userns_clone=0
run user root-only
run root root
mount -t tmpfs tmpfs /proc/sys/kernel
echo 1 >/proc/sys/kernel/apparmor_restrict_unprivileged_userns
run user apparmor
END
    filled_the_link ipv4
    filled_the_link root
    ended ipv6 3 "no IPv6"
    ended files 3 "ulimit -n"
    ended processes 3 "ulimit -u"
    ended none-allowed 3 "user.max_user_namespaces is 0" "run as root"
    ended covered 3 "parts of /proc are covered"
    ended root-only 3 "kernel.unprivileged_userns_clone is 0" "run as root"
    ended apparmor 3 AppArmor docs/installing.md
}

test_restrictions_are_named_on_5_10() { restrictions_are_named 5.10; }
test_restrictions_are_named_on_7() { restrictions_are_named 7; }
