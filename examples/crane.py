#!/usr/bin/env python3
"""Works the demo's crane: lifts the coil, carries it down the hall, and sets it down.

vizir demo --export hall
vizir serve hall/crane-hall.scene.xml &
python3 crane.py
"""

import argparse
import json
import math
import os
import socket
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

Json = dict[str, Any]

# The model's steps a second. The display smooths them to its own rate.
RATE = 20


class Display:
    """A connection to `vizir serve`."""

    def __init__(self, host: str, port: int) -> None:
        self.file = socket.create_connection((host, port)).makefile("rw", encoding="utf-8")
        self.events: list[Json] = []
        self.run("hello", token=os.environ.get("VIZIR_TOKEN"))

    def run(self, cmd: str, **fields: Any) -> Json:
        """Sends a command, and gives its reply. Events that come meanwhile are kept."""
        print(json.dumps({"cmd": cmd, **fields}), file=self.file, flush=True)
        for line in self.file:
            reply: Json = json.loads(line)
            if "event" in reply:
                self.events.append(reply)
            elif reply["ok"]:
                return reply
            else:
                raise RuntimeError(reply["error"])
        raise ConnectionError("the display has closed")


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=7400)
    parser.add_argument("--lockstep", action="store_true", help="for a display that was started so")
    args = parser.parse_args()

    display = Display(args.host, args.port)
    rail = display.run("list", node="Bridge")["position"][1]
    display.run("camera", node="Bridge", position=[5, -2.5, 8], target=[-1, -4, 0], yfov=55)
    display.run("highlight", node="Load")

    crane = Crane(-3, 0.5, 5)
    moves = [("Hoist", Crane(-3, 0.5, 2), 3), ("Travel", Crane(-11, -2, 2), 6), ("Lower", Crane(-11, -2, 5), 3)]
    due = time.monotonic()
    for caption, goal, seconds in moves:
        display.run("text", text=caption)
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
            display.run("set", nodes=nodes, smooth=True)
            due += 1 / RATE
            if args.lockstep:
                display.run("step", seconds=1 / RATE)
            else:
                time.sleep(max(0, due - time.monotonic()))
        for event in display.events:
            if event["event"] == "click" and event["hit"]:
                print("clicked", event["hit"]["node"])
        display.events.clear()

    display.run("highlight", node="Load", on=False)
    x, y, z = display.run("get", node="Load")["position"]
    print(f"the load is at {x:.1f} {y:.1f} {z:.1f}")


if __name__ == "__main__":
    main()
