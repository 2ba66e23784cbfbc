"""An engine and a replay in this process."""

from __future__ import annotations

import functools
import json
import time
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from . import _vizir
from ._display import Display, Poses
from ._errors import InvalidInputError, warn
from ._values import Event, FilePath, Integers, Reply, to_json

if TYPE_CHECKING:
    from typing_extensions import Unpack

# How often a wait for events looks whether a load has ended, in seconds.
_POLL = 0.002


class Options(TypedDict, total=False):
    """How a scene is read and drawn. Each is as the command line's flag of that meaning."""

    content: Sequence[FilePath]
    import_: Mapping[str, object]
    environment: FilePath | None
    draw: bool
    record: FilePath | None
    size: Integers
    msaa: int
    anisotropy: int | None
    pipeline: FilePath | None
    shadows: bool
    exact_translucency: bool
    levels_of_detail: bool
    occlusion_culling: bool
    portals: bool
    shading: str | None
    filtering: Literal["nearest", "bilinear", "trilinear", "anisotropic"] | None
    tonemap: Literal["neutral", "aces", "agx", "none"]
    exposure: float | None
    bloom: bool
    ambient_occlusion: bool
    samples: int
    denoise: bool


@functools.lru_cache(maxsize=16)
def _node_list(names: tuple[str, ...]) -> _vizir.NodeList:
    """An engine looks names up only once if it gets the same native list again."""
    return _vizir.NodeList(names)


class _LocalDisplay(Display):
    def __init__(self, native: _vizir.Engine) -> None:
        self._native = native
        # Python may exit without dropping it, which would cut a recording short and lose edited blocks.
        self._close = weakref.finalize(self, native.close)
        self.warnings = native.warnings
        """What was left out or approximated when the scene was opened."""
        warn(self.warnings)

    def _send(self, command: Mapping[str, object]) -> Reply:
        reply: Reply = json.loads(self._native.run(to_json(command)))
        return reply

    def _send_capture(self, command: Mapping[str, object]) -> Mapping[str, Any]:
        return self._native.capture(to_json(command))

    def _send_poses(self, poses: Poses) -> Reply:
        try:
            nodes = _node_list(poses.nodes)
        except TypeError:
            raise InvalidInputError("nodes: each must be a name or a path") from None
        positions = None if poses.positions is None else poses.positions.ravel()
        rotations = None if poses.rotations is None else poses.rotations.ravel()
        reply: Reply = json.loads(self._native.place(nodes, positions, rotations, poses.smooth, poses.jump))
        return reply

    def events(self, timeout: float = 0) -> list[Event]:
        deadline = time.monotonic() + timeout
        while True:
            events: list[Event] = json.loads(self._native.events())
            if events or time.monotonic() >= deadline:
                return events
            time.sleep(_POLL)

    def close(self) -> None:
        """Ends any recording, saves edited blocks, and frees the scene. A second call does nothing."""
        self._close()


class Engine(_LocalDisplay):
    """A scene in this process, with no window. Time passes only by `step`, and nothing is drawn but what is asked for.

    Args:
        scene: A model file, a scene file or a folder that holds one. With none, the scene is empty.
        options: See `Options`.
    """

    def __init__(self, scene: FilePath | None = None, **options: Unpack[Options]) -> None:
        super().__init__(_vizir.Engine(scene, to_json(options), None, False))


@dataclass(frozen=True)
class RecordedEvent:
    """A mark, a reset or an event of a watch, in a recording."""

    time: float
    """In seconds from the recording's start."""
    event: Event
    """What the clients were sent."""
    index: int
    """Its place in `Replay.timeline`."""


class Replay(_LocalDisplay):
    """A recorded lesson. It draws and answers queries at any moment, and refuses commands that change the scene.

    Args:
        scene: The scene that the lesson was given in, or None if that was the empty one.
        recording: The file that `record` wrote.
        ignore_changes: Whether content that has changed since is shown as it is now, and is no error.
        options: See `Options`.
    """

    def __init__(
        self, scene: FilePath | None, recording: FilePath, *, ignore_changes: bool = False, **options: Unpack[Options]
    ) -> None:
        super().__init__(_vizir.Engine(scene, to_json(options), recording, ignore_changes))
        self.duration = self._native.duration()
        """How long the lesson took, in seconds."""
        self.timeline = [
            RecordedEvent(seconds, json.loads(event), index)
            for index, (seconds, event) in enumerate(self._native.timeline())
        ]
        """The lesson's marks, resets, approaches and contacts, in order."""

    def go_to(self, moment: float | RecordedEvent) -> None:
        """Goes to a time in seconds, or to the end if that is earlier, or to the scene as it was at an event."""
        if isinstance(moment, RecordedEvent):
            self._native.go_to_event(moment.index)
        else:
            self._native.go_to_time(moment)
