"""What must hold of any report. Each function yields a sentence for each breach that it finds."""
import re

UNITS = {"bit/s": 1, "kbit/s": 1e3, "Mbit/s": 1e6, "Gbit/s": 1e9, "ns": 1e-9, "us": 1e-6,
         "ms": 1e-3, "s": 1, "byte": 1, "bytes": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30,
         "%": 0.01}
NUMBER = re.compile(r"(?<![\w.])(\d[\d,]*(?:\.(\d+))?)[ -]?(%|(?:" + "|".join(UNITS) + r")\b)?")
# Settings that advice names, and constants of TCP and of the models.
NOT_MEASURED = re.compile(r"past 64 KiB|_scaling to 1|_after_idle to 0|sqrt\(1\.5|1\.054|\^0\.75")
HOST_DROPS = re.compile(r"Tcp(InErrs|Ext\w*(Drops?|Pruned))")


def numbers_in(value, name=""):
    if isinstance(value, dict):
        return [number for key, inner in value.items() for number in numbers_in(inner, key)]
    if isinstance(value, (int, float)):
        return [value / 1e9 if "_ns" in name else value]
    return []


def unbacked(sentence, figures):
    """The numbers of a sentence that are no figure, rounded as they are printed."""
    for found in NUMBER.finditer(NOT_MEASURED.sub("", sentence)):
        unit = UNITS.get(found[3], 1)
        said = float(found[1].replace(",", "")) * unit
        slack = 0.5001 * 10 ** -len(found[2] or "") * unit + (0.5 if unit in (2**10, 2**20) else 0)
        if not any(abs(figure - said) <= slack for figure in numbers_in(figures)):
            yield f"{found[0].strip()} is not in the JSON: {sentence}"


def parts_of(run):
    return [run] + run["flows"]


def sentences_quote_the_json(scenario, case, run):
    for sentence in run["notes"] + run["problems"] + list(run["absent"].values()):
        yield from unbacked(sentence, run["evidence"])
    for model in case["models"]:
        yield from unbacked(model["formula"], model.get("evidence"))
    tcp_flows = [flow for flow in run["flows"] if flow["diagnosis"]]
    # The diagnosis of several streams counts each one's ceiling only while it runs.
    part_time = len(tcp_flows) > 1 and any(
        flow.keys() & {"start", "stop", "stagger"} or ("bytes" in flow and flow["type"] == "bulk")
        for flow in scenario["flows"])
    for part in filter(lambda part: part["diagnosis"], parts_of(run)):
        diagnosis = part["diagnosis"]
        for sentence in diagnosis["explanation"], diagnosis["advice"]:
            yield from unbacked(re.sub(r"flow\d[\d.]*", "", sentence),
                                {key: diagnosis[key] for key in ("evidence", "shares")})
        metrics = (tcp_flows[0] if len(tcp_flows) == 1 else part)["metrics"]
        for name in "goodput_bps", "ceiling_bps":
            quoted = diagnosis["evidence"].get(name, metrics.get(name))
            if name == "ceiling_bps" and part is run and part_time and (quoted or 0) < (metrics.get(name) or 0):
                continue
            if name in metrics and quoted != metrics[name]:
                yield f"a sentence has another {name} than {metrics[name]}: {diagnosis['explanation']}"


def goodput_is_within_the_ceiling(_scenario, _case, run):
    for metrics in (part["metrics"] for part in parts_of(run)):
        goodput, ceiling = metrics.get("goodput_bps"), metrics.get("ceiling_bps")
        if goodput and ceiling and goodput > 1.005 * ceiling and not any(
                "passes the ceiling" in note for note in run["notes"]):
            yield f"goodput of {goodput} passes the ceiling of {ceiling}, with no note"


def figures_are_in_range(_scenario, _case, run):
    for part in parts_of(run):
        metrics, diagnosis = part["metrics"], part["diagnosis"] or {"shares": {}, "evidence": {}}
        shares = {**diagnosis["shares"], "loss_rate": diagnosis["evidence"].get("loss_rate"),
                  **{name: metrics.get(name) for name in ("udp_loss", "fairness")}}
        yield from (f"{name} is {share}" for name, share in shares.items()
                    if share is not None and not 0 <= share <= 1 + 1e-9)
        if diagnosis["shares"] and abs(sum(diagnosis["shares"].values()) - 1) > 1e-6:
            yield f"shares do not add up: {diagnosis['shares']}"
        yield from (f"{name} is {value}" for name, value in metrics.items() if (value or 0) < 0)
        for names in (("rtt_median_s", "rtt_p99_s"), ("spurious_retransmits", "retransmits"),
                      ("probe_rtt_min_s", "probe_rtt_median_s", "probe_rtt_p99_s"),
                      ("transaction_median_s", "transaction_p99_s"),
                      ("completion_median_s", "completion_p99_s")):
            values = [metrics[name] for name in names if metrics.get(name) is not None]
            if any(low > high * (1 + 1e-9) for low, high in zip(values, values[1:])):
                yield f"{names} are out of order: {values}"
    yield from (f"{name} is null with no reason" for name, value in run["metrics"].items()
                if value is None and not run["absent"].get(name))


def links_of(scenario):
    return scenario["topology"]["links"] if "topology" in scenario else [
        {"from": "left", "to": "right", **scenario["path"]}]


def directions_of(link):
    return link, link.get("reverse", {})


