"""What an engine in this process and a display on the network have in common."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._commands import Commands
from ._errors import InvalidInputError, warn
from ._values import Event, Integers, Reply, to_array

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


class View(TypedDict, total=False):
    """Which picture is meant. See `Display.capture`."""

    size: Integers | None
    camera: str | None
    screen: str | None
    observer: bool | None


@dataclass(frozen=True, eq=False)
class Capture:
    """The pixels of one state of the scene, from the top row. Those that were not asked for are empty arrays."""

    rgb: NDArray[np.uint8]
    """Height by width by 3, in sRGB."""
    depth: NDArray[np.float32]
    """Height by width: metres along the view's axis, or infinity where there is no surface."""
    node_ids: NDArray[np.uint32]
    """Height by width: the id of the node that `pick` names, or 0 where there is no surface."""


@dataclass(frozen=True, eq=False)
class Poses:
    """The arguments of a `place`, checked."""

    nodes: tuple[str, ...]
    positions: NDArray[np.float64] | None
    rotations: NDArray[np.float64] | None
    smooth: bool | None
    jump: bool | None


def _rows_for(nodes: tuple[str, ...], name: str, values: ArrayLike | None, width: int) -> NDArray[np.float64] | None:
    if values is None:
        return None
    rows = to_array(name, values, "<f8", width)
    if len(rows) != len(nodes):
        raise InvalidInputError(f"there are {len(rows)} {name} for {len(nodes)} nodes")
    return rows


class Display(Commands):
    """A scene that takes commands: an `Engine`, a `Connection` or a `Replay`. Any thread may call it."""

    @abstractmethod
    def _send(self, command: Mapping[str, object]) -> Reply: ...

    @abstractmethod
    def _send_capture(self, command: Mapping[str, object]) -> Mapping[str, Any]:
        """Returns the reply, with its arrays flat."""

    @abstractmethod
    def _send_poses(self, poses: Poses) -> Reply: ...

    @abstractmethod
    def events(self, timeout: float = 0) -> list[Event]:
        """Takes the events since the last call. If there are none, it waits up to `timeout` seconds for one."""

    @abstractmethod
    def close(self) -> None:
        """Ends it. A second call does nothing."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def run(self, cmd: str, /, **fields: object) -> Reply:
        """Runs any command by its name, with the fields of its JSON."""
        reply = self._send({"cmd": cmd, **fields})
        warn(reply.get("warnings", ()))
        return reply

    def place(
        self,
        nodes: Iterable[str],
        positions: ArrayLike | None = None,
        rotations: ArrayLike | None = None,
        *,
        smooth: bool | None = None,
        jump: bool | None = None,
    ) -> Reply:
        """Places many nodes relative to their parents, as `set` would each. After an error none has moved.

        Args:
            nodes: Their names or paths. It is quickest to give the same ones in each frame.
            positions: Count by 3.
            rotations: Count by 4: quaternions as x, y, z and w.
            smooth: Whether pictures extrapolate from each one's last two poses.
            jump: Whether they are put there at once, so that no watch sweeps the way.
        """
        if isinstance(nodes, str):
            raise InvalidInputError("nodes: give a list of names, or use `set` for one node")
        names = tuple(nodes)
        poses = Poses(
            names,
            _rows_for(names, "positions", positions, 3),
            _rows_for(names, "rotations", rotations, 4),
            smooth,
            jump,
        )
        reply = self._send_poses(poses)
        warn(reply.get("warnings", ()))
        return reply

    def capture(
        self,
        *,
        rgb: bool = True,
        depth: bool = False,
        node_ids: bool = False,
        size: Integers | None = None,
        camera: str | None = None,
        screen: str | None = None,
        observer: bool | None = None,
    ) -> Capture:
        """Returns any of the colours, depths and node ids of a picture, all of one state of the scene.

        Args:
            size: The width and height; by default the display's.
            camera: A camera of the scene to look through, in place of the present view.
            screen: The screen's name; the first by default.
            observer: Whether the observer's picture is meant.
        """
        wanted = {"rgb": rgb, "depth": depth, "node_ids": node_ids}
        view = {"size": size, "camera": camera, "screen": screen, "observer": observer}
        reply = self._send_capture({"cmd": "capture", **wanted, **view})
        width, height = reply["size"]
        return Capture(
            reply["rgb"].reshape(height, width, 3) if rgb else np.empty((0, 0, 3), np.uint8),
            reply["depth"].reshape(height, width) if depth else np.empty((0, 0), np.float32),
            reply["node_ids"].reshape(height, width) if node_ids else np.empty((0, 0), np.uint32),
        )

    def picture(self, **view: Unpack[View]) -> NDArray[np.uint8]:
        """Draws what the camera sees: height by width by 3, in sRGB, from the top row."""
        return self.capture(**view).rgb

    def depth(self, **view: Unpack[View]) -> NDArray[np.float32]:
        """Returns each pixel's metres along the view's axis: height by width, and infinite where there is no surface."""
        return self.capture(rgb=False, depth=True, **view).depth

    def node_ids(self, **view: Unpack[View]) -> NDArray[np.uint32]:
        """Returns the id of each pixel's node, for `node_of`: height by width, and 0 where there is no surface."""
        return self.capture(rgb=False, node_ids=True, **view).node_ids

    def node_of(self, node_id: int | np.integer[Any]) -> str | None:
        """Returns the name or path by which commands find the node of an id, or None for 0."""
        return str(self.identify(node_id=int(node_id))["node"]) if node_id else None

    def id_of(self, node: str) -> int:
        """Returns a node's id, as `node_ids` has it."""
        return int(self.identify(node=node)["node_id"])
