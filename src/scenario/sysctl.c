#include "scenario/sysctl.h"

#include "base/units.h"
#include "scenario/internal.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define WORD_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
#define IPV4(name) "net.ipv4." #name
#define TCP(name) "net.ipv4.tcp_" #name

/*
 * Each of these is a field of struct net (ipv4_net_table in net/ipv4/sysctl_net_ipv4.c, and
 * netns_core_table). A kernel in which one is still machine-wide does not show it inside a new
 * namespace, so writing it there fails. That a file is writable in a namespace proves nothing:
 * nf_hooks_lwtunnel is, and acts on the whole machine.
 */
/* clang-format off */
const char *const sysctl_names[] = {
    TCP(abort_on_overflow), TCP(adv_win_scale), TCP(app_win), TCP(autocorking),
    TCP(backlog_ack_defer), TCP(base_mss), TCP(challenge_ack_limit), TCP(comp_sack_delay_ns),
    TCP(comp_sack_nr), TCP(comp_sack_rtt_percent), TCP(comp_sack_slack_ns),
    TCP(congestion_control), TCP(dsack), TCP(early_demux), TCP(early_retrans), TCP(ecn),
    TCP(ecn_fallback), TCP(ecn_option), TCP(ecn_option_beacon), TCP(fack), TCP(fastopen),
    TCP(fastopen_blackhole_timeout_sec), TCP(fin_timeout), TCP(frto), TCP(invalid_ratelimit),
    TCP(keepalive_intvl), TCP(keepalive_probes), TCP(keepalive_time), TCP(limit_output_bytes),
    TCP(max_reordering), TCP(max_syn_backlog), TCP(max_tw_buckets), TCP(migrate_req),
    TCP(min_rtt_wlen), TCP(min_snd_mss), TCP(min_tso_segs), TCP(moderate_rcvbuf),
    TCP(mtu_probe_floor), TCP(mtu_probing), TCP(no_metrics_save), TCP(no_ssthresh_metrics_save),
    TCP(notsent_lowat), TCP(orphan_retries), TCP(pacing_ca_ratio), TCP(pacing_ss_ratio),
    TCP(pingpong_thresh), TCP(plb_cong_thresh), TCP(plb_enabled), TCP(plb_idle_rehash_rounds),
    TCP(plb_rehash_rounds), TCP(plb_suspend_rto_sec), TCP(probe_interval), TCP(probe_threshold),
    TCP(rcvbuf_low_rtt), TCP(recovery), TCP(reflect_tos), TCP(reordering), TCP(retrans_collapse),
    TCP(retries1), TCP(retries2), TCP(rfc1337), TCP(rmem), TCP(rto_max_ms), TCP(rto_min_us),
    TCP(sack), TCP(shrink_window), TCP(slow_start_after_idle), TCP(stdurg),
    TCP(syn_linear_timeouts), TCP(syn_retries), TCP(synack_retries), TCP(syncookies),
    TCP(thin_linear_timeouts), TCP(timestamps), TCP(tso_rtt_log), TCP(tso_win_divisor),
    TCP(tw_reuse), TCP(tw_reuse_delay), TCP(window_scaling), TCP(wmem),
    TCP(workaround_signed_windows), IPV4(ip_default_ttl), IPV4(ip_early_demux),
    IPV4(ip_local_port_range), IPV4(ip_no_pmtu_disc), IPV4(udp_rmem_min), IPV4(udp_wmem_min),
    "net.core.optmem_max", "net.core.somaxconn", "net.core.txrehash", NULL,
};
/* clang-format on */

/*
 * What people reach for and no kernel gives a namespace, with what serves in its place. One that
 * some kernel does belongs above, where the kernel that runs the scenario decides.
 */
static const struct {
    const char *name, *instead;
} machine_wide[] = {
    {"net.core.rmem_max", "raise net.ipv4.tcp_rmem, which a namespace owns"},
    {"net.core.rmem_default", "set net.ipv4.tcp_rmem, which a namespace owns"},
    {"net.core.wmem_max", "raise net.ipv4.tcp_wmem, which a namespace owns"},
    {"net.core.wmem_default", "set net.ipv4.tcp_wmem, which a namespace owns"},
    {"net.core.default_qdisc", "use hosts.NAME.qdisc"},
    {TCP(allowed_congestion_control), "name the algorithm in a flow's cc"},
    {TCP(available_congestion_control), "name the algorithm in a flow's cc"},
    {TCP(mem), "with --kernel, use guest.tcp_mem"},
    {TCP(max_orphans)},
    {TCP(low_latency)},
    {IPV4(udp_mem)},
    {"net.core.netdev_max_backlog"},
    {"net.core.netdev_budget"},
    {"net.core.busy_poll"},
    {"net.core.busy_read"},
    {"net.netfilter.nf_hooks_lwtunnel"},
    {"net.netfilter.nf_conntrack_max"},
};

/* The names share long prefixes, so only the last part says which was meant. */
static const char *nearest_allowed(const char *name)
{
    const char *tails[COUNT_OF(sysctl_names)] = {0};
    for (size_t i = 0; sysctl_names[i]; i++)
        tails[i] = strrchr(sysctl_names[i], '.') + 1;
    const char *dot = strrchr(name, '.');
    const char *tail = suggest_nearest(dot ? dot + 1 : name, tails);
    return tail ? sysctl_names[suggest_find(tail, tails)] : NULL;
}

