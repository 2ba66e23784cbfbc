"""The `vizir` command, which `python -m vizir` runs too."""

import os
import signal
import sys

from . import _vizir


def main() -> int:
    # Python's handler only notes Ctrl-C for the next bytecode, and none runs until the command ends.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # With no desktop session, Mesa otherwise prints "error: XDG_RUNTIME_DIR is invalid", though nothing is wrong.
    if os.name == "posix":
        os.environ.setdefault("XDG_RUNTIME_DIR", "/nonexistent")
    return _vizir.main(["vizir", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
