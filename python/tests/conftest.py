import contextlib
import os
import subprocess
import sys
from pathlib import Path

import pytest

import vizir

PROJECT = Path(__file__).resolve().parents[2]
VIZIR = [sys.executable, "-m", "vizir"]
SIZE = (64, 48)

# The camera sees 90 degrees from top to bottom, so at 4 m a metre is 6 pixels.
SCENE = """<Group>
<Camera name="Eye" leftPlane="-0.1" rightPlane="0.1" bottomPlane="-0.1" topPlane="0.1"/>
<Camera name="Behind" tz="4" leftPlane="-0.1" rightPlane="0.1" bottomPlane="-0.1" topPlane="0.1"/>
</Group>"""


def furnish(display):
    """Adds a red square of 2 m at 4 m, above and left of the middle, and a blue one of 8 m at 8 m."""
    corners = [[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]
    display.define_mesh("square", corners, indices=[[0, 1, 2], [2, 3, 0]])
    for name, color, position, side in ("Red", [1, 0, 0], [-1, 1, -4], 1), ("Blue", [0, 0, 1], [0, 0, -8], 4):
        display.define_material(name, color=color, unlit=True)
        display.add(mesh="square", material=name, name=name, position=position, scale=[side] * 3)
    display.mark("furnished")


@contextlib.contextmanager
def serving(*arguments, cwd, env=None):
    """Runs `vizir serve` on a free port, and gives its process and its address."""
    command = [*VIZIR, "serve", *arguments, "--headless", "--listen", "0"]
    with subprocess.Popen(command, cwd=cwd, env=os.environ | (env or {}), stderr=subprocess.PIPE, text=True) as process:
        try:
            said = []
            for line in process.stderr:
                said.append(line)
                if line.startswith("JSON"):
                    break
            else:
                pytest.fail("".join(said))
            yield process, line.split()[-1]
        finally:
            process.kill()


@pytest.fixture(scope="session", autouse=True)
def plain_environment():
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("VIZIR_TOKEN", raising=False)
        yield


@pytest.fixture(scope="session")
def scene(tmp_path_factory):
    path = tmp_path_factory.mktemp("сцена one") / "set.scene.xml"
    path.write_text(SCENE)
    return path


@pytest.fixture(scope="session")
def server(scene):
    flags = ["--lockstep", "--size", "{}x{}".format(*SIZE), "--msaa", "1"]
    with serving(scene.name, *flags, cwd=scene.parent, env={"VIZIR_TOKEN": "secret"}) as (_, address):
        with vizir.connect(address, token="secret") as connection:
            furnish(connection)
        yield address


@pytest.fixture(scope="session")
def shared_engine(scene):
    with vizir.Engine(scene, size=SIZE, msaa=1) as engine:
        furnish(engine)
        yield engine


def afresh(display):
    display.reset("furnished")
    display.step(0)
    display.events()
    return display


@pytest.fixture
def engine(shared_engine):
    return afresh(shared_engine)


@pytest.fixture
def connection(server):
    with vizir.connect(server, token="secret") as connection:
        yield afresh(connection)


@pytest.fixture(params=["engine", "connection"])
def display(request):
    return request.getfixturevalue(request.param)
