#!/usr/bin/env python3
"""Writes the packets of simulate-tcp again, as other equipment would have captured them.

Usage: rewrap_pcap.py IN OUT HOW   HOW is a key of LINKS.
"""

import struct
import sys

ETHERNET = bytes(12) + b"\x08\0"


def outer_ipv4(protocol, ip, header):
    length = 20 + len(header) + struct.unpack("!H", ip[2:4])[0]
    return struct.pack("!BBHIBBH8x", 0x45, 0, length, 0, 64, protocol, 0) + header + ip


def ipv6(ip, extension=b""):
    length = struct.unpack("!H", ip[2:4])[0] - 20 + len(extension)
    prefix = b"\x20\x01\x0d\xb8" + bytes(8)
    return (struct.pack("!IHBB", 6 << 28, length, 60 if extension else 6, 64)
            + prefix + ip[12:16] + prefix + ip[16:20] + extension + ip[20:])


def pppoe(ip):
    return struct.pack("!12xHHHHH", 0x8864, 0x1100, 1, 2 + struct.unpack("!H", ip[2:4])[0], 0x21) + ip


LINKS = {
    "vlan": (1, lambda ip: bytes(12) + b"\x81\0\0\5\x08\0" + ip),
    "qinq": (1, lambda ip: bytes(12) + b"\x88\xa8\0\7\x81\0\0\5\x08\0" + ip),
    "pppoe": (1, pppoe),
    "mpls": (1, lambda ip: bytes(12) + b"\x88\x47\0\1\0\x40\0\2\1\x40" + ip),
    "gre": (1, lambda ip: ETHERNET + outer_ipv4(47, ip, b"\x20\0\x08\0\0\0\0\1")),
    "ipip": (1, lambda ip: ETHERNET + outer_ipv4(4, ip, b"")),
    "vxlan": (1, lambda ip: ETHERNET + outer_ipv4(17, ip, struct.pack(
        "!HHHHII", 1, 4789, 30 + struct.unpack("!H", ip[2:4])[0], 0, 8 << 24, 256) + ETHERNET)),
    "cooked": (113, lambda ip: struct.pack("!HHH8xH", 0, 1, 6, 0x800) + ip),
    "cooked2": (276, lambda ip: struct.pack("!H2xIHBB8x", 0x800, 2, 1, 0, 6) + ip),
    "raw": (101, lambda ip: ip),
    "null": (0, lambda ip: b"\2\0\0\0" + ip),
    "loop": (108, lambda ip: b"\0\0\0\2" + ip),
    "ppp": (9, lambda ip: b"\xff\3\0\x21" + ip),
    "wifi": (127, lambda ip: b"\0\0\x08\0\0\0\0\0\x88\1" + bytes(24)
             + b"\xaa\xaa\3\0\0\0\x08\0" + ip),
    "ipv6": (1, lambda ip: bytes(12) + b"\x86\xdd" + ipv6(ip)),
    "ipv6-options": (101, lambda ip: ipv6(ip, b"\6\0\1\4\0\0\0\0")),
    "no-length": (1, lambda ip: ETHERNET + ip[:2] + b"\0\0" + ip[4:]),
}


def main(source, target, how):
    with open(source, "rb") as file:
        content = file.read()
    packets, at = [], 24
    while at < len(content):
        seconds, micros, captured, wire = struct.unpack_from("<IIII", content, at)
        packets.append((seconds * 10**6 + micros, content[at + 30:at + 16 + captured],
                        wire - captured))
        at += 16 + captured
    link_type, wrap = LINKS[how]
    with open(target, "wb") as out:
        out.write(struct.pack(">IHHQII", 0xA1B23C4D, 2, 4, 0, 256, link_type))
        for time, ip, cut in packets:
            frame = wrap(ip)
            out.write(struct.pack(">IIII", time // 10**6, time % 10**6 * 1000, len(frame),
                                  len(frame) + cut) + frame)


if __name__ == "__main__":
    main(*sys.argv[1:])
