# shellcheck shell=bash
# Edits that change nothing that TCP does.

# move_to_end FILE FUNCTION: leaves a declaration in its place.
move_to_end() {
    FUNCTION=$2 perl -0777 -i -pe \
        's/^([a-z_][^\n;]*\b$ENV{FUNCTION}\([^;{]*\))\n(\{\n.*?^\}\n)/$1;\n/ms or die; $_ .= "\n$1\n$2"' "$1"
}

harmless_comment_in_tcp_ack() { insert net/ipv4/tcp_input.c tcp_ack '/* Nothing to see. */'; }
harmless_long_comment_on_top() { sed -i '2i/*\n * One.\n * Two.\n */' net/ipv4/tcp_output.c; }
harmless_comment_beside_code() { replace net/ipv4/tcp.c tcp_sendmsg 'lock_sock\(sk\);' 'lock_sock(sk); /* for all of it */'; }
harmless_comment_in_unbuilt_file() { sed -i '2i/* Not built here. */' net/sctp/socket.c; }
harmless_blank_lines() { sed -i 's/^}$/}\n/' net/ipv4/tcp_timer.c; }
harmless_rename_hot_function() { rename tcp_clean_rtx_queue tcp_free_acked net/ipv4/tcp_input.c; }
harmless_rename_emitted_function() { rename tcp_write_xmit tcp_send_queued net/ipv4/tcp_output.c; }
harmless_rename_in_bbr() { rename bbr_update_bw bbr_track_bandwidth net/ipv4/tcp_bbr.c; }
harmless_rename_variable() { rename prior_snd_una una_before net/ipv4/tcp_input.c; }
harmless_rename_macro() { rename FLAG_DATA_ACKED FLAG_NEW_DATA_ACKED net/ipv4/tcp_input.c; }
harmless_rename_in_ipv6() { rename tcp_v6_fill_cb tcp_v6_set_cb net/ipv6/tcp_ipv6.c; }
harmless_move_tcp_ack() { move_to_end net/ipv4/tcp_input.c tcp_ack; }
harmless_move_tcp_write_xmit() { move_to_end net/ipv4/tcp_output.c tcp_write_xmit; }
harmless_move_tcp_poll() { move_to_end net/ipv4/tcp.c tcp_poll; }
harmless_move_hystart() { move_to_end net/ipv4/tcp_cubic.c hystart_update; }
harmless_slower_open() { insert fs/namei.c do_filp_open "$(nops 1000)"; }
harmless_slower_fork() { insert kernel/fork.c kernel_clone "$(nops 5000)"; }
harmless_slower_serial_port() { insert drivers/tty/serial/serial_core.c uart_write "$(nops 300)"; }
harmless_larger_kernel() { echo 'char __used padding_in_data[300000] = {1};' >>lib/sort.c; }
harmless_slower_boot() { insert init/main.c kernel_init '{ volatile int turns = 3000000; while (turns--) {} }'; }
