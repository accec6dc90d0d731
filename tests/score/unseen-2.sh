# shellcheck shell=bash
# A second batch by a model that had seen neither the suite nor tcpbench's code.

change_ipv6_symmetric_rx_hash() {
    replace net/ipv6/ip6_input.c ipv6_rcv '(\treturn NF_HOOK\()' \
        $'\t/* Give both directions of a flow the same hash. */\n\t__skb_set_sw_hash(skb, __skb_get_hash_symmetric_net(net, skb), true); /* HERE */\n\\1'
    blames ipv6_rcv
}

change_sync_mss_every_send() {
    replace net/ipv4/tcp.c tcp_send_mss '(\tmss_now = tcp_current_mss)' \
        $'\t/* Never size a write from a stale mss_cache. */\n\ttcp_sync_mss(sk, inet_csk(sk)->icsk_pmtu_cookie); /* HERE */\n\\1'
    blames tcp_send_mss
}

change_close_gathers_info() {
    replace net/ipv4/tcp.c tcp_close '(\tlock_sock\(sk\);)' \
        $'\tstruct tcp_info info;\n\n\ttcp_get_info(sk, &info); /* HERE */\n\tpr_debug("close: rtt %u retrans %u\\n", info.tcpi_rtt, info.tcpi_total_retrans);\n\n\\1'
    blames tcp_close
}

change_sack_checks_rtx_queue() {
    replace net/ipv4/tcp_input.c tcp_sacktag_write_queue '(\tstate->flag = 0;)' \
        $'\t/* Catch a corrupt head of the rtx queue before tagging it. */\n\tfor (i = 0, skb = tcp_rtx_queue_head(sk); skb && i < 16; i++, skb = skb_rb_next(skb)) WARN_ON_ONCE(after(TCP_SKB_CB(skb)->seq, TCP_SKB_CB(skb)->end_seq)); /* HERE */\n\n\\1'
    blames tcp_sacktag_write_queue
}

change_rack_forgets_reordering() {
    replace net/ipv4/tcp_recovery.c tcp_rack_reo_wnd '!tp->reord_seen' 'tp->sacked_out'
    replace net/ipv4/tcp_recovery.c tcp_rack_reo_wnd 'If reordering has not been observed' 'If there are holes'
    replace net/ipv4/tcp_recovery.c tcp_rack_reo_wnd '>= tp->reordering' '>= TCP_FASTRETRANS_THRESH'
}

change_tlp_always_allows_delack() {
    replace net/ipv4/tcp_output.c tcp_schedule_loss_probe \
        '(?s)if \(tp->packets_out == 1\).*?TCP_TIMEOUT_MIN_US;' 'timeout_us += tcp_rto_min_us(sk);'
}

change_nagle_without_minshall() {
    replace net/ipv4/tcp_output.c tcp_nagle_check ' && tcp_minshall_check\(tp\)' ''
    replace net/ipv4/tcp_output.c '' '(?s)/\* Minshall.s variant[^\n]*\nstatic bool tcp_minshall_check.*?\n\}\n\n' ''
}

change_idle_restart_lowers_ssthresh() {
    replace net/ipv4/tcp_output.c tcp_cwnd_restart '\ttp->snd_ssthresh = [^\n]*\n' ''
    replace net/ipv4/tcp_output.c tcp_cwnd_restart '(\ttp->snd_cwnd_stamp =)' \
        $'\ttp->snd_ssthresh = max(tcp_snd_cwnd(tp), 2U);\n\\1'
}

change_syncookie_loses_wscale() {
    replace net/ipv4/syncookies.c cookie_timestamp_decode \
        '\((options & TS_OPT_WSCALE_MASK)\) == TS_OPT_WSCALE_MASK' '\1'
}

change_lazy_forward_alloc_reclaim() {
    replace include/net/sock.h sk_mem_reclaim '>= \(int\)PAGE_SIZE' '>= (1 << 20)'
    # Still hand everything back when the socket is destroyed.
    replace include/net/sock.h sk_mem_reclaim_final 'sk_mem_reclaim\(sk\);' \
        $'if (sk_has_account(sk) && sk->sk_forward_alloc >= (int)PAGE_SIZE)\n\t\t__sk_mem_reclaim(sk, sk->sk_forward_alloc);'
}

change_wake_writer_on_any_space() {
    replace net/core/stream.c sk_stream_write_space '__sk_stream_is_writeable' '__sk_stream_memory_free'
}

change_trim_head_keeps_frag_offset() {
    replace net/ipv4/tcp_output.c __pskb_trim_head '\t+skb_frag_off_add\([^\n]*\n' ''
}
