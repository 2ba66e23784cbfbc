"""An mdBook preprocessor that makes the book stand without the repository.

The pages link to examples and headers outside docs/. Each such file becomes a page of the book, and so does the changelog.
A page of docs/ that SUMMARY.md leaves out is an error.
"""

import base64
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PROJECT = Path(__file__).resolve().parent.parent
DOCS = PROJECT / "docs"

# Code is matched first, so that what looks like a link within it is left alone.
CODE_OR_LINK = re.compile(
    r"^```.*?^```|`[^`\n]*`|\]\((?P<path>[^)#:\s]+)(?P<anchor>#[^)\s]*)?\)", re.MULTILINE | re.DOTALL
)

# The highlighter's names, where they are not the suffix.
LANGUAGES = {".gltf": "json", ".h": "c", ".service": "ini", ".txt": "text"}

Chapter = dict[str, Any]


def page_of(path: Path) -> str:
    """Returns the name in the book of a file or a folder of the project. All pages are in one folder."""
    if path.is_relative_to(DOCS):
        return path.relative_to(DOCS).as_posix()
    return "-".join(path.relative_to(PROJECT).parts).removesuffix(".md").replace(".", "-").lower() + ".md"


def relink(text: str, source: Path, outside: set[Path]) -> str:
    """Points the links of a Markdown file at the book's pages, and adds to `outside` what they name outside docs/."""

    def replace(match: re.Match[str]) -> str:
        if not match["path"]:
            return match[0]
        target = (source.parent / match["path"]).resolve()
        if not target.exists() or not target.is_relative_to(PROJECT):
            sys.exit(f"{source.relative_to(PROJECT)}: the link to {match['path']} leads to no file of the project")
        if not target.is_relative_to(DOCS):
            outside.add(target)
        return f"]({page_of(target)}{match['anchor'] or ''})"

    return CODE_OR_LINK.sub(replace, text)


def listing(file: Path) -> str:
    """Shows a text file, with a link that saves it."""
    data = base64.b64encode(file.read_bytes()).decode()
    link = f'<a download="{file.name}" href="data:application/octet-stream;base64,{data}">Save {file.name}</a>'
    language = LANGUAGES.get(file.suffix, file.suffix.lstrip("."))
    return f"{link}\n\n``````{language}\n{file.read_text(encoding='utf-8').rstrip()}\n``````\n"


def outside_chapter(path: Path, outside: set[Path]) -> Chapter:
    name = path.relative_to(PROJECT).as_posix()
    if path.is_dir():
        files = sorted(file for file in path.rglob("*") if file.is_file() and "__pycache__" not in file.parts)
        content = f"# `{name}`\n\n" + "\n".join(f"## `{file.relative_to(path)}`\n\n{listing(file)}" for file in files)
    elif path.suffix == ".md":
        content = relink(path.read_text(encoding="utf-8"), path, outside)
        name = content.partition("\n")[0].lstrip("# ")
    else:
        content = f"# `{name}`\n\n{listing(path)}"
    return {"name": name, "content": content, "sub_items": [], "path": page_of(path), "parent_names": []}


def chapters(items: list[Any]) -> Iterator[Chapter]:
    for item in items:
        if isinstance(item, dict) and "Chapter" in item:
            yield item["Chapter"]
            yield from chapters(item["Chapter"]["sub_items"])


def main() -> None:
    if sys.argv[1:2] == ["supports"]:
        return
    _context, book = json.load(sys.stdin.buffer)
    listed = {DOCS / chapter["path"]: chapter for chapter in chapters(book["items"])}
    if missing := set(DOCS.rglob("*.md")) - listed.keys() - {DOCS / "SUMMARY.md"}:
        sys.exit(f"docs/SUMMARY.md does not list {', '.join(sorted(page_of(page) for page in missing))}")

    outside = {PROJECT / "CHANGELOG.md"}
    for path, chapter in listed.items():
        chapter["content"] = relink(chapter["content"], path, outside)
    added: dict[Path, Chapter] = {}
    while waiting := outside - added.keys():
        added |= {path: outside_chapter(path, outside) for path in waiting}

    book["items"] += [{"Chapter": added[path]} for path in sorted(added) if path.suffix == ".md"]
    book["items"] += [{"PartTitle": "Examples and sources"}]
    book["items"] += [{"Chapter": added[path]} for path in sorted(added) if path.suffix != ".md"]
    json.dump(book, sys.stdout)


if __name__ == "__main__":
    main()
