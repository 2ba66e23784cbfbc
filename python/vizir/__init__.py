"""The visualisation subsystem of operator-training simulators.

`Engine` runs a scene in this process, `connect` reaches one that `vizir serve` runs, and `Replay` shows a recorded
lesson again. All three are a `Display`, and have its methods. Space is right-handed, +Y up, in metres.
"""

from ._connection import Connection, connect
from ._display import Capture, Display
from ._errors import (
    ConnectionLostError,
    ContentMismatchError,
    ContentWarning,
    DeviceLostError,
    Error,
    InvalidContentError,
    InvalidInputError,
    IoError,
    LimitExceededError,
    NoAdapterError,
    NotFoundError,
    PermissionDeniedError,
    StorageFullError,
    TimedOutError,
    UnsupportedError,
)
from ._local import Engine, Options, RecordedEvent, Replay
from ._values import Event, Reply
from ._vizir import VERSION

__version__ = VERSION

__all__ = [
    "Capture",
    "Connection",
    "ConnectionLostError",
    "ContentMismatchError",
    "ContentWarning",
    "DeviceLostError",
    "Display",
    "Engine",
    "Error",
    "Event",
    "InvalidContentError",
    "InvalidInputError",
    "IoError",
    "LimitExceededError",
    "NoAdapterError",
    "NotFoundError",
    "Options",
    "PermissionDeniedError",
    "RecordedEvent",
    "Replay",
    "Reply",
    "StorageFullError",
    "TimedOutError",
    "UnsupportedError",
    "connect",
]

# Tracebacks then give the names that callers write.
for _name in __all__:
    if _name.endswith(("Error", "Warning")):
        globals()[_name].__module__ = __name__
