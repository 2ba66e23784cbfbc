"""The types that commands take and give, and their JSON."""

import base64
import json
import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import InvalidInputError

Reply: TypeAlias = dict[str, Any]
"""The fields of a command's reply, as the manual lists them."""
Event: TypeAlias = dict[str, Any]
"""An event's fields. `event` is its kind."""

FilePath: TypeAlias = str | os.PathLike[str]
Floats: TypeAlias = Sequence[float] | NDArray[Any]
Integers: TypeAlias = Sequence[int] | NDArray[Any]


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Sequence) and not isinstance(value, bytes):
        return list(value)
    raise TypeError(f"a {type(value).__name__} cannot be part of a command")


_ENCODER = json.JSONEncoder(default=_plain, allow_nan=False, separators=(",", ":"))


def to_json(fields: Mapping[str, object]) -> str:
    """Writes an object. A name may end in an underscore, as `from_` must in Python."""
    members = []
    for name, value in fields.items():
        try:
            members.append(f"{_ENCODER.encode(name.removesuffix('_'))}:{_ENCODER.encode(value)}")
        except (TypeError, ValueError) as error:
            cause = "a number is not finite" if "Out of range float" in str(error) else error
            raise InvalidInputError(f"{name}: {cause}") from None
    return "{" + ",".join(members) + "}"


def to_array(name: str, values: ArrayLike, dtype: str, width: int | None) -> NDArray[Any]:
    """Converts a field to contiguous rows of `width` numbers or, with no width, to a flat array."""
    try:
        given = np.asarray(values)
    except ValueError:
        raise InvalidInputError(f"{name}: the rows differ in length") from None
    if given.shape == (0,):
        return np.empty((0, width) if width else 0, dtype)
    if width and (given.ndim != 2 or given.shape[1] != width):
        raise InvalidInputError(f"{name}: the shape is {given.shape}, and must be (count, {width})")
    if np.dtype(dtype).kind == "u":
        most = np.iinfo(dtype).max
        if given.dtype.kind not in "iu" or given.min(initial=0) < 0 or int(given.max(initial=0)) > most:
            raise InvalidInputError(f"{name}: the values must be integers from 0 to {most}")
    elif given.dtype.kind not in "iuf":
        raise InvalidInputError(f"{name}: the values must be numbers")
    converted = np.require(given, dtype, ["C", "A"])
    return converted if width else converted.ravel()


def pack(name: str, values: ArrayLike | None, dtype: str, width: int | None) -> str | None:
    """Returns an array as the protocol packs it: its little-endian bytes in Base64."""
    return None if values is None else base64.b64encode(to_array(name, values, dtype, width).tobytes()).decode()


def unpack(text: str, dtype: str) -> NDArray[Any]:
    """Returns a flat array that can be written to."""
    return np.frombuffer(bytearray(base64.b64decode(text)), dtype)
