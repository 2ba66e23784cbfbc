"""Times `place` for 10,000 nodes, in this process and over a connection, and the depth and node ids of a scene.

Run it where a release build of the package is installed: bench.py [SCENE]
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import vizir

COUNT = 10_000
NAMES = [f"Part{number}" for number in range(COUNT)]


def report(label: str, call: Callable[[], object], between: Callable[[], object], repeats: int) -> None:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(1000 * (time.perf_counter() - start))
        between()
    first, *rest = times
    print(f"{label}: median {statistics.median(rest):.2f} ms, slowest {max(rest):.2f} ms, first {first:.2f} ms")


def time_poses(label: str, display: vizir.Display) -> None:
    random = np.random.default_rng(1)
    positions, rotations = random.normal(size=(COUNT, 3)), random.normal(size=(COUNT, 4))
    # A query brings the world transforms up to date, as a frame does, so that each call finds the nodes at rest.
    report(label, lambda: display.place(NAMES, positions, rotations), lambda: display.get("Part0"), 200)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        scene = Path(folder, "parts.scene.xml")
        scene.write_text("<Group>" + "".join(f'<Group name="{name}"/>' for name in NAMES) + "</Group>")
        with vizir.Engine(scene, draw=False) as engine:
            time_poses(f"{COUNT} poses in the process", engine)
        with vizir.Engine(scene, draw=False, record=Path(folder, "lesson.jsonl")) as engine:
            time_poses("the same, recorded", engine)
        serve = [sys.executable, "-m", "vizir", "serve", str(scene), "--headless", "--lockstep", "--listen", "0"]
        with subprocess.Popen([*serve, "--pipeline", "raytrace"], stderr=subprocess.PIPE, text=True) as server:
            try:
                address = next(line.split()[-1] for line in server.stderr or () if line.startswith("JSON"))
                with vizir.connect(address) as connection:
                    time_poses("the same, over loopback", connection)
            finally:
                server.terminate()
    for path in sys.argv[1:]:
        with vizir.Engine(path, draw=False, size=(640, 360)) as engine:
            label = "depth and node ids at 640x360"
            report(label, lambda: engine.capture(rgb=False, depth=True, node_ids=True), lambda: None, 10)


if __name__ == "__main__":
    main()
