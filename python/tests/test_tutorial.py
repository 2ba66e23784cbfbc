"""Takes the steps of docs/tutorial.md from the page, and compares what they print with what it says."""

import contextlib
import re
import shlex
import shutil
import subprocess
import sys

import numpy as np
from conftest import PROJECT, VIZIR, serving
from PIL import Image

PAGE = PROJECT / "docs/tutorial.md"
# A block, with the paragraph before it.
BLOCK = re.compile(r"(.*?)```(\w+)\n(.*?)```", re.DOTALL)


def test_the_tutorial_goes_from_an_export_to_a_debrief(tmp_path):
    # scripts/check-install takes the first step, which installs the wheel. The pictures are a tenth of the page's size.
    page = PAGE.read_text(encoding="utf-8").partition("## 2.")[2]
    for large, small in ("640, 360", "64, 36"), ("360, 640", "36, 64"), ("640x360", "64x36"):
        page = page.replace(large, small)
    shutil.copy(PAGE.parent / re.search(r"Save \[.*?\]\((.*?)\)", page)[1], tmp_path)

    port, printed, compared = "7400", "", 0
    with contextlib.ExitStack() as second_terminal:
        for prose, language, text in BLOCK.findall(page):
            if language == "text":
                assert printed == text
                compared += 1
            elif language != "sh":
                name = re.search(r"Save (?:it|this) as\s+`(.*?)`:\s*$", prose)[1]
                (tmp_path / name).write_text(text.replace("7400", port).replace("time.sleep(1 / RATE)", "pass"))
            elif text.startswith("vizir serve"):
                arguments = shlex.split(text.replace("--listen 7400", "--size 64x36"))[2:]
                _, address = second_terminal.enter_context(serving(*arguments, cwd=tmp_path))
                port = address.rpartition(":")[2]
            else:
                # There is no window here, and `render` takes the same arguments as `play`.
                line = text.replace("vizir play", "vizir render --frame 0 --size 64x36 -o played.png")
                # Of a film, every tenth picture is enough.
                program, *arguments = shlex.split(line.replace("--fps 10", "--fps 10 --rate 1"))
                command = {"vizir": VIZIR, "python": [sys.executable]}[program] + arguments
                printed = subprocess.check_output(command, cwd=tmp_path, text=True)

    assert compared == 3
    for name in "yard.png", "contact.png", "played.png":
        red, green, _ = np.asarray(Image.open(tmp_path / name), int).reshape(-1, 3).T
        assert (red > green + 60).any(), f"{name} shows no red load"
    assert (tmp_path / "mistake.mp4").stat().st_size > 0
