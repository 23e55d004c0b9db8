#!/usr/bin/python3
"""A bad network on loopback: passes the datagrams of a call on to the receiver's three ports.

Its first line has the ports that it listens on. It loses or alters only picture and sound.
"""

import argparse
import select
import socket

LOOPBACK = "127.0.0.1"
LOSE_EVERY = 50
ALTER = 90


def mistreat(datagram: bytes, number: int, mode: str) -> bytes | None:
    if mode == "lossy" and number % LOSE_EVERY == LOSE_EVERY // 2:
        return None
    if mode == "altered" and number == ALTER:
        return datagram[:-2] + bytes([datagram[-2] ^ 0x10]) + datagram[-1:]
    return datagram


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mode", choices=["clean", "lossy", "altered"])
    parser.add_argument("ports", type=int, nargs=3, help="for picture, sound and records")
    options = parser.parse_args()

    inlets = [socket.socket(type=socket.SOCK_DGRAM) for _ in options.ports]
    for inlet in inlets:
        inlet.bind((LOOPBACK, 0))
    print(*(inlet.getsockname()[1] for inlet in inlets), flush=True)

    modes = ["lossy" if options.mode == "lossy" else "clean", options.mode, "clean"]
    counts = [0] * len(inlets)
    while True:
        for inlet in select.select(inlets, [], [])[0]:
            which = inlets.index(inlet)
            counts[which] += 1
            if datagram := mistreat(inlet.recv(1 << 16), counts[which], modes[which]):
                inlet.sendto(datagram, (LOOPBACK, options.ports[which]))


if __name__ == "__main__":
    main()
