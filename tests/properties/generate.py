"""Random scenarios from the key table, so that a new key is tried without being named here."""
import copy
import json
import math
import random
import re
import subprocess

# Keys that shape the report or the run's length, and not the traffic; or that are drawn apart.
LEFT_OUT = re.compile(
    r"\$schema|name|description|seed|repeat|duration|timeout|variants|sweep|expect.*|figures|"
    r"cases_per_boot|optional|decide|guest.*|"
    r"trace_folder|module_params|topology.*|hosts|flows|flows\.N\.(name|from|to|type)")

# Within the table's own bounds, and small enough for a run to take a few seconds.
RANGES = {"rate": (3e4, 3e7), "time": (2e-4, 1.0), "size": (1, 3e5), "number": (1, 60),
          "percentage": (0.1, 40)}
OWN_RANGES = {"warmup": (0.01, 1), "sample_interval": (1e-3, 0.5), "rtt": (2e-4, 1.5),
              "at": (0.05, 2.5), "start": (0.01, 1.5), "stop": (0.2, 2.5), "stagger": (1e-3, 0.2),
              "schedule_period": (0.2, 3), "interval": (5e-3, 0.3), "jitter": (1e-4, 0.05),
              "slot": (5e-4, 0.05), "mtu": (576, 9000), "mss": (88, 1400), "count": (2, 20),
              "write_size": (200, 3e5), "read_size": (200, 3e5), "sndbuf": (4e3, 2e5),
              "rcvbuf": (4e3, 2e5), "burst": (2e3, 2e5), "wakeup_delay": (1e-3, 0.2),
              "by": (1e-3, 0.3), "monitor": (0.02, 0.5), "window_clamp": (4e3, 2e5),
              "user_timeout": (0.2, 5), "write_gap": (1e-3, 0.1)}
SYSCTLS = {"tcp_sack": [0], "tcp_dsack": [0], "tcp_timestamps": [0], "tcp_window_scaling": [0],
           "tcp_moderate_rcvbuf": [0], "tcp_slow_start_after_idle": [0], "tcp_recovery": [0],
           "tcp_early_retrans": [0], "tcp_frto": [0], "tcp_retries2": [1, 3],
           "tcp_syn_retries": [1], "tcp_autocorking": [0], "tcp_mtu_probing": [2]}
NEEDS = {"short": ["bytes", "interval"], "udp": ["rate"]}
WEIGHTS = {"bulk": 8, "rr": 4, "short": 4, "iperf3": 1}