def no_loss_without_drops(scenario, _case, run):
    links = links_of(scenario)
    if (any(link[name] for link in run["links"] for name in link if name.endswith("_drops")) or
            any(HOST_DROPS.fullmatch(name) for host in run["hosts"] for name in host["counters"]) or
            any("corrupt" in way for link in links for way in directions_of(link)) or
            len({link.get("mtu", 1500) for link in links}) > 1):
        return
    for part in parts_of(run):
        diagnosis = part["diagnosis"] or {"shares": {}, "evidence": {}}
        if part["metrics"].get("udp_loss"):
            yield f"udp_loss is {part['metrics']['udp_loss']}, and nothing was dropped"
        if "loss" in diagnosis["shares"] or "loss_rate" in diagnosis["evidence"]:
            yield f"nothing was dropped, but: {diagnosis['explanation']} {diagnosis['shares']}"


def drops_show_as_loss(scenario, _case, run):
    """Of a lone UDP flow on one link. Its queue puts the two counts a little apart in time."""
    link, loss = run["links"][run["flows"][0]["from"] == "right"], run["metrics"].get("udp_loss")
    if [flow["type"] for flow in run["flows"]] != ["udp"] or "path" not in scenario or loss is None:
        return
    dropped = link["queue_drops"] + link["loss_drops"] + link["policer_drops"]
    if dropped > 50 and loss < 0.5 * dropped / (dropped + link["packets"]):
        yield f"udp_loss is {loss}, but the link dropped {dropped} and passed {link['packets']}"


def a_full_path_is_the_cause(_scenario, _case, run):
    metrics = run["metrics"]
    if (run["diagnosis"] and run["diagnosis"]["cause"] in ("loss", "round-trips", "slow-start") and
            "transactions" not in metrics and metrics["delivered_bytes"] > 2e5 and
            0.97 < metrics["goodput_bps"] / (metrics["ceiling_bps"] or float("inf")) < 1.01):
        yield f"goodput is at the ceiling, but: {run['diagnosis']['explanation']}"


def utilization_is_of_the_measured_time(scenario, _case, run):
    """Where the rate is steady, and no traffic outlasts a sized flow."""
    if "completion_s" in run["metrics"] or any(key in str(scenario) for key in ("schedule", "trace")):
        return
    for link in run["links"]:
        share = 8 * link["bytes"] / link["rate_bps"] / run["measured_s"]
        if abs(link["utilization"] - share) > 0.01 * share:
            yield f"{link['name']} has a utilization of {link['utilization']}, and carried {share}"


def amount(text):
    return float(re.match(r"[\d.]+", text)[0])


def least_delay_s(link, way):
    """One way. The generator writes times in seconds."""
    rtts = [amount(step["rtt"]) for step in [link] + link.get("schedule", []) if "rtt" in step]
    return 0 if "reorder" in way else max(min(rtts) / 2 - 4 * amount(way.get("jitter", "0")), 0)


def most_rate_bps(link, way):
    if "trace" in way:
        return float("inf")
    steps = [link, way] + link.get("schedule", []) + way.get("schedule", [])
    return max(amount(step["rate"]) for step in steps if "rate" in step)


def crossed(scenario, flow):
    """Each link between a flow's hosts, with its settings for the way there and the way back."""
    for link in links_of(scenario):
        if {link["from"], link["to"]} & {flow["from"], flow["to"]}:
            forward = flow["from"] == link["from"] or flow["to"] == link["to"]
            yield (link, *directions_of(link)[::1 if forward else -1])


def nothing_outruns_the_path(scenario, _case, run):
    for flow in run["flows"]:
        hops, metrics = list(crossed(scenario, flow)), flow["metrics"]
        there_s = sum(least_delay_s(link, there) for link, there, _ in hops)
        rtt_s = there_s + sum(least_delay_s(link, back) for link, _, back in hops)
        rate_bps = min(most_rate_bps(link, there) for link, there, _ in hops)
        spec = scenario["flows"][int(flow["group"][len("flow"):])]
        # netem serializes 1% too fast under a schedule.
        sending_s = 0.99 * 8 * spec.get("bytes", 0) / rate_bps
        least = {"probe_rtt_min_s": rtt_s, "transaction_median_s": rtt_s,
                 "completion_s": rtt_s + there_s + sending_s,
                 "completion_median_s": rtt_s + there_s + sending_s,
                 # TCP counts in whole microseconds.
                 **dict.fromkeys(["rtt_min_s", "rtt_median_s"], rtt_s - 2e-6)}
        yield from (f"{name} of {flow['name']} is {metrics[name]}, and the path needs {time_s}"
                    for name, time_s in least.items()
                    if metrics.get(name) is not None and metrics[name] < time_s)
        if (metrics.get("ceiling_bps") or 0) > rate_bps:
            yield f"the ceiling of {flow['name']} passes the rate of {rate_bps}"
        series = flow["series"]
        for time_s, delivered in zip(series["time_s"], series["delivered_bytes"]):
            sent_bps = amount(spec["rate"]) if spec["type"] == "udp" else rate_bps
            if spec["type"] != "rr" and delivered > sent_bps / 8 * time_s + 9000 * (spec["type"] == "udp"):
                yield f"{flow['name']} delivered {delivered} bytes in {time_s} s, at {sent_bps} bit/s"
                break


def breaches(scenario, report):
    for case in report["cases"]:
        for run in case["runs"]:
            yield from sentences_quote_the_json(scenario, case, run)
            for invariant in (goodput_is_within_the_ceiling, figures_are_in_range,
                              no_loss_without_drops, drops_show_as_loss,
                              a_full_path_is_the_cause, utilization_is_of_the_measured_time,
                              nothing_outruns_the_path):
                yield from invariant(scenario, case, run) if run["valid"] else ()
