"""What measure-display and soak share: starting `vizir serve`, a client of it, and scenes of any size. VIZIR names the binary."""

import contextlib
import json
import math
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
VIZIR = os.environ.get("VIZIR", str(ROOT / "target/release/vizir"))

Point = tuple[float, float, float]
Json = dict[str, Any]


class Display:
    """A connection to `vizir serve` that needs no wheel to be built."""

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


def instances(path: Path, vertices: list[Point], indices: list[int], places: list[Point]) -> Path:
    """A Collada file of one mesh's instances, named N0, N1 and so on."""
    node = '<node name="N{}"><translate>{} {} {}</translate><instance_geometry url="#g"/></node>'
    nodes = "".join(node.format(index, *place) for index, place in enumerate(places))
    numbers = " ".join(f"{number:.6f}" for vertex in vertices for number in vertex)
    path.write_text(f"""<COLLADA version="1.4.1"><library_geometries><geometry id="g"><mesh><source id="p">
<float_array id="a" count="{3 * len(vertices)}">{numbers}</float_array><technique_common>
<accessor source="#a" count="{len(vertices)}" stride="3"><param name="X"/><param name="Y"/><param name="Z"/></accessor>
</technique_common></source><vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
<triangles count="{len(indices) // 3}"><input semantic="VERTEX" source="#v" offset="0"/>
<p>{" ".join(map(str, indices))}</p></triangles></mesh></geometry>
</library_geometries><library_visual_scenes><visual_scene id="s">{nodes}</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#s"/></scene></COLLADA>""")
    return path


def triangles(path: Path, count: int) -> Path:
    """Triangles that the default view frames."""
    places: list[Point] = [(index % 40, index // 40, 0) for index in range(count)]
    return instances(path, [(-0.5, -0.5, 0), (0.5, -0.5, 0), (0, 0.5, 0)], [0, 1, 2], places)


def rings(path: Path, count: int) -> Path:
    """Stacks of four rings, which have LODs and touch each other."""
    sides = 24

    def vertex(index: int) -> Point:
        around, across = (math.tau * step / sides for step in divmod(index, sides))
        radius = 0.35 + 0.15 * math.cos(across)
        return (radius * math.cos(around), 0.15 * math.sin(across), radius * math.sin(around))

    corners = [(0, 0), (0, 1), (1, 1), (0, 0), (1, 1), (1, 0)]
    indices = [(i + a) % sides * sides + (j + b) % sides for i in range(sides) for j in range(sides) for a, b in corners]
    places: list[Point] = [(1.2 * (index // 4 % 160), 0.3 * (index % 4), 1.2 * (index // 640)) for index in range(count)]
    return instances(path, [vertex(index) for index in range(sides * sides)], indices, places)


@contextlib.contextmanager
def started(*words: object) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen([str(word) for word in words], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as it:
        try:
            yield it
        finally:
            it.terminate()


@contextlib.contextmanager
def served(scene: Path, *options: object, is_quiet: bool = False) -> Iterator[tuple[int, int]]:
    """Gives the port and the process's number. Unless it `is_quiet`, what it prints from then on is shown."""
    with started(VIZIR, "serve", scene, "--listen", 0, "--msaa", 1, *options) as process:
        lines = iter(process.stderr or [])
        for line in lines:
            if line.startswith("JSON lines"):
                port = int(line.rsplit(":", 1)[1])
                break
            sys.stderr.write(line)
        else:
            sys.exit("the display did not start")
        shown = (line for line in lines if not is_quiet)
        threading.Thread(target=lambda: sys.stderr.writelines(shown), daemon=True).start()
        yield port, process.pid
