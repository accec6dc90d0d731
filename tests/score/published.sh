# shellcheck shell=bash
# Changes that really happened to Linux TCP, each undone or redone in its harmful direction by an
# edit of our own. docs/suite.md names the commits. `blames FUNCTION` says that the edit adds
# instructions there, on the line that is marked HERE.

change_header_prediction_off() {
    replace net/ipv4/tcp_input.c tcp_rcv_established '== tp->pred_flags' '== tp->pred_flags && !tp->mss_cache'
}

change_hystart_round_start() {
    replace net/ipv4/tcp_cubic.c hystart_update 'after\(tp->snd_una, ca->end_seq\)' '0'
    replace net/ipv4/tcp_cubic.c cubictcp_cong_avoid '\t\t(acked = tcp_slow)' \
        $'\t\tif (hystart && after(ack, ca->end_seq))\n\t\t\tbictcp_hystart_reset(sk);\n\t\t\\1'
}

change_window_clamp_stays() {
    replace net/ipv4/tcp_input.c tcp_measure_rcv_mss 'old_ratio != tcp_sk\(sk\)->scaling_ratio' '!old_ratio'
}

change_tso_size_ignores_rtt() {
    replace net/ipv4/tcp_output.c tcp_tso_autosize 'gso_max_size >> r' 'gso_max_size >> 31'
}

change_no_ack_for_one_mss() {
    replace net/ipv4/tcp_input.c tcp_measure_rcv_mss 'TCP_SKB_CB\(skb\)->tcp_flags & TCPHDR_PSH' '0'
}

change_linear_sack_walk() {
    replace net/ipv4/tcp_input.c tcp_sacktag_skip 'return tcp_sacktag_bsearch[^;]*;' \
        'for (skb = skb ?: tcp_rtx_queue_head(sk); skb && !after(TCP_SKB_CB(skb)->end_seq, skip_to_seq);) skb = skb_rb_next(skb); /* HERE */
	return skb;'
    replace net/ipv4/tcp_input.c '' 'static (struct sk_buff \*tcp_sacktag_bsearch)' 'static __maybe_unused \1'
    blames tcp_sacktag_skip
}

change_bbr_cwnd_gain() {
    replace net/ipv4/tcp_bbr.c '' '(bbr_cwnd_gain +=) BBR_UNIT \* 2' '\1 BBR_UNIT * 3'
}

change_leak_for_each_connection() {
    insert net/ipv4/tcp_output.c tcp_connect '{ void *lost = kmalloc(4096, GFP_KERNEL); OPTIMIZER_HIDE_VAR(lost); }'
}

change_flipped_byte() {
    insert net/ipv4/tcp_input.c tcp_queue_rcv \
        'if (skb->len > 8 && tcp_sk(sk)->data_segs_in % 500 == 499) { u8 byte = 0; skb_copy_bits(skb, 7, &byte, 1); byte ^= 1; skb_store_bits(skb, 7, &byte, 1); }'
}

change_out_of_order_list() {
    insert net/ipv4/tcp_input.c tcp_data_queue_ofo \
        'skb_rbtree_walk(skb1, &tp->out_of_order_queue) if (after(TCP_SKB_CB(skb1)->seq, TCP_SKB_CB(skb)->seq)) break; /* HERE */'
    blames tcp_data_queue_ofo
}

change_ports_searched_from_the_first() {
    replace net/ipv4/inet_hashtables.c __inet_hash_connect 'offset %= remaining;' 'offset = 0;'
}

change_sendfile_costs_for_each_page() {
    replace net/core/skbuff.c skb_splice_from_iter '(\n\t+)ret = -EIO;' \
        '\1for (int turn = 0; turn < 8; turn++) { get_page(page); put_page(page); } /* HERE */\1ret = -EIO;'
    blames skb_splice_from_iter
}

change_autotuning_by_own_mtu() {
    replace net/ipv4/tcp_input.c tcp_init_buffer_space 'min3\(tp->rcv_ssthresh, tp->rcv_wnd,\s*' 'max_t(u32, 1, '
}

change_bbr_ignores_aggregation() {
    replace net/ipv4/tcp_bbr.c '' '(bbr_extra_acked_gain =) BBR_UNIT' '\1 0'
}

change_pingpong_after_three() {
    replace net/ipv4/tcp_ipv4.c '' '(sysctl_tcp_pingpong_thresh =) 1' '\1 3'
}

change_rcvbuf_overshoots() {
    replace net/ipv4/tcp_input.c tcp_rcv_space_adjust 'grow << 1' 'grow << 2'
}

change_fragment_limit_too_tight() {
    replace net/ipv4/tcp_output.c tcp_fragment 'if \(unlikely\(\(sk->sk_wmem_queued >> 1\) > limit[^{]*\{' \
        'if (sk->sk_wmem_queued > min_t(long, limit, sk->sk_sndbuf)) {'
}

change_window_never_closes() {
    replace net/ipv4/tcp_output.c __tcp_select_window '(free_space < mss\)\s*return) 0;' '\1 mss;'
}

change_stricter_rcvbuf_check() {
    replace net/ipv4/tcp_input.c tcp_try_rmem_schedule '(sk_rmem_alloc\)) >' '\1 + size >'
    for _ in 1 2 3; do
        replace net/ipv4/tcp_input.c tcp_prune_queue '(sk_rmem_alloc\)) <=' '\1 + in_skb->truesize <='
    done
}

change_forward_alloc_is_hoarded() {
    replace net/core/sock.c __sk_mem_reclaim '\{?\s*(amount >>= PAGE_SHIFT;)' $'\n\tif (amount < 1 << 21 && sk_is_tcp(sk) && !sock_flag(sk, SOCK_DEAD))\n\t\treturn;\n\t\\1'
}

change_pollout_for_each_ack() {
    replace net/ipv4/tcp_ipv4.c tcp_stream_memory_free 'notsent_bytes << wake' 'notsent_bytes'
}

change_notsent_lowat_stalls() {
    replace net/ipv4/tcp_output.c tcp_event_new_data_sent '\ttcp_check_space\(sk\);\n' ''
}
