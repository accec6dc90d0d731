# shellcheck shell=bash disable=SC2016
# load: tolerant
# Building networks on this machine's own kernel. Nothing here depends on timing.
# shellcheck source=tests/links.sh
source "$ROOT/tests/links.sh"

link_probe() { "$BUILD/tools/link-probe" "$@"; }

test_the_same_seed_drops_the_same_packets() {
    scenario lossy '{duration: "200ms", path: {rtt: "2ms", loss: "10%"}, flows: [udp(2000; 1472)]}'
    {
        link_probe relay lossy.scenario seed=7
        link_probe -r relay lossy.scenario seed=7
        link_probe -r relay lossy.scenario seed=7 path.offload=true path.jitter=1ms
        link_probe relay lossy.scenario seed=8
    } | jq -s 'map(.flows[0].losses)' >losses.json
    holds losses.json '(.[0] | length > 10), .[0] == .[1], .[0] == .[2], .[0] != .[3]'
}

test_offloaded_data_arrives_intact_and_in_order() {
    scenario fast '{path: {rate: "1Gbit", rtt: "1ms", queue: "16MiB", offload: true}}'
    head -c 3000000 /dev/urandom >sent
    local flags
    for flags in "" -r; do
        link_probe $flags -x 'nsenter -n"$NODE_1" python3 -m http.server 80 2>/dev/null &
            nsenter -n"$NODE_0" curl -s --noproxy "*" --retry 30 --retry-delay 1 --retry-connrefused \
                -o received http://198.18.0.2/sent
            nsenter -n"$NODE_0" nstat -asz TcpExtTCPOFOQueue >counters
            nsenter -n"$NODE_1" ip -s -j link show eth0 >device' relay fast.scenario >result.json
        cmp sent received
        grep -Eq 'OFOQueue +0 ' counters
        holds device '.[0].stats64.tx.packets < 1000'
        holds result.json '.unplanned_drops == 0, .links[1].packets > 2071,
                           .links[1].bytes > 3000000 + 66 * 2071'
    done
}

test_what_the_relay_cannot_take_is_counted() {
    scenario path '{path: {rtt: "2ms"}}'
    local flags
    for flags in "" -r; do
        # Both ends of the first veth pair are given an MTU beyond the link's.
        link_probe $flags -x 'for space in /proc/1/fd/*; do
                [[ $(readlink "$space") != net:* ]] || nsenter -n"$space" ip link set eth0 mtu 4000
            done
            ! nsenter -n"$NODE_0" ping -c 3 -l 3 -W 0.5 -s 3000 198.18.0.2' relay path.scenario >result.json
        holds result.json '.unplanned_drops == 3, .links[0].packets == 0'
    done
}

test_hosts_get_their_settings_and_no_way_out() {
    scenario hosts '{path: {mtu: 1400, rtt: "1ms"}, sysctl: {"net.ipv4.tcp_sack": 0}, ipv6: true,
        hosts: {left: {route: {initcwnd: 33, initrwnd: 44}, qdisc: "pfifo_fast"},
                right: {offloads: {gro: true}, sysctl: {"net.ipv4.tcp_sack": 1}}}}'
    local before
    before=$(sysctl -n net.ipv4.tcp_sack)
    link_probe -x 'left() { nsenter -n"$NODE_0" "$@"; }
        left ip -d -j link show eth0 >link.json
        { left ip -j route; left ip -6 -j route show via fe80::1; } | jq -s add >routes.json
        { left sysctl -n net.ipv4.tcp_sack; nsenter -n"$NODE_1" sysctl -n net.ipv4.tcp_sack; } | jq -s . >sack.json
        nsenter -n"$NODE_1" ethtool -k eth0 >offloads' relay hosts.scenario >result.json
    holds link.json '.[0] | .mtu == 1400, .gso_max_segs == 1, .qdisc == "pfifo_fast"'
    holds routes.json 'map(.dst) == ["198.18.0.0/15", "fd74:6370::/64"],
                       (.[].metrics[0] | .initcwnd == 33, .initrwnd == 44)'
    holds sack.json '. == [0, 1]'
    contains offloads "generic-receive-offload: on"
    holds result.json '.links[].packets == 0'
    [[ $(sysctl -n net.ipv4.tcp_sack) == "$before" ]]
}

test_many_hosts_reach_each_other() {
    scenario star '{duration: "100ms", topology: {routers: ["r"], links: [
            {from: "h", count: 200, to: "r", rtt: "2ms"}, {from: "r", to: "sink", rate: "1Gbit"}]},
        flows: [udp(30; 100) + {from: "h", to: "sink"}, udp(30; 100) + {from: "h7", to: "h200"}]}'
    link_probe auto star.scenario >result.json
    holds result.json '(.flows | length == 201), (.flows[] | .received == 3), .unplanned_drops == 0'
}

test_what_cannot_be_done_is_refused_with_the_remedy() {
    scenario path '{path: {rate: "1Mbit"}, flows: [udp(10; 32)]}'
    exits 3 link_probe relay path.scenario path.qdisc=cake
    contains stderr "--engine netem"
    exits 3 link_probe netem path.scenario 'path.drop=[1]'
    contains stderr "--engine relay"
    exits 3 link_probe auto path.scenario 'path.drop=[1]' path.qdisc=cake
    contains stderr "neither engine"
    exits 3 link_probe auto path.scenario path.corrupt=1% path.offload=true
    contains stderr 'turn `offload` off'
    exits 3 link_probe auto path.scenario hosts.left.qdisc=absent
    contains stderr "CONFIG_NET_SCH_ABSENT"
    # Every kernel with qdiscs has mq, but refuses it to a device with one queue.
    exits 3 link_probe auto path.scenario hosts.left.qdisc=mq
    contains stderr "cannot set the qdisc mq: "
    exits 3 link_probe auto path.scenario sysctl.net.ipv4.tcp_congestion_control=absent
    contains stderr 'no congestion control "absent"'
    exits 2 link_probe auto path.scenario sysctl.net.ipv4.tcp_syn_retries=999
    contains stderr 'host left: sysctl net.ipv4.tcp_syn_retries: the kernel refuses the value "999"'
}

test_forbidden_namespaces_get_a_remedy() {
    scenario path '{path: {}}'
    exits 3 unshare -r bash -c 'echo 0 >/proc/sys/user/max_net_namespaces; "$0" auto path.scenario' \
        "$BUILD/tools/link-probe"
    contains stderr "user.max_net_namespaces"
}

test_an_ordinary_user_stays_who_they_are() {
    scenario path '{path: {rate: "10Mbit", rtt: "2ms"}}'
    install "$BUILD/tools/link-probe" link-probe
    local as=() user=$EUID
    ((EUID != 0)) || as=(setpriv --reuid 65534 --regid 65534 --clear-groups) user=65534
    # The command starts in the last node.
    "${as[@]}" ./link-probe -x 'id -u >user; ping -c 1 -W 20 198.18.0.1' relay path.scenario >result.json
    [[ $(<user) == "$user" ]]
    holds result.json '.links[].packets == 1'
}

test_killing_the_parent_ends_everything() {
    scenario path '{path: {rtt: "2ms"}}'
    mkfifo held
    "$BUILD/tools/link-probe" -x 'exec >held; setsid sleep 600 & echo started; wait' relay path.scenario &
    local parent=$!
    {
        read -r _
        kill -9 "$parent"
        timeout 30 cat # ends once no process holds the other end
    } <held
}