class Generator:
    def __init__(self, tcpbench):
        self.tcpbench = tcpbench
        table = subprocess.check_output([tcpbench, "list", "keys", "--table"], text=True)
        rows = [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in table.splitlines()]
        self.takes = {row[0]: row[1] for row in rows[2:]}
        self.required = {row[0] for row in rows[2:] if row[2] == "required"}
        self.keys = [key for key, takes in self.takes.items()
                     if not LEFT_OUT.fullmatch(key) and not self.is_inner(key) and
                     (takes != "object" or self.members(key) or key.endswith("sysctl")) and
                     key not in ("path", "flows.N.sender", "hosts.NAME.route", "hosts.NAME.offloads")]
        self.random = random.Random()

    def members(self, key):
        return [other for other in self.takes if re.fullmatch(re.escape(key) + r"(\.N)?\.\w+", other)]

    @staticmethod
    def is_inner(key):
        return re.match(r"path\.(schedule|burst_loss|policer|late)\.", key)

    def spread(self, low, high):
        return math.exp(self.random.uniform(math.log(low), math.log(high)))

    def some_members(self, key):
        members = self.members(key)
        optional = [member for member in members if member not in self.required]
        chosen = [member for member in members if member in self.required]
        chosen += self.random.sample(optional, min(self.random.randint(1, 2), len(optional)))
        return {member.rsplit(".", 1)[1]: self.value(member) for member in chosen}

    def value(self, key):
        takes, name = self.takes[key], key.rsplit(".", 1)[-1]
        kind = re.match(r"\w+", takes)[0]
        if name == "sysctl":
            sysctl = self.random.choice(sorted(SYSCTLS))
            return {"net.ipv4." + sysctl: self.random.choice(SYSCTLS[sysctl])}
        if name == "schedule":
            steps = [self.some_members(key) for _ in range(self.random.randint(1, 3))]
            return sorted(steps, key=lambda step: float(step["at"][:-1]))
        if name == "trace":
            return sorted(self.random.randint(1, 400) for _ in range(self.random.randint(5, 300)))
        if name in ("drop", "packets") and self.random.random() < 0.3:
            first = self.random.randint(1, 100)
            return f"{first}-{first + self.random.randint(0, 60)}/{self.random.randint(2, 9)}"
        if name == "keepalive":
            return "1s"
        if name == "queue":
            return self.random.choice(["2p", "10p", "500p", "0.3bdp", "4bdp", "20KiB"])
        if kind == "object":
            return self.some_members(key)
        if kind == "true":
            return self.random.random() < 0.75
        if kind not in RANGES:
            return self.random.choice([word for word in takes.split(", ") if word != "..."])
        if "or a list" in takes and self.random.random() < 0.3:
            return sorted({round(self.spread(*RANGES[kind])) for _ in range(3)})
        number = self.spread(*OWN_RANGES.get(name, RANGES[kind]))
        return {"rate": f"{number:.0f}bit", "time": f"{number:.6f}s",
                "percentage": f"{number:.2f}%"}.get(kind, round(number))

    def accepts(self, scenario):
        return subprocess.run([self.tcpbench, "check", "-", "--cases"], input=json.dumps(scenario),
                              text=True, capture_output=True, check=False).returncode == 0

    def link(self):
        return {"rate": self.value("path.rate"), "rtt": self.value("path.rtt")}

    def flow(self, hosts):
        kinds = self.takes["flows.N.type"].split(", ")
        kind = self.random.choices(kinds, [WEIGHTS.get(kind, 3) for kind in kinds])[0]
        ends = hosts[:2] if self.random.random() < 0.7 else self.random.sample(hosts, 2)
        return {"type": kind, "from": ends[0], "to": ends[1],
                **{name: self.value("flows.N." + name) for name in NEEDS.get(kind, [])}}

    def skeleton(self, seed):
        scenario = {"name": "generated", "seed": seed, "timeout": "20s",
                    "warmup": self.random.choice(["0s", "0.3s", "1s"]),
                    "duration": f"{self.spread(0.3, 2.5):.3f}s"}
        hosts = ["left", "right"]
        if self.random.random() < 0.75:
            scenario["path"] = self.link()
        else:
            hosts.append("third")
            scenario["topology"] = {"routers": ["r"], "links": [
                {"from": "r" if host == "right" else host, "to": host if host == "right" else "r",
                 **self.link()} for host in hosts]}
        scenario["flows"] = [self.flow(hosts) for _ in range(self.random.choice([1, 1, 1, 2, 3]))]
        return scenario, hosts

    def assign(self, scenario, hosts, key):
        """Sets the key on a link, a flow or a host that is picked at random."""
        parts = key.split(".")
        if key == "path.reverse":
            key = self.random.choice([other for other in self.keys if other.startswith("path.") and other != key])
            parts += key.split(".")[1:]
        elif key == "flows.N.receiver" or (parts[2:3] == ["sender"] and self.random.random() < 0.5):
            key = self.random.choice(self.members("flows.N.sender"))
            parts = key.replace("sender", "receiver").split(".")
        place = scenario
        for part in parts[:-1]:
            if part == "path" and "topology" in scenario:
                place = self.random.choice(scenario["topology"]["links"])
            elif part == "N":
                place = self.random.choice(place)
            else:
                place = place.setdefault(self.random.choice(hosts) if part == "NAME" else part, {})
        place[parts[-1]] = self.value(key)

    def scenario(self, seed):
        """Keys are added one at a time, and one that `check` refuses is dropped."""
        self.random.seed(seed)
        scenario, hosts = self.skeleton(seed)
        while not self.accepts(scenario):
            scenario, hosts = self.skeleton(seed)
        keys = self.keys + ["path.reverse", "flows.N.receiver", "path.schedule", "flows.N.bytes",
                            "flows.N.stop", "sysctl"] * 3
        for key in self.random.choices(keys, k=self.random.randint(2, 14)):
            changed = copy.deepcopy(scenario)
            self.assign(changed, hosts, key)
            if any("transactions" in flow or ("bytes" in flow and flow["type"] == "bulk")
                   for flow in changed["flows"]):
                changed.pop("warmup", None)  # which a sized flow does not have
            if self.accepts(changed):
                scenario = changed
        return scenario