const char *sysctl_choose(const char *name, struct error *err)
{
    const ptrdiff_t index = suggest_find(name, sysctl_names);
    if (index >= 0)
        return sysctl_names[index];
    for (size_t i = 0; i < COUNT_OF(machine_wide); i++)
        if (suggest_alike(name, machine_wide[i].name))
            return fail_null(err, STATUS_USAGE,
                             "this sysctl is machine-wide, and a scenario may change only its own "
                             "network namespaces; %s",
                             machine_wide[i].instead ?: "set it yourself before the run");
    if (strchr(name, '/') || strstr(name, ".."))
        return fail_null(
            err, STATUS_USAGE,
            "a sysctl is named with single dots, as in net.ipv4.tcp_sack, and is not a path");
    if (strcmp(name, "net") == 0)
        return fail_null(err, STATUS_USAGE,
                         "give each sysctl's whole name, as in \"net.ipv4.tcp_sack\"");
    const char *nearest = nearest_allowed(name);
    if (nearest)
        return fail_null(err, STATUS_USAGE,
                         "not a sysctl that a scenario may set; did you mean \"%s\"?", nearest);
    return fail_null(
        err, STATUS_USAGE,
        "not a sysctl that a scenario may set: only those known to belong to a network "
        "namespace are, and `tcpbench list sysctls` names them");
}

/* A value, or a short list of them, as one line of printable ASCII. */
static char *join_values(const json_t *value, const char *separator, struct error *err)
{
    AUTO_FREE char *text = NULL;
    for (size_t i = 0; i < value_count(value) && (!text || strlen(text) <= 200); i++) {
        const json_t *item = value_at(value, i);
        if (json_is_object(item) || json_is_array(item) || json_is_null(item))
            return fail_null(err, STATUS_USAGE,
                             "cannot be %s; give a number, text or a list of numbers",
                             value_type_name(item));
        AUTO_FREE char *word = value_to_text(item);
        text_make_plain(word);
        text_append(&text, separator, "%s",
                    json_is_boolean(item) ? json_is_true(item) ? "1" : "0" : word);
    }
    size_t good = 0;
    while (text && (isprint((unsigned char)text[good]) || text[good] == '\t'))
        good++;
    if (good > 0 && good <= 200 && !text[good])
        return TAKE(text);
    return fail_null(err, STATUS_USAGE, "must be one line of 1 to 200 plain characters");
}

/* In decimal, because the kernel would read 010 as eight and stop at the M of 16M. */
static bool append_number(char **text, const char *word, struct error *err)
{
    const bool negative = word[0] == '-';
    char *end = NULL;
    double number = strncasecmp(word, "0x", 2) == 0 ? (double)strtoull(word, &end, 16) : 0;
    if ((!end || *end) && !units_parse(QUANTITY_SIZE, word + negative, &number, err))
        return false;
    if (number != rint(number) || number > UINT32_MAX)
        return fail(err, STATUS_USAGE, "\"%s\" is not a whole number of 32 bits", word);
    text_append(text, " ", "%s%.0f", negative ? "-" : "", number);
    return true;
}

static size_t numbers_taken(const char *name)
{
    if (strcmp(name, TCP(rmem)) == 0 || strcmp(name, TCP(wmem)) == 0)
        return 3;
    return strcmp(name, IPV4(ip_local_port_range)) == 0 ? 2 : 1;
}

char *sysctl_text(const char *name, const json_t *value, struct error *err)
{
    if (strcmp(name, SYSCTL_CONGESTION_CONTROL) == 0) {
        json_auto_t *cc = value_clean(key_find(&section_flow, "cc"), value, err);
        return cc ? value_to_text(cc) : NULL;
    }
    AUTO_FREE char *words = join_values(value, " ", err);
    if (!words)
        return NULL;
    if (strchr(words, ','))
        return fail_null(err, STATUS_USAGE,
                         "a comma is ambiguous; put spaces between numbers, or list them");
    AUTO_FREE char *text = NULL;
    size_t count = 0;
    char *rest = NULL;
    for (char *word = strtok_r(words, " \t", &rest); word; word = strtok_r(NULL, " \t", &rest)) {
        if (!append_number(&text, word, err))
            return NULL;
        count++;
    }
    if (count == numbers_taken(name))
        return TAKE(text);
    return fail_null(err, STATUS_USAGE, "takes %zu number%s, not %zu", numbers_taken(name),
                     numbers_taken(name) == 1 ? "" : "s", count);
}

bool parameter_check_name(const char *name, struct error *err)
{
    const size_t module = strspn(name, WORD_BYTES);
    const size_t parameter = name[module] == '.' ? strspn(name + module + 1, WORD_BYTES) : 0;
    if (module && parameter && !name[module + 1 + parameter] && module + parameter < 128)
        return true;
    return fail(err, STATUS_USAGE, "name a parameter as module.parameter, like tcp_cubic.hystart");
}

char *parameter_text(const json_t *value, struct error *err)
{
    return join_values(value, ",", err);
}
