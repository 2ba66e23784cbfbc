"""An exception for each of the engine's error codes, and its warnings."""

import sys
import warnings
from collections.abc import Iterable
from types import FrameType


class Error(Exception):
    """Vizir has refused a call. A command that is refused has changed nothing."""

    code = ""
    """As in the protocol, such as `not_found`."""


class InvalidInputError(Error, ValueError):
    """An argument is malformed, out of range, or does not apply to its node."""

    code = "invalid_input"


class InvalidContentError(Error):
    """A file or a resource is malformed."""

    code = "invalid_content"


class NotFoundError(Error, LookupError):
    """No node, camera, clip, screen, resource or file has that name."""

    code = "not_found"


class LimitExceededError(Error):
    """The input is past a stated limit."""

    code = "limit_exceeded"


class UnsupportedError(Error):
    """The input is valid, but Vizir or the adapter cannot do it."""

    code = "unsupported"


class PermissionDeniedError(Error, PermissionError):
    """The token is wrong, a path leads out of its folder, the display takes only queries, or the system refuses."""

    code = "permission_denied"


class ContentMismatchError(Error):
    """A recording has other content than this scene."""

    code = "content_mismatch"


class StorageFullError(Error, OSError):
    """The disk is full."""

    code = "storage_full"


class IoError(Error, OSError):
    """Any other failure of a file or a socket."""

    code = "io"


class NoAdapterError(Error):
    """There is no graphics adapter that can draw."""

    code = "no_adapter"


class DeviceLostError(Error):
    """The graphics device was lost, and no other came in time."""

    code = "device_lost"


class ConnectionLostError(IoError, ConnectionError):
    """The display cannot be reached, or the connection has ended."""


class TimedOutError(IoError, TimeoutError):
    """The display has not replied in time. It may still do the command."""


class ContentWarning(UserWarning):
    """The call was done, but something was left out, approximated or had no effect."""


_BY_CODE = {kind.code: kind for kind in Error.__subclasses__()}


def from_code(code: str, message: str) -> Error:
    """Returns the exception for a code. One that only a later display knows gives a plain `Error`."""
    error = _BY_CODE.get(code, Error)(message)
    error.code = code
    return error


def warn(messages: Iterable[str]) -> None:
    """Issues warnings, as from the first caller outside this package."""
    for message in messages:
        frame: FrameType | None = sys._getframe()
        level = 1
        while frame is not None and frame.f_globals.get("__package__") == __package__:
            frame, level = frame.f_back, level + 1
        warnings.warn(message, ContentWarning, stacklevel=level)
