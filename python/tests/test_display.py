"""What an engine and a connection both do."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import vizir


def test_the_picture_depth_and_ids_are_arrays_that_agree(display):
    picture, depth, ids = display.picture(), display.depth(), display.node_ids()
    assert (picture.shape, depth.shape, ids.shape) == ((48, 64, 3), (48, 64), (48, 64))
    assert (picture.dtype, depth.dtype, ids.dtype) == (np.uint8, np.float32, np.uint32)
    assert picture.flags.writeable and depth.flags.writeable and ids.flags.writeable

    red, blue = np.zeros((2, 48, 64), bool)
    red[12:24, 20:32] = blue[12:36, 20:44] = True
    blue &= ~red
    for mask, name, color, metres in (red, "Red", [255, 0, 0], 4), (blue, "Blue", [0, 0, 255], 8):
        assert np.array_equal((picture == color).all(axis=2), mask)
        assert np.array_equal(ids == display.id_of(name), mask)
        assert depth[mask] == pytest.approx(metres)
    assert np.isinf(depth[~red & ~blue]).all() and not ids[~red & ~blue].any()
    assert [display.node_of(ids[y, x]) for y, x in [(15, 25), (30, 40), (0, 0)]] == ["Red", "Blue", None]

    together = display.capture(depth=True, node_ids=True)
    assert all(map(np.array_equal, (together.rgb, together.depth, together.node_ids), (picture, depth, ids)))


def test_another_camera_and_size_leave_the_view_as_it_is(display):
    assert display.depth(camera="Behind", size=(10, 20))[11, 5] == pytest.approx(12)
    assert display.picture(size=np.array([8, 6])).shape == (6, 8, 3)
    assert display.depth()[30, 40] == pytest.approx(8)


def test_poses_go_in_as_arrays_of_any_layout(display):
    columns = np.array([[1, 4], [2, 5], [3, 6]], np.float32)
    display.place(["Red", "Blue"], columns.T, [[0, 2, 0, 0], [0, 0, 0, 1]])
    assert [display.get(name)["position"] for name in ("Red", "Blue")] == [[1, 2, 3], [4, 5, 6]]
    display.place(np.array(["Red"]), [[6e6 + 0.001, 0, 0]])
    assert display.get("Red") == {"position": [6e6 + 0.001, 0, 0], "forward": [0, 0, 1], "up": [0, 1, 0]}
    display.place([], [])


@pytest.mark.parametrize(
    ("nodes", "positions", "rotations", "kind", "words"),
    [
        (["Red", "Jib"], np.ones((2, 3)), None, vizir.NotFoundError, "Jib"),
        (["Red", "Blue"], np.ones((3, 3)), None, vizir.InvalidInputError, "3 positions for 2 nodes"),
        (["Red", "Blue"], np.ones((3, 2)), None, vizir.InvalidInputError, r"\(count, 3\)"),
        (["Red", "Blue"], [[1, 1, 1], [1]], None, vizir.InvalidInputError, "positions"),
        (["Red", "Blue"], [[1, 1, 1], [0, np.nan, 0]], None, vizir.InvalidInputError, "positions: item 1: NaN"),
        (["Red", "Blue"], np.ones((2, 3)), [[0, 0, 0, 1], [0] * 4], vizir.InvalidInputError, "Blue: the rotation"),
        (["Red", 7], np.ones((2, 3)), None, vizir.InvalidInputError, "nodes"),
        ("Red", np.ones((3, 3)), None, vizir.InvalidInputError, "list of names"),
        (["Red"], None, None, vizir.InvalidInputError, "positions, rotations or both"),
    ],
)
def test_bad_poses_move_nothing(display, nodes, positions, rotations, kind, words):
    with pytest.raises(kind, match=words):
        display.place(nodes, positions, rotations)
    assert display.get("Red")["position"] == [-1, 1, -4]


def test_poses_past_the_limit_of_a_line_arrive(display):
    names = [f"Part{number}" + "x" * 240 for number in range(4000)]
    for start in range(0, len(names), 2000):
        groups = "".join(f'<Group name="{name}"/>' for name in names[start : start + 2000])
        display.add(xml=f"<Group>{groups}</Group>", name=f"From{start}")
    positions = np.arange(3.0 * len(names)).reshape(-1, 3)
    display.place(names, positions, np.ones((len(names), 4)))
    placed = [child["position"] for start in (0, 2000) for child in display.list(f"From{start}")["children"]]
    assert np.array_equal(placed, positions)


def test_errors_are_typed_and_the_display_goes_on(display):
    for kind, words, call in [
        (vizir.NotFoundError, "Jib", lambda: display.get("Jib")),
        (vizir.NotFoundError, "id 999", lambda: display.node_of(999)),
        (vizir.InvalidInputError, "opacity", lambda: display.set("Red", opacity=2)),
        (vizir.InvalidInputError, "position: .* not finite", lambda: display.set("Red", position=[np.inf, 0, 0])),
        (vizir.InvalidInputError, "node: a object", lambda: display.get(object())),
        (vizir.InvalidInputError, "fly", lambda: display.run("fly")),
        (vizir.InvalidInputError, "0 to 255", lambda: display.define_texture("t", (1, 1), [0.5] * 4)),
        (vizir.InvalidInputError, "0 to 255", lambda: display.define_texture("t", (1, 1), [256] * 4)),
        (vizir.InvalidInputError, "pixels", lambda: display.depth(size=(0, 5))),
        (vizir.LimitExceededError, "pixels", lambda: display.depth(size=(60_000, 60_000))),
        (vizir.InvalidContentError, "xml", lambda: display.add(xml="<Group")),
    ]:
        with pytest.raises(kind, match=words) as caught:
            call()
        assert caught.value.code == kind.code
    assert display.list("Red")["opacity"] == 1


def test_a_replys_warnings_are_issued_at_the_callers_line(display):
    with pytest.warns(vizir.ContentWarning, match="colour") as caught:
        display.add(xml='<Group name="G" colour="red"/>')
    assert caught[0].filename == __file__


def test_a_texture_goes_in_as_an_image(display):
    display.define_texture("flag", (1, 2), np.array([[[0, 255, 0, 255]], [[255, 255, 0, 255]]], np.uint8))
    display.define_material("cloth", color_map="flag", unlit=True)
    display.define_mesh("cover", np.array([[-9, -9, 0], [9, -9, 0], [0, 9, 0]]), uvs=[[0.5, 0.75]] * 3)
    display.add(mesh="cover", material="cloth", position=(0, 0, -2))
    assert display.picture()[24, 32].tolist() == [0, 255, 0]


def test_events_of_earlier_commands_are_there_at_once_and_later_ones_are_awaited(display):
    display.watch("Red", against="Blue")
    display.place(["Red"], [[0, 0, -12]])
    display.step(0.1)
    assert [event["event"] for event in display.events()] == ["contact", "clear"]
    display.place(["Red"], [[0, 0, -4]], jump=True)
    display.step(0.1)
    assert display.events(timeout=0.01) == []
    display.add(xml='<Group name="Late"/>', wait=False)
    assert display.events(timeout=60) == [{"event": "loaded", "node": "Late"}]


def test_threads_get_their_own_replies_while_one_awaits_events(display):
    with ThreadPoolExecutor(4) as pool:
        awaited = pool.submit(display.events, 60)
        names = ["Red", "Blue"] * 50
        assert [reply["name"] for reply in pool.map(display.list, names)] == names
        display.mark("end")
        assert awaited.result() == [{"event": "marked", "name": "end"}]
