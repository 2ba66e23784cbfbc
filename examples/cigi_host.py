#!/usr/bin/env python3
"""A CIGI 3.3 host that moves the demo's crane, and asks how high the eye is above the floor.

vizir demo --export hall
vizir serve hall/crane-hall.scene.xml --cigi 8004 --entities crane.entities.xml &
python3 cigi_host.py [PORT]
"""

import socket
import struct
import sys
from collections.abc import Iterator

FRAMES = 240

# North, east and down from the entity, which stands at the scene's origin.
EYE = (-9.0, 4.0, -3.0)


def message(frame: int) -> bytes:
    share = frame / FRAMES
    ig_control = struct.pack("<BBBbBxHIII4x", 1, 24, 3, 0, 0x31, 0x8000, frame, 0, 0)
    # Entity 1 is active, opaque and of type 1.
    entity = struct.pack("<BBHBBBxHH3f3d", 2, 48, 1, 1, 0, 255, 1, 0, 0, 0, 0, 0, 0, 0)
    view = struct.pack("<BBHBBH6f", 16, 32, 0, 0, 0x3F, 1, *EYE, 0, 8, -15)
    # Part 1 goes forward along X, and part 2 left along Y.
    parts = struct.pack("<BBHBBBx2f", 7, 16, 1, 1, 2, 0xC0 | 1 | 2 << 3, 6 * share, -3 * share)
    height = struct.pack("<BBHBBH3d", 24, 32, frame, 4, 0, 1, *EYE)
    return ig_control + entity + view + parts + height


def packets(datagram: bytes) -> Iterator[bytes]:
    while datagram:
        yield datagram[: datagram[1]]
        datagram = datagram[datagram[1] :]


def main(port: int) -> None:
    display = socket.socket(type=socket.SOCK_DGRAM)
    display.connect(("127.0.0.1", port))
    display.settimeout(30)
    for frame in range(1, FRAMES + 1):
        display.send(message(frame))
        # The display sets the pace: it answers in its next frame.
        answers: list[bytes] = []
        while not answers:
            answers = [packet for packet in packets(display.recv(65536)) if packet[0] == 102]
    (height,) = struct.unpack("<8xd", answers[0])
    print(f"the eye is {height:.1f} m above the floor")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 8004)
