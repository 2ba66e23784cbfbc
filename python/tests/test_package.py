"""The command, the examples, and the methods' agreement with the typed commands."""

import inspect
import json
import os
import runpy
import signal
import subprocess
import sys

import pytest
from conftest import PROJECT, VIZIR, serving

import vizir


def schema(*arguments):
    return json.loads(subprocess.check_output([*VIZIR, "schema", *arguments]))


def test_the_methods_are_those_of_the_schemas():
    generator = runpy.run_path(str(PROJECT / "python/scripts/generate_commands.py"))
    commands = schema()
    is_current = generator["module"](commands) == generator["TARGET"].read_text(encoding="utf-8")
    assert is_current, "run: python3 python/scripts/generate_commands.py target/debug/vizir"
    for cmd in generator["HAND_WRITTEN"] - {"hello"}:
        fields = schema(cmd)["properties"].keys() - {"cmd", "id"}
        assert inspect.signature(getattr(vizir.Display, cmd)).parameters.keys() - {"self"} == fields


def test_each_error_code_has_an_exception():
    codes = {choice["const"] for choice in schema("--reply")["$defs"]["ErrorKind"]["oneOf"]}
    classes = [getattr(vizir, name) for name in vizir.__all__ if name.endswith("Error")]
    assert {kind.code for kind in classes if kind is not vizir.Error} == codes


def test_the_command_has_its_statuses_and_no_noise(scene):
    def run(*arguments):
        environment = {name: value for name, value in os.environ.items() if name != "XDG_RUNTIME_DIR"}
        return subprocess.run([*VIZIR, *arguments], capture_output=True, text=True, env=environment, check=False)

    assert run("--version").stdout.split()[:2] == ["vizir", vizir.__version__]
    assert (run("info", "missing.fbx").returncode, run("fly").returncode) == (1, 2)
    checked = run("check", scene, "--size", "8x8")
    assert checked.returncode == 0 and "XDG_RUNTIME_DIR" not in checked.stderr


@pytest.fixture
def interruptible():
    """A shell starts a background job with Ctrl-C ignored, which the children would inherit."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.skipif(os.name != "posix", reason="it sends a signal")
def test_ctrl_c_ends_a_display_in_good_order(scene, tmp_path, interruptible):
    flags = ["--lockstep", "--pipeline", "raytrace", "--record", "lesson.jsonl"]
    with serving(scene, *flags, cwd=tmp_path) as (process, address), vizir.connect(address) as connection:
        connection.mark("last")
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
        assert "KeyboardInterrupt" not in process.stderr.read()
    assert '"events"' in (tmp_path / "lesson.jsonl").read_text().splitlines()[-1]


@pytest.mark.skipif(os.name != "posix", reason="it sends a signal")
def test_ctrl_c_ends_a_command_that_does_not_watch_for_it(interruptible):
    # The schema is longer than a pipe's buffer, so the command is still writing it.
    with subprocess.Popen([*VIZIR, "schema"], stdout=subprocess.PIPE, bufsize=0) as process:
        try:
            process.stdout.read(1)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == -signal.SIGINT
        finally:
            process.kill()


def test_the_crane_example_carries_the_load(tmp_path):
    # The demo's crane, with the names and axes that the Rust tests of the examples hold it to.
    (tmp_path / "hall.scene.xml").write_text("""<Group><Group name="Bridge" ty="8"><Group name="Festoon"/>
        <Group name="Trolley"><Group name="Ropes"/><Group name="Hook">
        <Shape name="Load" ty="-2"/></Group></Group></Group></Group>""")
    with serving("hall.scene.xml", "--lockstep", "--pipeline", "raytrace", cwd=tmp_path) as (_, address):
        example = [sys.executable, PROJECT / "examples/crane.py", "--lockstep", "--port", address.rpartition(":")[2]]
        assert subprocess.check_output(example, text=True) == "the load is at -2.0 1.0 -11.0\n"
