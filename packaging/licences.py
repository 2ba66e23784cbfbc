"""Writes the licences and notices of all that is linked into some of the workspace's packages, for one target."""

import argparse
import json
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent

# These ask for no more than their notice. A crate that needs any other stops the packing, for a person to decide.
PERMITTED = {
    "0BSD", "Apache-2.0", "BSD-2-Clause", "BSD-3-Clause", "BSL-1.0", "CC0-1.0", "ISC", "MIT", "MIT-0", "OFL-1.1",
    "Ubuntu-font-1.0", "Unicode-3.0", "Unlicense", "Zlib",
}  # fmt: skip

LICENCE_NAME = re.compile(r"licen[cs]e|copying|copyright|notice", re.IGNORECASE)
NATIVE_SOURCES = {".c", ".cc", ".cpp", ".h", ".hpp"}
FONTS = {".otf", ".ttf"}
UNLINKED_FOLDERS = {"benches", "examples", "test-data", "testing-tools", "tests"}
COMMENT = re.compile(r"/\*.*?\*/|(?:^//[^\n]*\n)+", re.MULTILINE | re.DOTALL)
COPYRIGHT = re.compile(r"copyright\s+(\(c\)|©|\d{4})", re.IGNORECASE)

# What MinGW links statically: its C runtime and winpthreads; libgcc and libstdc++, under the GPL with the Runtime Library Exception.
MINGW_TEXTS = {
    "mingw-w64.txt": Path("/usr/share/doc/mingw-w64-common/copyright"),
    "gcc-runtime.txt": Path("/usr/share/doc/gcc-mingw-w64-base/copyright"),
    "gcc-runtime-GPL-3.txt": Path("/usr/share/common-licenses/GPL-3"),
}

INTRODUCTION = """\
Vizir is linked with the Rust crates below, and with the C code and the fonts that they hold. The source of each is at
https://crates.io/crates/NAME/VERSION. Where a crate offers a choice between a permissive licence and a copyleft one,
Vizir takes the permissive one. After the list come the licences and notices, each below the names of its files.
"""


@dataclass(frozen=True)
class Crate:
    name: str
    version: str
    licence: str
    authors: tuple[str, ...]
    folder: Path


@dataclass(frozen=True)
class Notice:
    origin: str
    text: str


def output_of(*command: str) -> str:
    return subprocess.run(command, cwd=PROJECT, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def linked_crates(target: str, packages: list[str]) -> list[Crate]:
    """Leaves out the workspace's own crates, and those that only run in the compiler."""
    selection = [f"--package={package}" for package in packages]
    options = ["--locked", "--edges=normal,no-proc-macro", "--prefix=none", "--format={p}", f"--target={target}"]
    linked = {tuple(line.split()[:2]) for line in output_of("cargo", "tree", *options, *selection).splitlines()}
    metadata = json.loads(output_of("cargo", "metadata", "--locked", "--format-version=1", "--filter-platform", target))
    return [
        Crate(it["name"], it["version"], it["license"] or "", tuple(it["authors"]), Path(it["manifest_path"]).parent)
        for it in metadata["packages"]
        if it["source"] and (it["name"], f"v{it['version']}") in linked
    ]


def is_permitted(expression: str) -> bool:
    """Evaluates an SPDX expression, in which AND binds more tightly than OR. Old crates write OR as a slash."""
    while group := re.search(r"\(([^()]*)\)", expression):
        expression = expression.replace(group[0], "MIT" if is_permitted(group[1]) else "refused")
    choices = re.split(r" OR |/", expression)
    return any(all(part.strip() in PERMITTED for part in choice.split(" AND ")) for choice in choices)


def read(file: Path) -> str:
    return file.read_text(encoding="utf-8", errors="replace").strip()


def standard_text(crate: Crate) -> Notice:
    """Returns the licence that a crate names and does not ship. The project's own two files have the standard wording."""
    if "Apache-2.0" in crate.licence:
        return Notice("Apache-2.0, which it names", read(PROJECT / "LICENSE-APACHE"))
    if "MIT" in crate.licence:
        holders = ", ".join(crate.authors) or f"the authors of {crate.name}"
        terms = read(PROJECT / "LICENSE-MIT")
        return Notice("MIT, which it names", f"Copyright (c) {holders}\n\n{terms[terms.index('Permission') :]}")
    sys.exit(f"{crate.name} {crate.version} is under {crate.licence}, and ships no text of that")


def notices(crate: Crate) -> Iterator[Notice]:
    paths = sorted(file.relative_to(crate.folder) for file in crate.folder.rglob("*") if file.is_file())
    paths = [path for path in paths if UNLINKED_FOLDERS.isdisjoint(path.parts)]
    font_folders = {path.parent for path in paths if path.suffix in FONTS}
    has_own_text = False
    for path in paths:
        is_named_so = LICENCE_NAME.search(path.as_posix()) and path.suffix not in {".rs", *NATIVE_SOURCES}
        if is_named_so or (path.parent in font_folders and path.suffix == ".txt"):
            has_own_text |= bool(LICENCE_NAME.search(path.parts[0]))
            yield Notice(path.as_posix(), read(crate.folder / path))
    if not has_own_text:
        yield standard_text(crate)
    # Vendored C code has its notice in a comment. So may the Rust of a crate that ships no licence file.
    for path in paths:
        if path.suffix in NATIVE_SOURCES or (path.suffix == ".rs" and not has_own_text):
            comments = COMMENT.findall(read(crate.folder / path) + "\n")
            yield from (Notice(path.as_posix(), comment.strip()) for comment in comments if COPYRIGHT.search(comment))


def report(crates: list[Crate]) -> str:
    origins_by_text: dict[str, list[str]] = {}
    for crate in crates:
        if not is_permitted(crate.licence):
            sys.exit(f'{crate.name} {crate.version} is under "{crate.licence}", which {__file__} does not permit')
        for notice in notices(crate):
            origins_by_text.setdefault(notice.text, []).append(f"{crate.name} {crate.version}: {notice.origin}")
    parts = [INTRODUCTION, "".join(f"{crate.name} {crate.version}: {crate.licence}\n" for crate in crates)]
    parts += ["\n".join(["=" * 100, *origins, "-" * 100, text, ""]) for text, origins in origins_by_text.items()]
    return "\n".join(parts)


def write_licences(target: str, packages: list[str], folder: Path) -> None:
    """The files are named LICENSE-THIRD-PARTY-*, which is how pyproject.toml finds them for a wheel."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "LICENSE-THIRD-PARTY-crates.txt").write_text(report(linked_crates(target, packages)), encoding="utf-8")
    sysroot = Path(output_of("rustc", "--print=sysroot").strip())
    texts = {"rust.html": sysroot / "share/doc/rust/COPYRIGHT-library.html"}
    for name, source in (texts | MINGW_TEXTS if target.endswith("windows-gnu") else texts).items():
        shutil.copyfile(source, folder / f"LICENSE-THIRD-PARTY-{name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", help="such as x86_64-unknown-linux-gnu")
    parser.add_argument("packages", nargs="+", help="such as vizir-python")
    parser.add_argument("--output", type=Path, required=True, help="the folder to write into")
    arguments = parser.parse_args()
    write_licences(arguments.target, arguments.packages, arguments.output)


if __name__ == "__main__":
    main()
