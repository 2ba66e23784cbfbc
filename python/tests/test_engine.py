import subprocess
import sys
import threading

import numpy as np
import pytest
from conftest import PROJECT, SIZE, furnish

import vizir


def test_a_model_file_opens_with_options_and_needs_no_adapter_for_depth():
    options = {"draw": False, "size": (32, 18), "import_": {"scale": 2}}
    with vizir.Engine(PROJECT / "examples/gantry.gltf", **options) as engine:
        assert engine.get("Trolley")["position"] == pytest.approx([-12, 17.4, 0])
        assert engine.node_ids().shape == (18, 32)
        with pytest.raises(vizir.UnsupportedError):
            engine.picture()
    engine.close()
    with pytest.raises(vizir.InvalidInputError, match="closed"):
        engine.stats()


def test_what_cannot_be_opened_says_why(tmp_path):
    with pytest.raises(vizir.NotFoundError, match="missing.fbx"):
        vizir.Engine(tmp_path / "missing.fbx")
    (tmp_path / "bad.gltf").write_text("{")
    with pytest.raises(vizir.InvalidContentError, match="bad.gltf"):
        vizir.Engine(tmp_path / "bad.gltf")
    with pytest.raises(vizir.InvalidInputError, match="size"):
        vizir.Engine(size="big")


def test_the_typed_options_are_the_engines():
    with pytest.raises(vizir.InvalidInputError, match="unknown field `colour`") as caught:
        vizir.Engine(colour=1)
    listed = str(caught.value).partition("expected one of")[2].split("`")[1::2]
    assert sorted(listed) == sorted(name.removesuffix("_") for name in vizir.Options.__annotations__)


def test_another_thread_runs_while_it_draws(engine):
    # With so long an interval Python never switches threads itself, so the other runs only if a call lets go of the GIL.
    may_run, has_run = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: may_run.wait() and has_run.set())
    engine.picture()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        may_run.set()
        assert not has_run.is_set()
        assert any(engine.picture().size and has_run.is_set() for _ in range(100))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_the_same_names_follow_a_node_that_is_replaced(engine):
    names = ["Red"]
    engine.place(names, [[1, 0, 0]])
    engine.remove("Red")
    with pytest.raises(vizir.NotFoundError):
        engine.place(names, [[2, 0, 0]])
    engine.add(name="Red")
    engine.place(names, [[3, 0, 0]])
    names[0] = "Blue"
    engine.place(names, [[4, 0, 0]])
    assert [engine.get(name)["position"][0] for name in ("Red", "Blue")] == [3, 4]


def test_a_replay_shows_the_lesson_as_it_was(engine, scene, tmp_path):
    engine.record(tmp_path / "lesson.jsonl")
    engine.watch("Red", against="Blue")
    live = []
    for z in -5, -6, -9:
        engine.step(1)
        engine.place(["Red"], [[0, 0, z]])
        live.append(engine.capture(depth=True, node_ids=True))
    engine.step(1)
    engine.set("Red", position=[0, 0, -20])
    engine.record(None)

    with vizir.Replay(scene, tmp_path / "lesson.jsonl", size=SIZE, msaa=1) as replay:
        assert replay.duration == 4
        for second in 2, 1, 3:
            replay.go_to(second)
            again, then = replay.capture(depth=True, node_ids=True), live[second - 1]
            assert all(np.array_equal(getattr(again, name), getattr(then, name)) for name in vars(then))
        contact = replay.timeline[0]
        assert (contact.time, contact.event["parts"]) == (4, ["Red", "Blue"])
        replay.go_to(contact)
        assert replay.get("Red")["position"] == [0, 0, -9]
        for change in lambda: replay.step(1), lambda: replay.place(["Red"], [[0, 0, 0]]):
            with pytest.raises(vizir.PermissionDeniedError):
                change()
        with pytest.raises(vizir.InvalidInputError, match="from 0 up"):
            replay.go_to(-1)


def test_a_replay_refuses_changed_content_unless_told(scene, tmp_path):
    copy, lesson = tmp_path / scene.name, tmp_path / "lesson.jsonl"
    copy.write_text(scene.read_text())
    with vizir.Engine(copy, draw=False, record=lesson) as engine:
        furnish(engine)
    copy.write_text(scene.read_text().replace("Behind", "Rear"))
    with pytest.raises(vizir.ContentMismatchError):
        vizir.Replay(copy, lesson, draw=False)
    assert vizir.Replay(copy, lesson, draw=False, ignore_changes=True).get("Red")["position"] == [-1, 1, -4]


def test_a_recording_is_ended_when_python_exits(tmp_path):
    # The daemon thread keeps the engine from being dropped.
    script = """import threading, time, vizir
engine = vizir.Engine(draw=False, record="lesson.jsonl")
engine.mark("last")
threading.Thread(target=lambda kept=engine: time.sleep(99), daemon=True).start()"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert '"events"' in (tmp_path / "lesson.jsonl").read_text().splitlines()[-1]
