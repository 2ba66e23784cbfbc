#!/usr/bin/env python3
"""Works the demo's crane: lifts the coil, carries it down the hall, and sets it down.

It needs the Python package; see docs/python.md.

vizir demo --export hall
vizir serve hall/crane-hall.scene.xml &
python3 crane.py
"""

import argparse
import math
import time
from collections.abc import Iterator
from typing import NamedTuple

import vizir

# The model's steps a second. The display smooths them to its own rate.
RATE = 20


class Crane(NamedTuple):
    """In metres: the bridge along the hall, the trolley across it, and the hook below the trolley."""

    bridge: float
    trolley: float
    drop: float


def travel(start: Crane, end: Crane, seconds: float) -> Iterator[Crane]:
    """The steps of a move that starts and stops gently."""
    steps = round(seconds * RATE)
    for step in range(1, steps + 1):
        share = (1 - math.cos(math.pi * step / steps)) / 2
        yield Crane(*(a + (b - a) * share for a, b in zip(start, end)))


def carry(display: vizir.Display, is_lockstep: bool) -> None:
    rail = display.list("Bridge")["position"][1]
    display.camera(node="Bridge", position=[5, -2.5, 8], target=[-1, -4, 0], yfov=55)
    display.highlight("Load")

    crane = Crane(-3, 0.5, 5)
    moves = [("Hoist", Crane(-3, 0.5, 2), 3), ("Travel", Crane(-11, -2, 2), 6), ("Lower", Crane(-11, -2, 5), 3)]
    due = time.monotonic()
    for caption, goal, seconds in moves:
        display.text(caption)
        start = crane
        for crane in travel(start, goal, seconds):
            nodes = [
                {"node": "Bridge", "position": [0, rail, crane.bridge]},
                {"node": "Trolley", "position": [crane.trolley, 0, 0]},
                {"node": "Hook", "position": [0, -crane.drop, 0]},
                {"node": "Ropes", "scale": [1, crane.drop, 1]},
                # The festoon is modelled 8 m long, from its fixed end at -9.4.
                {"node": "Festoon", "scale": [(crane.trolley + 9.4) / 8, 1, 1]},
            ]
            display.set_many(nodes, smooth=True)
            due += 1 / RATE
            if is_lockstep:
                display.step(1 / RATE)
            else:
                time.sleep(max(0, due - time.monotonic()))
        for event in display.events():
            if event["event"] == "click" and event["hit"]:
                print("clicked", event["hit"]["node"])

    display.highlight("Load", on=False)
    x, y, z = display.get("Load")["position"]
    print(f"the load is at {x:.1f} {y:.1f} {z:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=7400)
    parser.add_argument("--lockstep", action="store_true", help="for a display that was started so")
    args = parser.parse_args()
    with vizir.connect(f"{args.host}:{args.port}", wait=60) as display:
        carry(display, args.lockstep)


if __name__ == "__main__":
    main()
