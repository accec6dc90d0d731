# shellcheck shell=bash
# load: tolerant
# What the kernels of distributions have and this machine's may lack, shown in Debian's as a guest.

echo '{"path": {"rate": "10Mbit", "rtt": "10ms"}, "warmup": "0.5s", "duration": "0.5s"}' >short.json

test_tunnel_devices_in_each_namespace_are_no_obstacle() {
    # shellcheck disable=SC2016
    "$BUILD/tools/in-guest" -p "$TCPBENCH" -p unshare -p cat -f short.json -m veth -m sch_netem \
        -m sch_tbf -m sch_ingress -m cls_bpf -m tcp_diag -m ipip -m sit -m ip_gre "$(stock_kernel)" '
        unshare -n cat /proc/net/dev
        for engine in netem relay; do
            tcpbench run short.json --engine $engine --set ipv6=true -o $engine.json >log 2>&1 ||
                cat log
        done
        echo reports; cat netem.json relay.json' >output || fail "$(cat output)"
    for device in tunl0 sit0 gre0; do contains output "$device:"; done
    sed '1,/^reports$/d' output | jq -s . >reports.json
    holds reports.json 'map(.environment.engine) == ["netem", "relay"], .[].cases[0].valid'
    near reports.json '.[].cases[0].metrics | .goodput_bps / .ceiling_bps' 1 2
}
