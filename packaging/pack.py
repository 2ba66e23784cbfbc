"""Packs what has been built for one target into an archive, and prints its path. It builds nothing."""

import argparse
import shutil
import subprocess
import tarfile
import tempfile
import zipfile
from pathlib import Path

from licences import PROJECT, write_licences

# Each file of an archive, by its name in cargo's output folder.
LINUX_BINARIES = {"bin/vizir": "vizir", "lib/libvizir_c.so": "libvizir_c.so"}
WINDOWS_BINARIES = {
    "bin/vizir.exe": "vizir.exe",
    "bin/vizir_c.dll": "vizir_c.dll",
    "lib/libvizir_c.dll.a": "libvizir_c.dll.a",
    "lib/vizir_c.lib": "libvizir_c.dll.a",
}

# Files and folders of the project.
SOURCES = {
    "README.txt": "packaging/README.txt",
    "include/vizir.h": "capi/include/vizir.h",
    "share/doc/vizir/LICENSE-APACHE": "LICENSE-APACHE",
    "share/doc/vizir/LICENSE-MIT": "LICENSE-MIT",
    "share/vizir/examples": "examples",
    "share/vizir/examples/c": "capi/examples",
}

# Files of packaging/, in which @VERSION@ is replaced.
TEMPLATES = {
    "lib/cmake/Vizir/VizirConfig.cmake": "cmake/VizirConfig.cmake",
    "lib/cmake/Vizir/VizirConfigVersion.cmake": "cmake/VizirConfigVersion.cmake",
    "lib/pkgconfig/vizir.pc": "pkgconfig/vizir.pc",
}

# Files that the program prints, by its arguments. The shells look in these folders under /usr/local.
PRINTED = {
    "share/bash-completion/completions/vizir": "completions bash",
    "share/fish/vendor_completions.d/vizir.fish": "completions fish",
    "share/zsh/site-functions/_vizir": "completions zsh",
    "share/vizir/completions.ps1": "completions powershell",
    "share/vizir/schemas/command.schema.json": "schema",
    "share/vizir/schemas/event.schema.json": "schema --event",
    "share/vizir/schemas/reply.schema.json": "schema --reply",
}


def with_folder(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def copy(source: Path, destination: Path) -> None:
    if source.is_dir():
        shutil.copytree(source, destination, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    else:
        shutil.copy(source, with_folder(destination))


def as_installed(member: tarfile.TarInfo) -> tarfile.TarInfo:
    """Unpacked by root, a file would otherwise keep the builder's user and umask."""
    member.uid = member.gid = 0
    member.uname = member.gname = "root"
    member.mode = 0o755 if member.mode & 0o100 else 0o644
    return member


def write_tar(root: Path, archive: Path) -> None:
    with tarfile.open(archive, "w:gz", compresslevel=6) as tar:
        tar.add(root, root.name, filter=as_installed)


def write_zip(root: Path, archive: Path) -> None:
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as zip_file:
        for path in sorted(root.rglob("*")):
            zip_file.write(path, path.relative_to(root.parent))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", help="such as x86_64-unknown-linux-gnu or x86_64-pc-windows-gnu")
    parser.add_argument("--binaries", type=Path, required=True, help="cargo's output folder for that target")
    parser.add_argument("--vizir", type=Path, required=True, help="a build of the same version that runs here")
    parser.add_argument("--book", type=Path, required=True, help="the built manual")
    parser.add_argument("--output", type=Path, required=True, help="the folder for the archive")
    arguments = parser.parse_args()

    def printed(words: str) -> bytes:
        return subprocess.check_output([arguments.vizir.resolve(), *words.split()])

    version = printed("--version").decode().split()[-1]
    processor, _vendor, system, *_ = arguments.target.split("-")
    is_windows = system == "windows"
    with tempfile.TemporaryDirectory(dir=with_folder(arguments.output / "draft").parent) as drafts:
        root = Path(drafts) / f"vizir-{version}-{system}-{processor}"
        for name, built in (WINDOWS_BINARIES if is_windows else LINUX_BINARIES).items():
            copy(arguments.binaries / built, root / name)
        for name, source in SOURCES.items():
            copy(PROJECT / source, root / name)
        for name, template in TEMPLATES.items():
            text = (PROJECT / "packaging" / template).read_text(encoding="utf-8")
            with_folder(root / name).write_text(text.replace("@VERSION@", version), encoding="utf-8")
        for name, words in PRINTED.items():
            with_folder(root / name).write_bytes(printed(words))
        copy(arguments.book, root / "share/doc/vizir/manual")
        write_licences(arguments.target, ["vizir", "vizir-capi"], root / "share/doc/vizir")

        draft = Path(drafts) / (root.name + (".zip" if is_windows else ".tar.gz"))
        (write_zip if is_windows else write_tar)(root, draft)
        print(draft.replace(arguments.output / draft.name))


if __name__ == "__main__":
    main()
