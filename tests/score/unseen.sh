# shellcheck shell=bash
# Changes by a model that had seen neither the suite nor tcpbench's code.

change_ipv6_source_checked_for_each_packet() {
    replace net/ipv6/inet6_connection_sock.c inet6_csk_route_socket '\t(dst = __inet6_csk_dst_check)' \
        $'\tif (unlikely(!ipv6_chk_addr(sock_net(sk), &fl6->saddr, NULL, 0))) /* HERE */\n\t\tsk_dst_reset(sk);\n\t\\1'
    blames inet6_csk_route_socket
}

change_route_looked_up_twice_to_connect() {
    replace net/ipv4/tcp_ipv4.c tcp_v4_connect '\t(nexthop = daddr =)' \
        $'\tif (usin->sin_addr.s_addr &&\n\t    inet_addr_type(net, usin->sin_addr.s_addr) == RTN_BROADCAST) /* HERE */\n\t\treturn -ENETUNREACH;\n\t\\1'
    blames tcp_v4_connect
}

change_sack_search_renamed_and_linear() {
    replace net/ipv4/tcp_input.c tcp_sacktag_bsearch '(?s).*?\n\}' '
	struct sk_buff *skb;

	skb_rbtree_walk(skb, &sk->tcp_rtx_queue) { /* HERE */
		if (before(seq, TCP_SKB_CB(skb)->seq))
			break;
		if (before(seq, TCP_SKB_CB(skb)->end_seq))
			return skb;
	}
	return NULL;
}'
    rename tcp_sacktag_bsearch tcp_sacktag_find net/ipv4/tcp_input.c
    blames tcp_sacktag_find
}

change_bbr_forgets_bandwidth_when_quiet() {
    replace net/ipv4/tcp_bbr.c bbr_update_bw '(!rs->is_app_limited \|\|)' '\1 bbr->round_start ||'
}

change_dctcp_misses_the_end_of_marking() {
    replace net/ipv4/tcp_input.c __tcp_ecn_check_ce '(default:)' '\1 if (tp->ecn_flags & TCP_ECN_SEEN) break;'
}

change_loss_probe_waits_for_small_flights() {
    replace net/ipv4/tcp_output.c tcp_schedule_loss_probe 'packets_out == 1' 'packets_out <= TCP_INIT_CWND'
}

change_no_ack_after_a_small_read() {
    replace net/ipv4/tcp.c __tcp_cleanup_rbuf '!inet_csk_in_pingpong_mode\(sk\)' '0'
}

change_one_segment_after_a_repeated_syn() {
    replace net/ipv4/tcp_input.c tcp_init_transfer '(total_retrans) > 1 && tp->undo_marker' '\1'
}

change_unread_data_leaks_at_close() {
    replace net/ipv4/tcp.c __tcp_close '(data_was_unread = true;)' '{ \1 break; }'
}

change_trimmed_fragment_keeps_its_offset() {
    replace net/ipv4/tcp_output.c __pskb_trim_head 'skb_frag_off_add[^;]*;' ''
}
